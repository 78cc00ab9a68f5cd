#!/usr/bin/env bash
# Makes an R environment from conda-forge, then checks sccsR and the Seurat reader in it.
#
# Usage: rbridge/check.sh [lint] [check] [tutorial] [python] [install]    (by default all)
#   SCCS_R_ENV  the environment's folder, made if it has no R (default: .envs/r in the checkout)
#   SCCS_DATA   a folder with pancreas_seurat.rda, which adds the tests on real data
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
package=$root/rbridge
prefix=${SCCS_R_ENV:-$root/.envs/r}
[[ $prefix == /* ]] || prefix=$PWD/$prefix
if [[ -n ${SCCS_DATA:-} ]]; then SCCS_DATA=$(cd "$SCCS_DATA" && pwd); fi
steps=("$@")
(($#)) || steps=(lint check tutorial python install)

make_environment() {
  local conda made=$prefix/sccs-environment.yml
  # An environment that this script did not make is used as it is.
  if [[ ! -x $prefix/bin/Rscript ]] || { [[ -f $made ]] && ! cmp -s "$package/environment.yml" "$made"; }; then
    conda=$(command -v micromamba || command -v mamba || command -v conda) || {
      echo "Install micromamba, mamba or conda, or set SCCS_R_ENV to an environment with R." >&2
      exit 1
    }
    local verb=(create --yes)
    [[ -f $made ]] && verb=(update)
    MAMBA_ALWAYS_YES=true "$conda" env "${verb[@]}" --quiet --prefix "$prefix" --file "$package/environment.yml"
    cp "$package/environment.yml" "$made"
  fi
  # pyarrow changes how pandas stores text, which is where conversions to R have failed.
  "$prefix/bin/python" -m pip install --quiet --editable "$root[r]" pyarrow pytest
}

step_lint() {
  Rscript "$package/tools/lint.R" "$root"
}

step_check() {
  R CMD check --no-manual sccsR_*.tar.gz || true
  tail -n 60 sccsR.Rcheck/tests/testthat.Rout*
  grep -qx "Status: OK" sccsR.Rcheck/00check.log
}

step_tutorial() {
  Rscript "$package/tools/run_tutorial.R" "$root/docs/seurat.md"
  Rscript "$package/tools/run_tutorial.R" "$root/README.md"
}

step_python() {
  (cd "$root" && SCCS_REQUIRE_R=1 python -m pytest -q tests/io/test_seurat.py tests/bridge)
}

# As a user would: with no Python named, and nothing found in the checkout.
step_install() {
  local isolated=(env -u RETICULATE_PYTHON -u R_LIBS -u VIRTUAL_ENV)
  "${isolated[@]}" Rscript "$package/tools/install_and_run.R" "$PWD"/sccsR_*.tar.gz "$root"
  "${isolated[@]}" Rscript "$package/tools/install_and_run.R" "file://$root" "file://$root"
}

for step in "${steps[@]}"; do
  declare -F "step_$step" >/dev/null || { echo "There is no step called '$step'." >&2; exit 2; }
done
make_environment
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir library
export PATH=$prefix/bin:$PATH RETICULATE_PYTHON=$prefix/bin/python R_LIBS=$scratch/library
export LC_ALL=C.UTF-8 TZ=${TZ:-UTC} R_PROFILE_USER=$package/tools/offline.R

R CMD build "$package"
R CMD INSTALL sccsR_*.tar.gz
for step in "${steps[@]}"; do
  echo "== sccsR: $step"
  "step_$step"
done
echo "== sccsR: passed"
