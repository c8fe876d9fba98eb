import csv
import io
import sys
import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deap_imbalance.data import read

HEADER = ["age", "dose", "region", "smoker", "outcome"]
ROWS = [
    ["41", "1.5", "NA", "true", "well"],
    ["23", "", "Zürich", "false", "ill"],
    ["67", "-0.25", "NA", "false", "well"],
    ["35", "1200.75", "new town", "true", "well"],
    ["52", "3", "Zürich", "false", "ill"],
    ["29", "0.125", "NA", "true", "well"],
]
TABLE = pd.DataFrame(
    {
        "age": [41.0, 23, 67, 35, 52, 29],
        "dose": [1.5, np.nan, -0.25, 1200.75, 3, 0.125],
        "region": pd.Categorical(["NA", "Zürich", "NA", "new town", "Zürich", "NA"]),
        "smoker": [True, False, False, True, False, True],
    }
)
LABELS = ["well", "ill", "well", "well", "ill", "well"]


def saved(delimiter=",", cell=str, rows=(HEADER, *ROWS), end="\n"):
    return "".join(delimiter.join(map(cell, row)) + end for row in rows)


def indexed(names):
    return saved(rows=[[name, *row] for name, row in zip(names, [HEADER, *ROWS], strict=True)])


def with_comma(cell):
    return cell.replace(".", ",")


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read(path, **options)

    return load


FORMS = {
    "clean": saved(),
    "tabs": saved("\t"),
    "semicolons": saved(";"),
    "bars": saved("|"),
    "aligned with spaces": saved("   ", lambda cell: f'"{cell}"'),
    "decimal commas": saved(";", with_comma),
    "quoted decimal commas": saved(",", lambda cell: f'"{with_comma(cell)}"'),
    "thousands": saved().replace("1200.75", '"1,200.75"'),
    "thousands with points": saved(";", with_comma).replace("1200", "1.200"),
    "thousands with spaces": saved(";", with_comma).replace("1200", "1\u202f200"),
    "typographic minus": saved().replace("-", "\u2212"),
    "CRLF": saved(end="\r\n"),
    "CR": saved(end="\r"),
    "no last line end": saved().rstrip(),
    "byte-order mark": "\ufeff" + saved(),
    "decomposed accents": unicodedata.normalize("NFD", saved()),
    "blank lines": "\n" + saved(end="\n\n  \n"),
    "empty rows": saved(end="\n,,,,\n"),
    "title": "Trial of 2024\n\n" + saved(),
    "title with a comma": "Trial, second arm\n" + saved(";", with_comma),
    "padded titles": "Trial,,,,\nPatients:,6,,,\n,,,,\n" + saved(),
    "comments": "# exported\n# by hand\n" + saved(),
    "Excel's hint": "sep=;\n" + saved(";"),
    "double quotes": saved(cell=lambda cell: f'"{cell}"'),
    "single quotes": saved(cell=lambda cell: f"'{cell}'"),
    "spaces": saved(cell=lambda cell: f" {cell}\u00a0"),
    "spaces around quotes": saved(cell=lambda cell: f' "{cell}" '),
    "trailing delimiters": saved(end=",\n"),
    "trailing delimiters on rows alone": saved(rows=[HEADER]) + saved(rows=ROWS, end=",\n"),
    "empty margin": indexed([""] * 7),
    "pandas index": indexed(["", *"012345"]),
    "pandas index saved twice": indexed(["Unnamed: 0", *"012012"]),
    "R row names": indexed(["", *"abcdef"]),
    "capital booleans": saved().replace("true", "TRUE").replace("false", "False"),
    **{f"{hole} for a hole": saved().replace(",,", f",{hole},") for hole in ("?", "NA", "#N/A")},
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(load, form):
    X, y = load(FORMS[form])
    pd.testing.assert_frame_equal(X, TABLE)
    assert (y.name, y.tolist()) == ("outcome", LABELS)


@pytest.mark.parametrize(
    "text", [saved(rows=ROWS), saved(";", with_comma, ROWS), "Trial\n" + saved(rows=ROWS)]
)
def test_a_file_without_a_header_keeps_its_first_row(load, text):
    X, y = load(text)
    pd.testing.assert_frame_equal(X, TABLE.set_axis([f"column_{i}" for i in "1234"], axis=1))
    assert y.tolist() == LABELS


@pytest.mark.parametrize("first", [",,,a", "7,,,a", "NA,NA,NA,a", "?,1,?,a"])
def test_a_first_row_full_of_holes_is_neither_title_nor_header(load, first):
    assert len(load(first + "\n" + "1,2,3,a\n4,5,6,b\n" * 2)[1]) == 5


def test_regular_decimal_commas_are_not_taken_for_delimiters(load):
    X, _ = load("1,5;2,5;a\n3,5;4,5;a\n")
    assert X.to_numpy().tolist() == [[1.5, 2.5], [3.5, 4.5]]


def test_pandas_numbered_columns_are_a_header(load):
    X, y = load("0,1,2\n0.5,1.5,0\n2.5,3.5,1\n")
    assert (list(X), y.tolist()) == (["0", "1"], [0, 1])


def test_a_table_of_words_alone(load):
    rows = "red,yes\nblue,no\nred,no\nblue,yes\n"
    assert len(load(rows)[1]) == len(load("colour,class\n" + rows)[1]) == 4


@pytest.mark.parametrize(
    "labels",
    [["NA", "EU"], ["None", "Some"], ["01", "02"], ["1.0", "0.0"], ["true", "false"], ["+1", "-1"]],
)
def test_labels_stay_what_they_are(load, labels):
    text = "x,y\n" + "".join(f"{i},{label}\n" for i, label in enumerate(labels * 2))
    assert load(text, missing=labels)[1].tolist() == labels * 2


def test_plain_integer_labels_are_integers(load):
    assert load("0.5,'-1'\n1.5,'1'\n2.5,'-1'\n")[1].tolist() == [-1, 1, -1]


def test_a_measurement_as_target_is_left_for_estimators_to_refuse(load):
    assert load("x,y\n" + "".join(f"{i},{i}.5\n" for i in range(30)))[1].dtype == float


@pytest.mark.parametrize("labels", [["ill", "Ill", "well"], ["1", "1.0", "0"], ["0", "1", "NA"]])
def test_suspect_labels_are_kept_with_a_warning(load, labels):
    with pytest.warns(UserWarning, match="read as"):
        y = load("x,y\n" + "".join(f"5,{label}\n" for label in labels))[1]
    assert y.tolist() == labels


def test_booleans_with_holes_and_an_empty_column(load):
    X, _ = load("a,b,y\ntrue,,p\n,,q\nFALSE,,p\n")
    assert X["a"].tolist() == [True, pd.NA, False]
    assert X["b"].dtype == float and X["b"].isna().all()


# The text, what the error says, the option that settles it, and the first column thereafter.
DOUBTS = [
    ("x,y\n1,a\n\nn.d.,b\n3,a\n", "line 4: 'n.d.'.*`missing=`", {"missing": "n.d."}, [1, None, 3]),
    ("x,y\n2,a\n3,b\n5+,a\n", "line 4.*`categorical=`", {"categorical": ["x"]}, ["2", "3", "5+"]),
    ("x,y\n5%,a\n7%,b\n", "line 2.*unit.*`categorical=`", {"categorical": "x"}, ["5%", "7%"]),
    ("x,y\n1,a\ninf,b\n", "line 3.*infinite.*`missing=`", {"missing": ["inf"]}, [1, None]),
    ("x;y\n12;a\n1,234;b\n", "line 3.*`decimal=`", {"decimal": ","}, [12, 1.234]),
    ('x,y\n0.5,a\n"1,234",b\n', "line 3.*`decimal=`", {"decimal": "."}, [0.5, 1234]),
    ("x;y\n12;a\n1.234;b\n", "line 3.*`decimal=`", {"decimal": ","}, [12, 1234]),
    ("x,z;y\n1,b;a\n2,c;a\n", "could separate.*`delimiter=`", {"delimiter": ";"}, ["1,b", "2,c"]),
    ("2019,class\n1,a\n2,a\n", "line 1.*`header=True`", {"header": True}, [1, 2]),
    ("5,b\n1,a\n2,a\n", "line 1.*`header=False`", {"header": False}, [5, 1, 2]),
    ("one,long,title\nx,y\n1,a\n2,b\n", "line 1.*`skip=`", {"skip": 1}, [1, 2]),
    ("y,x\na,1\nb,\n", "line 3: no label.*`target=`", {"target": "y"}, [1, None]),
    ("x,y\né,a\né,b\n".encode("cp1252"), "line 2.*`encoding=`", {"encoding": "cp1252"}, ["é", "é"]),
    ("x,y\n1,a\n".encode("utf-16-le"), "line 1.*`encoding=`", {"encoding": "utf-16-le"}, [1]),
]


@pytest.mark.parametrize(("text", "message", "options", "column"), DOUBTS)
def test_a_doubt_names_the_option_that_settles_it(load, text, message, options, column):
    with pytest.raises(ValueError, match=r"table\.csv.*" + message):
        load(text)
    X, _ = load(text, **options)
    assert [None if pd.isna(value) else value for value in X.iloc[:, 0]] == column


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        (",,\n\n", "no rows"),
        ("x,y\n", "a header, but no rows"),
        ("y\na\nb\na\na\n", "no column but the labels"),
        ("x,z,y\n1,2,a\n3,b\n4,5,a\n", "line 3: 2 value"),
        ("x,y\n1,a\n2,b,c\n4,a\n", "line 3: 3 value"),
        ('x,y\n1,"two\nlines"\n2,b\n3\n', "line 5: 1 value"),
        ("x,x,y\n1,2,a\n3,4,b\n", "line 1: 2 columns are named 'x'"),
        ('x,y\n1,a\n2,"b\n3,a\n', "line 3: a quote"),
        ('x,y\n1,"a\n2,"b\n3,a\n', "line 2: a quote"),
        ('x,y\n1,2 "a,b"\n3,a\n4,b\n', "line 2: 3 value"),
        ("x,y\n1,a\n2,?\n", "line 3: no label"),
        ("x,z,y\n1,1,a\n2,2,b\nx,z,y\n3,3,a\n", "line 4: 'x'"),
        ("x;y\n0,5;a\n1,5;a\n2.5;b\n", "line 4: '2.5'"),
        ("x,y\n1,a\n2,a\n1_000,b\n", "line 4: '1_000'"),
    ],
)
def test_a_broken_file_is_refused_with_its_line(load, text, message):
    with pytest.raises(ValueError, match=r"table\.csv.*" + message):
        load(text)


def test_target_drop_and_a_numeric_marker(load):
    X, y = load("y,id,x\na,1,-999.0\nb,2,4\n", target="y", drop=["id"], missing=[-999])
    assert (list(X), X["x"].isna().tolist(), y.tolist()) == (["x"], [True, False], ["a", "b"])
    assert load("x,y,note\n1,a,p\n2,b,q\n", drop="note")[1].name == "y"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "class"}, "no column is named 'class'.*'outcome'"),
        ({"drop": ["id"]}, "no column is named 'id'"),
        ({"encoding": "latin-99"}, "unknown encoding"),
        ({"delimiter": ";;"}, "delimiter must"),
        ({"decimal": ";"}, "decimal must"),
        ({"skip": -1}, "skip must"),
    ],
)
def test_bad_options(load, options, message):
    with pytest.raises(ValueError, match=message):
        load(saved(), **options)


@pytest.mark.parametrize("suffix", ["csv.gz", "csv.bz2", "csv.xz", "zip", "parquet", "xlsx"])
def test_archives_and_other_formats_read_like_the_csv(tmp_path, suffix):
    kind = {"parquet": "parquet", "xlsx": "excel"}.get(suffix, "csv")
    pytest.importorskip({"parquet": "pyarrow", "excel": "openpyxl", "csv": "csv"}[kind])
    table = TABLE.assign(day=pd.date_range("2024-01-05", periods=6, unit="us"))
    getattr(table.assign(outcome=LABELS), f"to_{kind}")(path := tmp_path / f"table.{suffix}")
    X, y = read(path)
    pd.testing.assert_frame_equal(X, table)
    assert y.tolist() == LABELS
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(ValueError, match=r"table\..*read"):
        read(path)


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    (tmp_path / "table.xlsx").touch()
    with pytest.raises(ValueError, match=r"deap-imbalance\[excel\]"):
        read(tmp_path / "table.xlsx")


def test_rows_below_the_sample_are_checked_too(load, monkeypatch):
    monkeypatch.setattr("deap_imbalance.data._records._SAMPLE_CELLS", 1)
    top = "x,z,y\n" + "0.5,1,a\n" * 30
    assert load(top + '"1,200.5",nAn,b\n')[0]["x"].iloc[-1] == 1200.5
    for rows in "1,b\n2,3,4,b", "inf,1,b", "n.d.,1,b", '1,1,"b\n1,1,"b':
        with pytest.raises(ValueError, match="line 32"):
            load(top + rows)


def test_dates_that_read_two_ways_stay_categories_with_a_warning(load):
    assert load("x,y\n01/02/2024,a\n13/02/2024,b\n", header=True)[0]["x"][0] == pd.Timestamp(
        "2024-02-01"
    )
    with pytest.warns(UserWarning, match="line 2: '01/02/2024'.*day or its month"):
        assert load("x,y\n01/02/2024,a\n01/03/2024,b\n", header=True)[0]["x"].dtype == "category"


def test_limits(load, tmp_path):
    with pytest.raises(ValueError, match="limit of 100,000 columns"):
        load("1," * 100_000 + "a")
    with pytest.raises(ValueError, match="limit of 50,000,000 cells"):
        load("1,a\n" * 1000 + "1," * 50_000 + "a\n")
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(500_000_001)
    with pytest.raises(ValueError, match="limit of 500 MB"):
        read(tmp_path / "huge.csv")


WORDS = st.text('ab ,;|\t\n"é', max_size=6).map(lambda text: f"w{text}w")
NUMBERS = st.floats(allow_nan=False, allow_infinity=False)


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(NUMBERS, WORDS, WORDS), min_size=1, max_size=8), st.sampled_from(",;\t|"))
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("x", "word", "y"), *rows])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(text.getvalue().encode())
    X, y = read(path, delimiter=delimiter, decimal=".")
    assert list(zip(X["x"], X["word"], y, strict=True)) == rows
