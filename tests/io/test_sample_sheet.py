import numpy as np
import openpyxl
import pandas as pd
import pytest

from sccs.errors import DesignCaution, InputError
from sccs.io import join_sample_sheet

OBS = pd.DataFrame({"mouse": ["010", "007", "008", "007"]}, index=list("abca"))
SHEET = "mouse,genotype,weight\n007,WT,20.5\n008,None,19\n010,Ké,21.25\n"
SEMICOLONS = SHEET.replace(",", ";")


@pytest.fixture
def join(tmp_path):
    def run(content, obs=OBS, name="sheet.csv", **options):
        path = tmp_path / name
        if isinstance(content, openpyxl.Workbook):
            content.save(path := tmp_path / "sheet.XLSX")
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        options = {"labels": "genotype", "covariates": "weight", **options}
        return join_sample_sheet(obs, path, obs.columns[0], **options)

    return run


def assert_right(joined):
    assert joined["genotype"].tolist() == ["Ké", "WT", "None", "WT"]
    assert joined["weight"].tolist() == [21.25, 20.5, 19.0, 20.5]
    assert joined.index.tolist() == list("abca")


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


SAME = {
    "plain": SHEET,
    "excel": "\ufeff" + SEMICOLONS.replace(".", ",").replace("\n", ";\r\n;;;\r\n"),
    "tabs": SHEET.replace(",", "\t"),
    "old line ends": SHEET.replace("\n", "\r"),
    "title": "Samples, by mouse\nSpecies,mouse\n\n" + SHEET,
    "separator line": "sep=;\n" + SEMICOLONS,
    "spaces and case": SHEET.replace(",", " , ").replace("mouse", "MOUSE"),
    "quotes": SHEET.replace("007,WT,20.5", '"007", "WT","2.05E+01"'),
    "accent apart": SHEET.replace("é", "e\u0301"),
    "other order": "x,weight,genotype,mouse\n?,21.25,Ké,010\n,19,None,008\n,20.5,WT,007",
    "one row a lane": SHEET + "007,WT,20.5\n",
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_every_spelling_gives_the_same_table(join, content):
    assert_right(join(content))
    assert list(OBS) == ["mouse"]


REFUSED = {
    "has '7' where the data has '007'": SHEET.replace("007", "7"),
    r"no row for the id\(s\) '008'": SHEET.replace("008,None,19\n", ""),
    "'WT' in row 2 and 'KO' in row 5.*`sample_key`": SHEET + "007,KO,20.5\n",
    "no 'mouse' in row 5": SHEET + ",KO,20.5\n",
    "second header in row 5": SHEET + "mouse,weight,genotype\n",
    "no genotype in row 2": SHEET.replace("WT", ""),
    r"no genotype in row 2 \(found 'NA'\)": SHEET.replace("WT", "NA"),
    "no weight in row 3": SHEET.replace("19", "#DIV/0!"),
    "control character": SHEET.replace("WT", "WT\0"),
    r"4 field\(s\) in row 2": SHEET.replace("20.5", "20,5"),
    r"2 field\(s\) in row 2": SHEET.replace("WT,", ""),
    "'about 19'.*numbers in other rows": SHEET.replace("19", "about 19"),
    "'inf'": SHEET.replace("19", "inf"),
    "decimal points in other rows": SEMICOLONS.replace("20.5", "20,5"),
    "'1,250'.*thousands": SEMICOLONS.replace("20.5", "1,250").replace("21.25", "900"),
    "'1.250'.*thousands": SEMICOLONS.replace("20.5", "1.250").replace("21.25", "900"),
    "quantity or a label": "mouse,genotype,weight\n007,a,2 g\n008,a,3.5 g\n010,b,4 g",
    "2 columns called 'genotype'": SHEET.replace("weight", "Genotype"),
    "no column called 'mouse'.*'animal'.*`id_column`": SHEET.replace("mouse", "animal"),
    "has a column 'weight'": SHEET.replace("weight", "mass"),
    "not UTF-8": SHEET.encode("cp1252"),
    "is empty": "",
    "holds nothing": "\ufeff",
}


@pytest.mark.parametrize(("message", "content"), REFUSED.items())
def test_doubtful_sheets_are_refused_with_the_cause(join, message, content):
    with pytest.raises(InputError, match=message):
        join(content)


def test_rows_without_cells_are_reported(join):
    with pytest.warns(DesignCaution, match="'Total'"):
        joined = join(SHEET + "Total,,60.75\n")
    assert_right(joined)
    assert "'Total'" in joined.attrs["cautions"][0]["message"]


def test_ids_that_the_data_stores_as_numbers_match_by_value(join):
    assert_right(join(SHEET, OBS.astype(int)))
    assert_right(join(SHEET, OBS.astype(float).astype("category")))


def test_a_cell_without_an_id_gets_no_values(join):
    joined = join(SHEET, pd.DataFrame({"mouse": ["007", None, "008", "010"]}))
    assert joined.isna().sum(axis=1).tolist() == [0, 3, 0, 0]


def test_paired_samples_bring_their_donor_and_codes_stay_text(join):
    sheet = "Library,donor,batch\ns1,007,01\ns2,007,02\ns3,7,10\n"
    obs = pd.DataFrame({"sample": ["s3", "s2", "s1"]})
    joined = join(sheet, obs, labels="donor", covariates="batch", id_column="library")
    assert joined["donor"].tolist() == ["7", "007", "007"]
    assert joined["batch"].tolist() == ["10", "02", "01"]


def test_a_column_in_both_places_must_agree(join):
    weight = np.float32([21.25, 20.1, 19, 20.1])
    obs = OBS.assign(genotype=["Ké", "WT", None, "WT"], weight=weight)
    assert join(SHEET.replace("20.5", "20.1"), obs)["weight"].iloc[1] == 20.1
    with pytest.raises(InputError, match=r"'007' the genotype 'KO'.*says 'WT'"):
        join(SHEET.replace("WT", "KO"), obs)
    with pytest.raises(InputError, match="would go unused"):
        join("mouse,cage\n007,1\n008,1\n010,2", obs)


def test_workbooks(join):
    rows = [[], [None, "Mouse", "genotype", "weight"], [None, 7, "WT", 20.5]]
    rows += [[None, "008", "None", "19"], [None, "010", "Ké", 21.25]]
    book = workbook(notes=[["mouse"], ["weighed in May"]], mice=rows)
    with pytest.raises(InputError, match="leading zeros"):
        join(book)
    book["mice"]["B3"].number_format = "000"
    assert_right(join(book))
    book.copy_worksheet(book["mice"])["C3"] = "KO"
    with pytest.raises(InputError, match="Choose one with `worksheet`"):
        join(book)
    assert_right(join(book, worksheet="mice"))
    book["mice"].merge_cells("C3:C4")
    with pytest.raises(InputError, match=r"no genotype in row 4.*merged"):
        join(book, worksheet="mice")


@pytest.mark.parametrize(("name", "message"), [("a.xlsx", "workbook"), ("a.xls", "Save it as")])
def test_other_formats_are_named(join, name, message):
    with pytest.raises(InputError, match=message):
        join(SHEET, name=name)
