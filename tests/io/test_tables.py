import numpy as np
import openpyxl
import pandas as pd
import pytest

from sccs.errors import InputError
from sccs.io import delimited
from sccs.io.workbook import write_workbook
from tests.fields import fields

LABELS = ["=1+1", "+Dox", "@home", "-1", "-/-", "β", 'a,"b"\nc', "#N/A", "007"]


def write_csv(table, path, **options):
    with path.open("wb") as file:
        return delimited.write_csv(table, file, **options)


def read_text(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def test_csv_numbers_come_back_bit_for_bit(tmp_path):
    rng = np.random.default_rng(0)
    values = rng.normal(size=500) * 10.0 ** rng.integers(-300, 300, 500)
    table = pd.DataFrame({"x": [*values, np.nan, -np.inf], "n": -np.arange(502)})
    write_csv(table, tmp_path / "t.csv")
    found = pd.read_csv(tmp_path / "t.csv", dtype=str).map(float).astype({"n": int})
    pd.testing.assert_frame_equal(found, table, check_exact=True)


@pytest.mark.parametrize("separator", [",", "\t"])
def test_csv_reads_back_as_what_pandas_would_write(tmp_path, monkeypatch, separator):
    monkeypatch.setattr(delimited, "_ROWS_AT_ONCE", 64)
    rng = np.random.default_rng(1)
    numbers = rng.normal(size=(300, 4)) * 10.0 ** rng.integers(-300, 300, (300, 4))
    table = pd.DataFrame(np.where(rng.random((300, 4)) < 0.3, np.nan, numbers), columns=[*"wxyz"])
    table.loc[100, "x"], table.loc[200, ["y", "z"]] = np.inf, (-0.0, 5e-324)
    table.insert(2, "label", rng.choice([*LABELS, "null", "a\tb", "a\rb", "],[", None], 300))
    table["flag"], table["n"] = rng.random(300) < 0.5, pd.array([1, None, -3] * 100)
    for part in (table, table[["w"]], table[:0]):
        write_csv(part, tmp_path / "t.csv", separator=separator, verbatim=True)
        theirs = part.to_csv(sep=separator, index=False, lineterminator="\r\n")
        ours = fields((tmp_path / "t.csv").read_bytes().decode(), separator)
        assert ours == fields(theirs, separator)
        assert len(ours) == len(part) + 1


@pytest.mark.parametrize("dtype", [object, "category", "string"])
def test_csv_marks_only_formulas_and_leaves_the_table_alone(tmp_path, dtype):
    table = pd.DataFrame({"=head": pd.Series(LABELS, dtype=dtype)})
    before = table.copy()
    assert write_csv(table, tmp_path / "t.csv") == 4
    expected = ["'=1+1", "'+Dox", "'@home", *LABELS[3:]]
    assert read_text(tmp_path / "t.csv")["'=head"].tolist() == expected
    pd.testing.assert_frame_equal(table, before)
    assert write_csv(table, tmp_path / "t.csv", verbatim=True) == 0
    assert read_text(tmp_path / "t.csv")["=head"].tolist() == LABELS


def test_only_a_named_index_is_written(tmp_path):
    table = pd.DataFrame({"x": [1, 2]}, index=["=a", "=a"])
    write_csv(table, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "x\n1\n2\n"
    write_csv(table.rename_axis("cell"), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "cell,x\n'=a,1\n'=a,2\n"


def test_workbook_keeps_text_as_text_and_numbers_as_numbers(tmp_path):
    numbers = pd.DataFrame(
        {"x": [-1 / 3, np.nan, np.inf], "n": pd.array([1, None, 3]), "t": ["a\x07", None, "b"]}
    )
    titles = ["a/b" + "x" * 40, "A:B" + "x" * 40]
    tables = dict(zip(titles, [pd.DataFrame({"=head": LABELS}), numbers], strict=True))
    names = write_workbook(tables, tmp_path / "t.xlsx")
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    assert book.sheetnames == names == ["a_b" + "x" * 28, "A_B" + "x" * 26 + "_2"]
    cells = [(cell.value, cell.data_type) for cell in book[names[0]]["A"]]
    assert cells == [(label, "s") for label in ["=head", *LABELS]]
    rows = list(book[names[1]].values)[1:]
    assert rows == [(-1 / 3, 1, "a\ufffd"), (None, None, None), ("inf", 3, "b")]


def test_a_table_too_long_for_a_sheet_is_refused(tmp_path):
    with pytest.raises(InputError, match="as CSV"):
        write_workbook({"cells": pd.DataFrame({"x": np.zeros(2**20)})}, tmp_path / "t.xlsx")
