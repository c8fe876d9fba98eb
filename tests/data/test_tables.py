import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from deap_imbalance.data import TableEncoder, load, prepare, split


@pytest.mark.parametrize(
    ("name", "shape", "rare"),
    [
        ("yeast-me1", (1484, 8), 44),
        ("yeast-mit", (1484, 8), 244),
        ("yeast-me3", (1484, 8), 163),
        ("spect", (267, 22), 55),
        ("ionosphere", (351, 33), 126),
        ("german", (1000, 20), 300),
    ],
)
def test_bundled_problems_have_their_published_sizes(name, shape, rare):
    X, y = load(name)
    assert (X.shape, y.nunique(), y.value_counts().min()) == (shape, 2, rare)
    assert X.select_dtypes("category").shape[1] == (13 if name == "german" else 0)


@parametrize_with_checks([TableEncoder()])
def test_the_encoder_follows_scikit_learn(estimator, check):
    check(estimator)


def test_encoding_matches_pandas_and_scikit_learn():
    X, _ = load("german")
    encoder = TableEncoder().set_output(transform="pandas")
    ours, theirs = encoder.fit_transform(X), pd.get_dummies(X, prefix_sep="=", dtype=float)
    assert ours[theirs.columns].to_numpy() == pytest.approx(scale(theirs))


def test_new_rows_are_encoded_by_what_training_taught():
    train = pd.DataFrame(
        {
            "count": pd.array([1, None, 2, 9], dtype="Int64"),
            "flag": [True, None, False, True],
            "colour": pd.Categorical(["red", "blue", None, "red"], ["red", "blue", "green"]),
            "day": pd.to_datetime(["1970-01-01", "1970-01-02", None, "1970-01-02"]),
            "empty": np.nan,
        }
    )
    new = pd.DataFrame(
        {
            "count": [None, 100],
            "flag": [False, None],
            "colour": ["green", "red"],
            "day": pd.to_datetime([None, "1970-01-03"]),
            "empty": [np.nan, 4],
        }
    )
    assert TableEncoder(scale=False).fit(train).transform(new).tolist() == [
        [2, 0, 0, 0, 86400, 0],
        [100, 1, 0, 1, 172800, 0],
    ]


@pytest.mark.parametrize("scaled", [True, False])
@pytest.mark.parametrize("new", [50, "other", None])
@pytest.mark.parametrize("constant", [0.1, np.nan, None, "one", "?", True, "2024-01-05"])
def test_a_constant_or_empty_column_has_no_effect(constant, new, scaled):
    X = pd.DataFrame({"x": range(7), "c": constant})
    encoder = TableEncoder(scale=scaled)
    np.testing.assert_array_equal(encoder.fit_transform(X), encoder.transform(X.assign(c=new)))


@pytest.mark.parametrize("size", [1e-155, 1e-200, 1e-300])
def test_tiny_features_are_standardised(size):
    X = np.random.default_rng(0).normal(size=(9, 2))
    assert TableEncoder().fit_transform(X * [size, 1]) == pytest.approx(scale(X))


def encoded(train, new):
    encoder = TableEncoder(scale=False).fit(pd.DataFrame({"c": train}))
    return encoder.transform(pd.DataFrame({"c": new})).tolist()


@pytest.mark.parametrize(
    ("clean", "respelt"),
    [
        (["Yes", "No"], ["YES", " no\u00a0"]),
        (["Z\u00fcrich", "new town"], ["ZU\u0308RICH", "New  Town"]),
        (["a", "A"], ["a ", " A"]),
        (pd.Categorical([1, 2]), ["1", "2.0"]),
        (pd.Categorical(["1", "2"]), [1.0, 2.0]),
        (["01", "02"], [1, 2]),
        (["true", "false"], [True, False]),
        ([True, False], ["TRUE", "false"]),
        ([1.5, 2], pd.Categorical(["1,5", " 2"])),
    ],
)
def test_respelt_values_give_the_clean_result(clean, respelt):
    assert encoded(clean, respelt) == encoded(clean, clean)


@pytest.mark.parametrize(("new", "share"), [(["Y", "No"] * 9, "50%"), (["YES"], "100%")])
def test_many_unseen_values_are_warned_of(new, share):
    with pytest.warns(UserWarning, match=f"column 'c': {share} of the values were not seen"):
        assert encoded(["Yes", "yes", "No"] * 30, new)[0] == [0, 0, 0]


@pytest.mark.filterwarnings("error", "ignore:.*commonest")
def test_odd_and_cut_off_categories_are_not_warned_of():
    encoded(["a", "b"] * 50, ["a", "b", "?"] * 10 + ["c"])
    kept = [f"t{n}" for n in range(100)]
    assert not np.any(encoded(kept * 12 + ["T1"] * 5, ["T1"] * 50))


@pytest.mark.parametrize("marker", ["?", " ", "NA", "n/a", "null", None])
@pytest.mark.parametrize("form", [pd.DataFrame, np.array, lambda rows: np.array(rows, object)])
def test_numbers_as_text_are_numbers(form, marker):
    X = form([[1.5], ["2"], [marker], [9]])
    assert TableEncoder(scale=False).fit(X).transform(X).ravel().tolist() == [1.5, 2, 2, 9]


def test_numbers_with_an_unknown_word_are_warned_of():
    with pytest.warns(UserWarning, match="'c' is read as categories, because 'n.d.' is not a"):
        encoded([*range(12), "n.d."] * 5, [1])


DAYS = pd.to_datetime(["2024-01-25", "2024-03-02", None])
STYLES = "%F", "%FT%TZ", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%b %d, %Y"
DATES = [DAYS, DAYS.date, DAYS.to_period("D"), *map(DAYS.strftime, (*STYLES, "%d-%b-%y"))]


@pytest.mark.parametrize("spelt", DATES)
def test_dates_in_any_spelling_are_seconds(spelt):
    expected = [[1706140800], [1709337600], [1707739200]]
    assert encoded(spelt, DAYS) == encoded(DAYS, spelt) == expected
    assert encoded(spelt, spelt[1:]) == expected[1:]
    assert encoded(spelt, [20240125]) == expected[:1]


def test_dates_that_read_two_ways_are_not_guessed():
    with pytest.raises(ValueError, match=r"'c' held dates.*'01/02/2024' may have its day or"):
        encoded(DAYS, ["01/02/2024"])
    with pytest.raises(ValueError, match="'01/25/2024' is not a date"):
        encoded(DAYS, ["25/01/2024", "26/01/2024", "01/25/2024"])
    with pytest.warns(UserWarning, match="its day or its month first"):
        encoded(["01/02/2024", "01/03/2024"], ["01/02/2024"])


@pytest.mark.parametrize(
    "values", [pd.Categorical(["2024-01-25", "2024-03-02"]), ["may", "1.2.10"]]
)
def test_categoricals_and_words_like_dates_stay_categories(values):
    assert np.shape(encoded(values, values)) == (2, 2)


def test_rows_as_lists_keep_their_numbers():
    assert TableEncoder(scale=False).fit_transform([[5, "a"], [7, "b"]]).tolist() == [
        [5, 1, 0],
        [7, 0, 1],
    ]


def test_identifiers_and_long_tails_never_give_a_huge_matrix():
    rows = range(6000)
    X = pd.DataFrame({"patient": [f"p{n}" for n in rows], "town": [f"t{n % 500}" for n in rows]})
    with pytest.warns(UserWarning) as caught:
        assert TableEncoder().fit_transform(X).shape == (6000, 100)
    assert "'patient' is left out" in str(caught[0].message)
    assert "'town' has 500 categories" in str(caught[1].message)


def test_text_in_a_column_that_was_numeric_is_named():
    with pytest.raises(ValueError, match="'age' was numeric"):
        TableEncoder().fit(pd.DataFrame({"age": [1, 2]})).transform(pd.DataFrame({"age": ["old"]}))


def test_numbered_columns_cannot_be_reordered_unnoticed():
    X = pd.DataFrame([[1, 2], [3, 4]])
    with pytest.raises(ValueError, match="but fit saw"):
        TableEncoder().fit(X).transform(X[[1, 0]])


def test_the_rare_class_is_found_by_count_unless_it_is_named():
    X, y = np.arange(9)[:, None], list("aaaabbccc")
    assert prepare(X, y).schema.rarity == (1, 2, 0)
    assert prepare(X, y, positive="a").schema.rarity == (0, 1, 2)
    assert prepare(X[:4], [0, 1, 0, 1]).schema.positive == 1


@pytest.mark.parametrize("seed", range(20))
def test_a_split_keeps_groups_whole_and_every_class_on_both_sides(seed):
    rng = np.random.default_rng(seed)
    y, groups = np.repeat([0, 1, 2], [150, 40, 4]), rng.integers(25, size=194)
    kept, held = split(y, 0.3, groups=groups, random_state=seed)
    assert sorted([*kept, *held]) == list(range(194))
    assert not set(groups[kept]) & set(groups[held])
    assert set(y[kept]) == set(y[held]) == {0, 1, 2}
    assert 0.15 < len(held) / 194 < 0.45


def test_a_class_within_one_group_cannot_be_split():
    with pytest.raises(ValueError, match="'rare' has only one group"):
        split(["rare", "rare", "usual", "usual"], 0.5, groups=[1, 1, 2, 3])
