test_that("a source is a path or a git URL, never a bare name", {
  expect_identical(pip_requirement(tempdir(), NULL), normalizePath(tempdir()))
  expect_identical(pip_requirement("file:///src/sccs", "v1"), "git+file:///src/sccs@v1")
  expect_identical(pip_requirement("git+file:///src/sccs", NULL), "git+file:///src/sccs")
  expect_identical(pip_requirement("git@example.org:a/b", NULL), "git+ssh://git@example.org/a/b")
  expect_refusal(install_sccs("sccs"), "existing path or a git URL")
})

test_that("a mismatched Python package says what to run", {
  expect_no_error(check_version("0.1.7", "0.1.0"))
  expect_error(check_version("0.10.0", "0.1.0"), "install_sccs", class = "sccs_setup_error")
})

test_that("a missing Python package says what to run", {
  withr::defer(state$bridge <- NULL)
  withr::defer(python("import sys; sys.modules['sccs.bridge'] = sys.modules.pop('hidden')"))
  python("import sys; sys.modules |= {'hidden': sys.modules['sccs.bridge'], 'sccs.bridge': None}")
  state$bridge <- NULL
  expect_false(sccs_available())
  expect_error(CommitmentMetrics(), "install_sccs", class = "sccs_setup_error")
})

test_that("an unexpected Python error becomes a plain R condition", {
  expect_error(run_task("nothing", list()), "KeyError", class = "sccs_python_error")
})

test_that("every Python function that a message names has a translation", {
  root <- dirname(reticulate::import("sccs")$`__file__`)
  files <- Sys.glob(file.path(root, c("graph", "analysis", "fate", "stats"), "*.py"))
  quoted <- grep("^ *f?\"[^\"]", unlist(lapply(files, readLines)), value = TRUE)
  expect_match(quoted, "sccs[.]graph[.]", all = FALSE)
  expect_no_match(translate(quoted), "sccs[.](graph|stats)[.]")
})
