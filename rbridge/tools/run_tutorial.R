# Runs the ```r blocks of a Markdown page in order, in a scratch folder. A warning is a failure.
lines <- readLines(commandArgs(trailingOnly = TRUE)[1])
fences <- matrix(grep("^```", lines), nrow = 2)
blocks <- fences[, lines[fences[1, ]] == "```r", drop = FALSE]
stopifnot(ncol(blocks) > 0)
code <- lines[unlist(Map(seq, blocks[1, ] + 1, blocks[2, ] - 1))]

setwd(tempdir())
options(warn = 2)
invisible(utils::capture.output(
  source(exprs = parse(text = code), local = new.env(), print.eval = TRUE)
))
message("Ran ", ncol(blocks), " blocks.")
