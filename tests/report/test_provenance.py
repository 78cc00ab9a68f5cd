import json

import numpy as np
import pytest

import sccs
from sccs.report import Provenance
from tests.report.reading import QUICK, QUICK_TESTS, scorer, small

pytestmark = pytest.mark.filterwarnings("ignore::sccs.Caution")


def rebuild(record, adata, **supplied):
    return getattr(sccs, record.scorer)(adata, **record.scorer_arguments(**supplied))


def tables(folder):
    return {path.name: path.read_bytes() for path in (folder / "tables").iterdir()}


def test_a_record_and_a_saved_file_give_the_same_tables(tmp_path):
    adata = small(n_fates=3, conditions=["0", "1", "2"], n_replicates=3, paired=True)
    adata.obs["late"] = -adata.obs["pseudotime"]
    original = sccs.MultiScorer(
        adata, "Progenitor", {"first": "A", "second": ["B"]}, "cell_type", ["late"],
        invert_ordering=True, competing_outcomes={"other": "C"}, effective_horizon=20.5,
        condition_obs_key="condition", replicate_obs_key="replicate", design="paired",
        condition_order=[2, 0, 1], population=["Progenitor", "A"], ordering_window=(-0.7, 0),
    )  # fmt: skip
    options = {"contrasts": {0: -1, 1: np.float32(1)}, "reference": 0, "random_state": 7}
    original.report(tmp_path / "first", metric=["CFA", "log_ratio"], **options, **QUICK_TESTS)
    adata.write_h5ad(tmp_path / "cells.h5ad")
    record = Provenance.read(tmp_path / "first")
    again = rebuild(record, sccs.io.read_h5ad(tmp_path / "cells.h5ad"))
    assert record.reproduce(again, tmp_path / "second").provenance == record
    assert tables(tmp_path / "first") == tables(tmp_path / "second")


def _graph(adata):
    adata.obsp["velocity_graph"].data[0] *= 0.999


def _set(column, value):
    def change(adata):
        first = (adata.obs["cell_type"] == "Progenitor") & (adata.obs["replicate"] == "mouse1")
        adata.obs.loc[first.idxmax(), column] = value

    return change


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (_graph, "graph"),
        (_set("cell_type", "A"), "labels"),
        (_set("pseudotime", 0.123), "ordering"),
        (_set("replicate", "mouse2"), "design"),
    ],
)
def test_changed_input_is_refused(adata, pair, tmp_path, change, name):
    changed, record = adata.copy(), Provenance.read(pair[0].folder / "provenance.json")
    change(changed)
    with pytest.raises(sccs.InputError, match=f"input has changed.* in its {name}"):
        record.reproduce(rebuild(record, changed), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_tables_that_come_out_otherwise_are_refused(tmp_path):
    single = scorer(small(), sccs.SingleScorer)
    record = single.report(tmp_path, **QUICK).provenance
    before = tables(tmp_path)
    with pytest.raises(sccs.InputError, match=r"sensitivity\.csv.*nothing was written"):
        record.reproduce(single, tmp_path, horizons=[8])
    assert tables(tmp_path) == before


def test_objects_in_memory_must_be_supplied_again(tmp_path):
    adata = small()
    given = {
        "ordering": adata.obs["pseudotime"].to_numpy(),
        "transition_matrix": sccs.graph.from_scvelo(adata),
    }
    record = scorer(adata, sccs.SingleScorer, **given).report(tmp_path, **QUICK).provenance
    with pytest.raises(sccs.InputError, match="`ordering` and `transition_matrix` given as an"):
        record.scorer_arguments()
    assert record.reproduce(rebuild(record, adata, **given), tmp_path).provenance == record


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"format_version": 2}, "format version 2"),
        ({"format": "other"}, "not a record of sccs"),
        ({"inputs": None}, "no usable 'inputs'"),
        ({"scorer": "set_threads"}, "no usable 'scorer'"),
    ],
)
def test_an_unusable_record_is_refused(pair, tmp_path, edit, message):
    (tmp_path / "record.json").write_text(
        json.dumps(json.loads(pair[0].provenance.to_json()) | edit)
    )
    with pytest.raises(sccs.InputError, match=message):
        Provenance.read(tmp_path / "record.json")


def test_a_missing_or_wrong_file_is_refused(pair, tmp_path):
    for path in (tmp_path / "absent.json", pair[0].html):
        with pytest.raises(sccs.InputError, match="cannot be read as JSON"):
            Provenance.read(path)


def test_an_argument_that_sccs_does_not_know_is_refused(adata, pair, tmp_path):
    stored = json.loads(pair[0].provenance.to_json())
    stored["report_arguments"]["colour"] = "red"
    (tmp_path / "record.json").write_text(json.dumps(stored))
    with pytest.raises(sccs.InputError, match="colour"):
        Provenance.read(tmp_path / "record.json").reproduce(scorer(adata), tmp_path / "out")
