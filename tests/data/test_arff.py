import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import arff

from deap_imbalance.data import read

WEKA = """% A comment, with a 'quote
@RELATION 'a trial'

@ATTRIBUTE age\tNUMERIC
@attribute 'home town' {north,'new town',NA}
@attribute outcome {well,ill}

@DATA
41,'new town',well
% between rows
?,NA,ill
2.5e1,?,well
"""
KEEL = """@relation trial
@attribute Class{positive, negative}
@attribute Id integer [1, 3]
@attribute Dose real[0.0,5.0E-1]
@inputs Dose
@outputs Class
@data
negative, 1, 0.5
positive, 2, <null>
negative, 3, 0.25
"""
HEAD = "@relation r\n@attribute x real\n@attribute c {p,q}\n@attribute y {a,b}\n@data\n"


@pytest.fixture
def load(tmp_path):
    def load(text, name="table.arff", **options):
        (tmp_path / name).write_bytes(text.encode())
        return read(tmp_path / name, **options)

    return load


def test_agrees_with_scipy(load):
    X, y = load(WEKA)
    theirs, meta = arff.loadarff(io.StringIO(WEKA))
    assert [*X, y.name] == meta.names()
    np.testing.assert_array_equal(X["age"], theirs["age"])
    assert list(X["home town"].cat.categories) == ["north", "new town", "NA"]
    assert X["home town"].tolist()[:2] == [town.decode() for town in theirs["home town"][:2]]
    assert X["home town"].isna().tolist() == [False, False, True]
    assert y.tolist() == [label.decode() for label in theirs["outcome"]]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + WEKA.replace("\n", "\r\n"),
        WEKA.replace("\n", "  \n\n  "),
        WEKA.replace("\n", " % note\n"),
        WEKA.replace(",", " , "),
        WEKA.replace("'", '"'),
        WEKA.replace("{well,ill}", "{well ill}").replace(
            "north,'new town',NA", "north 'new town' NA"
        ),
        WEKA.replace("{north,", "{\n  north,\n  "),
        WEKA.replace("'new town'", "new town"),
        WEKA.replace("41,'new town',well", "41\t'new town' well"),
        WEKA.replace("41,'new town',well", "41,'new town',well,"),
        WEKA.replace("41,'new town',well", "{0 41, 1 'new town'}"),
        WEKA.replace("41,'new town',well", "41,'new town',well, {1}"),
    ],
)
def test_other_spellings_read_alike(load, text):
    (X, y), (clean_X, clean_y) = load(text, "table.txt"), load(WEKA)
    pd.testing.assert_frame_equal(X, clean_X)
    pd.testing.assert_series_equal(y, clean_y)


@pytest.mark.parametrize("text", [KEEL, KEEL.replace("puts", "put")])
def test_keel_inputs_and_output(load, text):
    X, y = load(text, "table.dat")
    pd.testing.assert_frame_equal(X, pd.DataFrame({"Dose": [0.5, np.nan, 0.25]}))
    assert (y.name, y.tolist()) == ("Class", ["negative", "positive", "negative"])


def test_several_outputs_need_a_choice(load):
    text = KEEL.replace("@inputs Dose\n@outputs Class", "@outputs Class, Id")
    with pytest.raises(ValueError, match=r"several outputs.*`target=`"):
        load(text)
    X, y = load(text, target="Id")
    assert (list(X), y.tolist()) == (["Dose"], [1, 2, 3])


def test_sparse_rows_leave_out_zeros_and_first_categories(load):
    X, y = load(HEAD + "{}\n{2 b, 0 1.5}\n{1 q, 0 ?}\n")
    np.testing.assert_array_equal(X["x"], [0, 1.5, np.nan])
    assert (X["c"].tolist(), y.tolist()) == (["p", "p", "q"], ["a", "b", "a"])


def test_strings_escapes_and_a_quoted_question_mark(load):
    head = "@attribute s string\n@attribute y {'?', 01}\n@data\n"
    X, y = load(head + r"'it\'s 5\%\t{\u00e9}','?'" + "\nO'Hara,01\n12,01\n")
    assert X["s"].tolist() == ["it's 5%\t{é}", "O'Hara", "12"]
    assert y.tolist() == ["?", "01", "01"]


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("date", "1970-01-02T00:01:00"),
        ('DATE "dd/MM/yyyy HH:mm"', '"02/01/1970 00:01"'),
        ("date \"yyyy-MM-dd'T'HH:mmZ\"", "1970-01-02T01:01+0100"),
        ('date "yyyy-MM-dd HH:mm z"', '"1970-01-01 16:01 PST"'),
        ('date "yyyy-MM-dd HH:mm:ss.S z"', '"1970-01-02 01:01:00.0 GMT+01:00"'),
    ],
)
def test_dates_are_seconds(load, kind, value):
    X, _ = load(f"@attribute when {kind}\n@attribute y {{a}}\n@data\n{value},a\n?,a\n")
    np.testing.assert_array_equal(X["when"], [86_460, np.nan])


def test_one_category_may_hold_a_space(load):
    assert load(HEAD.replace("p,q", "p q") + "1,p q,a\n")[0]["c"].tolist() == ["p q"]


def test_weights_are_not_dropped_in_silence(load):
    with pytest.warns(UserWarning, match="line 7: row weights are ignored"):
        _, y = load(HEAD + "1,p,a\n2,q,b,{5}\n{0 3}, {2}\n")
    assert y.tolist() == ["a", "b", "a"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no @data line"),
        ("x,y\n1,a\n", "line 1: expected @attribute"),
        ("@relation r\n@data\n1\n", "no @attribute"),
        (HEAD, "no rows"),
        (HEAD + "1,p,a\n1,a\n", "line 7: 2 values, but 3"),
        (HEAD + "1,5,p,a\n", "line 6: 4 values, but 3"),
        (HEAD + "1,r,a\n", "line 6: 'r' is not declared for 'c'"),
        (HEAD + "one,p,a\n", "line 6: 'one' in column 'x' is not a number"),
        (HEAD + "'1,234',p,a\n", "line 6.*no comma"),
        (HEAD + "1,p,?\n", "line 6: no label"),
        (HEAD + "1,'p,a\n", "line 6: a quote"),
        (HEAD + "1,p,'a'b\n", "line 6: unexpected 'b'"),
        (HEAD + "1,p,a,{heavy}\n", "line 6: the weight"),
        (HEAD + "{3 a}\n", "line 6: index 3"),
        (HEAD + "{0 1, 0 2}\n", "line 6: index 0 is given twice"),
        (HEAD + "{0 1\n", "line 6: a sparse row"),
        (HEAD.replace("@data\n", "@data 1,p,a\n2,p,a"), "line 5: rows must start"),
        (HEAD.replace(" c ", " x "), "line 3: two attributes"),
        (HEAD.replace("q}", "q"), "line 3: the categories"),
        (HEAD.replace("real", "relational"), "line 2.*'relational'"),
        (HEAD.replace("@data", "@outputs z\n@data"), "line 5: @outputs names 'z'"),
        (HEAD.replace("real", "date") + "soon,p,a\n", "line 6: 'soon' is not a date"),
    ],
)
def test_a_broken_file_is_refused_with_its_line(load, text, message):
    with pytest.raises(ValueError, match=r"table\.arff.*" + message):
        load(text)


def test_sparse_rows_count_in_full_against_the_limit(load):
    head = "".join(f"@attribute x{i} real\n" for i in range(1000))
    with pytest.raises(ValueError, match="limit of 50,000,000 cells"):
        load(head + "@data\n" + "{}\n" * 50_001)


def quoted(text):
    for plain, escaped in zip("\\'\n\r\t", "\\'nrt", strict=True):
        text = text.replace(plain, "\\" + escaped)
    return f"'{text}'"


TEXT = st.text("ab1 ,%{}?@'\"\\\n\té", max_size=5)
NUMBER = st.floats(allow_nan=False, allow_infinity=False)


@st.composite
def tables(draw):
    names = draw(st.lists(TEXT, min_size=1, max_size=4, unique=True))
    kinds = [draw(st.sampled_from(["real", "string"]) | st.lists(TEXT, min_size=1)) for _ in names]
    cells = [
        NUMBER if kind == "real" else TEXT if kind == "string" else st.sampled_from(kind)
        for kind in kinds
    ]
    rows = draw(st.lists(st.tuples(*(st.none() | cell for cell in cells)), min_size=1, max_size=4))
    lines = [
        f"@attribute {quoted(name)} "
        + (kind if isinstance(kind, str) else "{" + ", ".join(map(quoted, kind)) + "}")
        for name, kind in zip(names, kinds, strict=True)
    ]
    lines += ["@attribute class {yes}", "@data"]
    for row in rows:
        tokens = ["?" if v is None else quoted(v) if isinstance(v, str) else repr(v) for v in row]
        if draw(st.booleans()):
            lines.append("{" + ",".join(f"{i} {token}" for i, token in enumerate(tokens)) + "}")
        else:
            lines.append(draw(st.sampled_from([",", " , "])).join([*tokens, "yes"]))
    return "\n".join(lines), names, rows


@pytest.mark.slow
@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(tables())
def test_any_table_comes_back(tmp_path_factory, table):
    text, names, rows = table
    path = tmp_path_factory.getbasetemp() / "any.arff"
    path.write_bytes(text.encode())
    X, _ = read(path)
    assert list(X) == names
    assert [tuple(None if pd.isna(v) else v for v in row) for row in X.to_numpy(object)] == rows


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.integers(0, len(WEKA)), st.integers(0, 3), st.text("a1 ,%{}?@'\"\\\n", max_size=3))
def test_a_damaged_file_reads_or_gets_one_line_that_names_it(tmp_path_factory, at, cut, junk):
    path = tmp_path_factory.getbasetemp() / "damaged.arff"
    path.write_text(WEKA[:at] + junk + WEKA[at + cut :])
    try:
        X, y = read(path)
    except ValueError as error:
        assert str(error).startswith(str(path)) and "\n" not in str(error)
    else:
        assert len(X) == len(y) > 0
