# An empty repository, so that R CMD check asks no server which packages exist.
local({
  repository <- file.path(tempdir(), "repository")
  dir.create(file.path(repository, "src", "contrib"), recursive = TRUE)
  file.create(file.path(repository, "src", "contrib", "PACKAGES"))
  options(repos = c(CRAN = paste0("file://", repository)))
})
