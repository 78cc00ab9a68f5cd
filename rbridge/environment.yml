# The environment of check.sh. Python's own dependencies come from pyproject.toml, through pip.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - pandoc
  - pip
  - python=3.12
  - qpdf
  - r-base=4.5
  - r-coin
  - r-knitr
  - r-lintr
  - r-pkgload
  - r-remotes
  - r-reticulate
  - r-rmarkdown
  - r-roxygen2
  - r-seurat
  - r-testthat
  - r-withr
  - rpy2
