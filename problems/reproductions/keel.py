"""The KEEL resampling study: five samplers by four learners on ten sets, in KEEL's own folds.

    python -m problems.reproductions.keel DATA

The study lists no settings, so these are KEEL's defaults. A last row repeats ADASYN as KEEL
does it, since its default differs from imbalanced-learn's.
"""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.neighbors import NearestNeighbors

from deap_imbalance.study import baseline
from problems._common import arguments, find, print_table, run

SETS = [
    *("abalone19", "abalone9-18", "ecoli-0-1-3-7_vs_2-6", "glass5", "page-blocks-1-3_vs_4"),
    *("yeast-1-2-8-9_vs_7", "yeast-2_vs_8", "yeast4", "yeast5", "yeast6"),
]
SAMPLERS = {
    **{name: {"k_neighbors": 5} for name in ("smote", "borderline-smote-1", "adasyn", "ncl")},
    "tomek": {},
}
LEARNERS = {"adaboost": {}, "bagging": {}, "c45": {}, "knn": {"n_neighbors": 1}}
PUBLISHED = pd.DataFrame(
    [
        [0.798, 0.803, 0.794, 0.792],
        [0.758, 0.776, 0.768, 0.773],
        [0.765, 0.763, 0.751, 0.794],
        [0.760, 0.735, 0.755, 0.783],
        [0.760, 0.732, 0.728, 0.765],
    ],
    index=list(SAMPLERS),
    columns=list(LEARNERS),
)
AS_IN_KEEL = "adasyn as in KEEL"


class BothClassesADASYN(BaseEstimator):
    """ADASYN with KEEL's default: a new row lies towards a neighbour of either class."""

    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit_resample(self, X, y):
        rng = np.random.default_rng(self.random_state)
        labels, sizes = np.unique(y, return_counts=True)
        rare = np.flatnonzero(y == labels[sizes.argmin()])
        neighbors = NearestNeighbors(n_neighbors=6).fit(X).kneighbors(X[rare])[1][:, 1:]
        hardness = (y[neighbors] != y[rare[0]]).sum(axis=1)
        quotas = np.rint(np.ptp(sizes) * hardness / hardness.sum()).astype(int)
        origins = rare.repeat(quotas)
        partners = neighbors[
            np.arange(len(rare)).repeat(quotas), rng.integers(5, size=len(origins))
        ]
        new = X[origins] + rng.random((len(origins), 1)) * (X[partners] - X[origins])
        return np.vstack([X, new]), np.concatenate([y, y[origins]])


def main() -> None:
    args = arguments(__doc__, "keel", data="the ten sets' five-fold .dat files, a folder a set")
    data = {name: find(args.data, f"{name}-5-1tra.dat").parent for name in SETS}
    methods = {
        f"{sampler}+{learner}": baseline(f"{sampler}+{learner}", scale="min-max", **first, **second)
        for sampler, first in SAMPLERS.items()
        for learner, second in LEARNERS.items()
    }
    for learner, settings in LEARNERS.items():
        method = baseline(f"adasyn+{learner}", scale="min-max", **settings)
        methods[f"{AS_IN_KEEL}+{learner}"] = method.set_params(sampler=BothClassesADASYN())
    results = run(methods, data, args, splits="given", metrics=["balanced_accuracy"])

    means = results.means().mean()
    theirs = pd.concat([PUBLISHED, PUBLISHED.loc[["adasyn"]].set_axis([AS_IN_KEEL])])
    ours = means.set_axis(means.index.str.split("+", expand=True)).unstack().reindex_like(theirs)
    distance = (ours - theirs).abs()
    cells = ours.map("{:.3f}".format) + theirs.map(" ({:.3f})".format)
    cells = cells.mask(distance > 0.03, "**" + cells + "**")
    print_table("balanced_accuracy: ours (published), in bold if over 0.03 apart", cells)
    distance = distance.drop(AS_IN_KEEL).to_numpy()
    print(f"\n{(distance <= 0.03).sum()} of the study's {distance.size} cells are within 0.03.")
    print(f"Their mean distance is {distance.mean():.3f}.")


if __name__ == "__main__":
    main()
