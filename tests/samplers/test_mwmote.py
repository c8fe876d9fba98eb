import numpy as np

from deap_imbalance.samplers._mwmote import MWMOTE, clusters, selection_probabilities


def test_probabilities_against_the_papers_formulas_in_loops():
    rng = np.random.RandomState(0)
    rare, common = rng.normal(size=(12, 2)) + 1, rng.normal(size=(60, 2))
    filtered = rare[:9]

    def nearest(row, rows, k):
        return np.linalg.norm(rows - row, axis=1).argsort()[:k]

    weights = np.zeros(12)
    for border in {each for row in filtered for each in nearest(row, common, 3)}:
        closeness = np.zeros(12)
        for each in nearest(common[border], rare, 6):
            distance = np.linalg.norm(common[border] - rare[each]) / 2
            closeness[each] = min(1 / distance, 5) / 5 * 2
        weights += closeness * closeness / closeness.sum()
    expected = weights / weights.sum()
    np.testing.assert_allclose(selection_probabilities(rare, filtered, common), expected)


def test_clusters_join_up_to_three_times_the_spacing():
    # The spacing is 1, and the pairs' mean distances are 2.9 and 3.1.
    for start, count in (2.9, 1), (3.1, 2):
        rare = np.array([[0], [1], [start], [start + 1]])
        assert len(set(clusters(rare, rare))) == count


def test_new_rows_stay_inside_their_clusters_and_away_from_noise():
    rare = np.r_[np.linspace(0, 1, 5), np.linspace(10, 11, 5), 30.05]
    common = np.r_[np.linspace(2, 9, 40), np.linspace(29, 31, 21)]
    X, y = np.r_[rare, common][:, None], np.repeat(["ill", "well"], [11, 61])
    resampled, labels = MWMOTE(random_state=0).fit_resample(X, y)
    np.testing.assert_array_equal(resampled[:72], X)
    assert labels[72:].tolist() == ["ill"] * 50
    new = resampled[72:, 0]
    assert set(np.digitize(new, [0, 1.001, 10, 11.001])) == {1, 3}
    assert len(set(new) - set(rare)) > 25
