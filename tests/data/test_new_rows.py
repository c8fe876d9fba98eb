import numpy as np
import pandas as pd
import pytest

from deap_imbalance.data import read, read_rows

X = pd.DataFrame({"age": [30.0, 41.0], "ward": pd.Categorical(["07", "7b"]), "sick": [True, False]})
y = pd.Series(["01", "sick"], name="outcome")


@pytest.fixture
def file(tmp_path):
    def file(text):
        (tmp_path / "new.csv").write_text(text)
        return tmp_path / "new.csv"

    return file


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("age,ward,sick\n52,07,true\n", {}),
        ("id;sick;outcome;ward;age\nP1;TRUE;;07;52,0\n", {}),
        ("age,ward,sick\n52,7,1\n", {}),
        ("52,07,true\n", {}),
        ("sick,52,07,true\n", {"target": "column_1"}),
        (
            "@attribute sick {true}\n@attribute ward {07}\n@attribute age real\n@data\ntrue,07,52",
            {},
        ),
    ],
)
@pytest.mark.parametrize("like", [X, X.iloc[:0]], ids=["whole", "empty"])
def test_new_rows_are_typed_and_ordered_like_the_training_table(file, text, options, like):
    rows = read_rows(file(text), like, **options)
    pd.testing.assert_frame_equal(rows, X.iloc[:1].assign(age=52.0))


DAY = pd.Series(pd.to_datetime(["2024-01-25"]))


@pytest.mark.parametrize("like", [DAY, DAY.dt.date, DAY.dt.to_period("D"), DAY.astype(str)])
@pytest.mark.parametrize(
    "text", ["d\n25.01.2024", "d\n20240125", "@attribute d date\n@data\n2024-01-25"]
)
def test_date_columns_are_honoured(file, like, text):
    assert read_rows(file(text), like.to_frame("d"), header=True)["d"].tolist() == DAY.tolist()


def test_dates_match_the_seconds_and_categories_of_older_tables(file):
    like = pd.DataFrame({"s": [1.7e9], "c": pd.Categorical(["2024-01-25"])})
    rows = read_rows(file("s,c\n2024-01-25,2024-01-25"), like)
    assert rows.to_numpy().tolist() == [[1706140800, "2024-01-25"]]


def test_case_is_no_matter_in_categories_and_labels(file):
    test_X, test_y = read(file("age,ward,sick,outcome\n1,7B,true,SICK\n"), like=(X, y))
    assert (test_X["ward"][0], test_y[0]) == ("7b", "sick")


def test_holes_and_unseen_categories(file):
    rows = read_rows(file("age,ward,sick\nNA,NA,\n,,true\n"), X)
    assert rows["age"].dtype == float and rows["age"].isna().all()
    assert rows["ward"][0] == "NA" and pd.isna(rows["ward"][1])
    assert rows["sick"].tolist() == [pd.NA, True]


@pytest.mark.parametrize(("text", "row"), [(",2,3", [np.nan, 2, 3]), ("1,2,", [1, 2, np.nan])])
def test_an_empty_column_keeps_its_place_without_a_header(file, text, row):
    rows = read_rows(file(text), pd.DataFrame(np.zeros((1, 3)), columns=list("abc")))
    np.testing.assert_array_equal(rows, [row])


def test_a_training_file_without_a_header(file):
    like, _ = read(file("a,1,2\nb,3,4\na,5,6\n"), target="column_1")
    for text in ("b,7,8\n", "7,8\n"):
        assert read_rows(file(text), like).to_numpy().tolist() == [[7, 8]]
    with pytest.raises(ValueError, match="5 columns and no header"):
        read_rows(file("1,2,3,4,5\n"), like)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("years,ward,sick\n52,07,true\n", "lacks the training data's 'age'"),
        ("age,ward,sick\nold,07,true\n", "line 2: 'old' in column 'age'"),
        ("age,ward,sick\n52,07,maybe\n", "line 2: 'maybe'.*neither true nor false"),
        ("52,07,true,sick\n", "4 columns and no header.*`target=`"),
        ("age,ward,sick\n", "no rows"),
    ],
)
def test_rows_that_do_not_fit(file, text, message):
    with pytest.raises(ValueError, match=message):
        read_rows(file(text), X)


@pytest.mark.parametrize(
    "text",
    [
        "outcome,age,ward,sick\nsick,52,07,true\n01,3,07,true\n",
        "age,ward,sick,class\n52,07,true,sick\n3,07,true,1\n",
        "52,07,true,sick\n3,07,true,01\n",
    ],
)
def test_a_test_file_gets_the_training_labels(file, text):
    test_X, test_y = read(file(text), like=(X, y))
    assert test_X["age"].tolist() == [52, 3] and test_X.dtypes.equals(X.dtypes)
    pd.testing.assert_series_equal(test_y, pd.Series(["sick", "01"], name="outcome"))


def test_integer_labels_saved_as_floats(file):
    _, labels = read(file("age,ward,sick,y\n1,07,true,-1.0\n"), like=(X, pd.Series([1, -1])))
    assert labels.tolist() == [-1] and labels.dtype == np.int64


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("age,ward,sick\n52,07,true\n", "no column of labels"),
        ("age,ward,sick,outcome\n52,07,true,well\n", "line 2: the label 'well' is none of"),
    ],
)
def test_a_test_file_needs_known_labels(file, text, message):
    with pytest.raises(ValueError, match=message):
        read(file(text), like=(X, y))
