"""Ready spaces for imbalanced-learn's samplers, cut to the size of the rare class."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from imblearn import over_sampling as over
from imblearn import under_sampling as under
from numpy.typing import ArrayLike
from scipy.stats import loguniform, uniform

from .._checks import check_choice
from ..samplers import CLASSES, SAMPLER_TABLE, SAMPLERS, ClassRatio, Resampler
from ._foreign import clonable
from ._space import Option, Unexpanded

_SUITED_COLUMNS = {"SMOTENC": "mixed", "SMOTEN": "categorical"}
_MOST_NEIGHBOURS = 10


class AnySampler(Unexpanded):
    """A choice among samplers, each with its ready space, as a step's value or in its list.

    Its bounds are set when a search starts, from the training folds: no more neighbours
    than the rare class can give, and only sampling ratios that can be reached.

    Parameters
    ----------
    samplers : list, optional
        Names from `SAMPLERS` or a study's short ones, such as ``"smote-enn"``; sampler
        classes or instances; ``"passthrough"`` for no resampling; or `Option` items, which are
        kept as they are. An instance keeps the parameters that its ready space does not cover.
        By default, no resampling and every sampler that suits the table.

    Examples
    --------
    >>> y = [0] * 40 + [1] * 4
    >>> smote, tomek = AnySampler(["SMOTE", "TomekLinks"]).options(y)
    >>> smote
    Option(SMOTE(), sampling_strategy=loguniform(0.126, 1), k_neighbors=range(1, 4))
    """

    def __init__(self, samplers: Sequence[Any] | None = None) -> None:
        self.samplers = clonable(samplers)

    def __repr__(self) -> str:
        return f"AnySampler({'' if self.samplers is None else repr(self.samplers)})"

    def options(
        self, y: ArrayLike, *, splits: Iterable[Any] = (), columns: str = "numeric"
    ) -> list[Option]:
        """Return the samplers with their spaces, as a list that a `Space` takes.

        Parameters
        ----------
        y : array-like of labels
        splits : iterable of (train, test), optional
            The spaces suit each of these training sets, as well as the whole.
        columns : {"numeric", "mixed", "categorical"}, default="numeric"
            What the sampler will be given. SMOTENC needs mixed columns, and SMOTEN
            categorical ones.

        Returns
        -------
        list of Option
            Without the samplers that cannot work here, unless that would leave none.
        """
        wanted: Any = self.samplers
        if wanted is None:
            wanted = ["passthrough", *(name for name in SAMPLERS if name != "FunctionSampler")]
        elif not isinstance(wanted, list | tuple):
            wanted = [wanted]
        if not wanted:
            raise ValueError("The list of samplers is empty.")
        classes, codes = np.unique(np.asarray(y), return_inverse=True)
        parts = [codes, *(codes[train] for train, _ in splits)]
        counts = np.array([np.bincount(part, minlength=len(classes)) for part in parts])
        ready = _ready_spaces(counts)

        options, possible = [], []
        for item in wanted:
            sampler = _instance(item)
            name = ready_name(sampler)
            # A short name may settle a parameter, as "borderline-smote-2" does.
            settled = getattr(SAMPLER_TABLE.get(item), "keywords", ()) if type(item) is str else ()
            space = {k: v for k, v in ready.get(name or "", {}).items() if k not in settled}
            if isinstance(sampler, Resampler):
                space = {"ratio": loguniform(counts[0].min() / counts[0].max() / 1.001, 1)}
            options.append(sampler if isinstance(sampler, Option) else Option(sampler, **space))
            # A name or a class is ours to set up; an instance is as its user meant it.
            unsuited = item is not sampler and _SUITED_COLUMNS.get(name or "", columns) != columns
            interpolates = name is not None and ("SMOTE" in name or name == "ADASYN")
            if not unsuited and not (interpolates and counts.min() < 2):
                possible.append(options[-1])
        # With none left, each one's own error says best why.
        return possible or options


def ready_name(sampler: Any) -> str | None:
    """Return the name of the ready space that fits a sampler, if there is one."""
    kinds = (kind for kind in type(sampler).__mro__ if CLASSES.get(kind.__name__) is kind)
    return next((kind.__name__ for kind in kinds), None)


def _instance(item: Any) -> Any:
    if isinstance(item, str) and item != "passthrough":
        check_choice("sampler", item, SAMPLER_TABLE)
        item = SAMPLER_TABLE[item]()
    if isinstance(item, type):
        item = item("auto") if item is over.SMOTENC else item()
    if not isinstance(item, str | Option) and not hasattr(item, "fit_resample"):
        raise TypeError(f"{item!r} is not a sampler: it has no fit_resample method.")
    return item


def _ready_spaces(counts: np.ndarray) -> dict[str, dict[str, Any]]:
    """Return the samplers' spaces for these training sets' class counts; others keep defaults."""
    rare, rows = int(counts.min()), int(counts.sum(axis=1).min())
    grow = _ratio(counts, "over", more_rows=1)
    shrink = _ratio(counts, "under", more_rows=1)
    # ADASYN rounds each row's quota, so a class that needs few new rows gets none, and it raises.
    adaptive = _ratio(counts, "over", more_rows=counts.min(axis=1))
    if counts.shape[1] > 2:
        adaptive = {"sampling_strategy": ["minority", "not majority"]}
    among_rare = _up_to(min(rare - 1, _MOST_NEIGHBOURS))
    among_all = _up_to(min(rows - 1, _MOST_NEIGHBOURS))
    smote = grow | {"k_neighbors": among_rare}
    danger = {"m_neighbors": range(min(3, rows - 1), min(rows - 1, 2 * _MOST_NEIGHBOURS) + 1)}
    editing = {"n_neighbors": among_all, "kind_sel": ["all", "mode"]}
    condensing = {"n_neighbors": _up_to(min(rare, 5)), "n_seeds_S": _up_to(min(rare, 20))}
    return {
        "RandomOverSampler": grow | {"shrinkage": [None, 0.1, 0.3, 1.0]},
        "SMOTE": smote,
        "SMOTEN": smote,
        "SMOTENC": smote,
        "BorderlineSMOTE": smote | danger | {"kind": ["borderline-1", "borderline-2"]},
        "SVMSMOTE": smote | danger | {"out_step": uniform(0, 1)},
        # Some cluster must hold k + 1 rare rows, and at least the threshold's share of them.
        "KMeansSMOTE": grow
        | {
            "k_neighbors": _up_to(min(rare - 1, 3)),
            "kmeans_estimator": _up_to(min(rare // 4, 10)),
            "cluster_balance_threshold": uniform(0, rare / int(counts.sum(axis=1).max())),
        },
        "ADASYN": adaptive | {"n_neighbors": among_rare},
        "RandomUnderSampler": shrink | {"replacement": [False, True]},
        "ClusterCentroids": shrink | {"voting": ["soft", "hard"]},
        "InstanceHardnessThreshold": shrink | {"cv": range(2, max(min(rare, 5), 2) + 1)},
        # Version 3 often cannot reach the ratio, and warns each time.
        "NearMiss": shrink | {"n_neighbors": among_rare, "version": [1, 2]},
        "TomekLinks": {"sampling_strategy": ["auto", "all"]},
        "EditedNearestNeighbours": editing,
        "RepeatedEditedNearestNeighbours": editing | {"max_iter": range(2, 11)},
        "AllKNN": editing,
        "NeighbourhoodCleaningRule": {
            "n_neighbors": among_all,
            "threshold_cleaning": uniform(0.1, 0.9),
        },
        "CondensedNearestNeighbour": condensing,
        "OneSidedSelection": condensing,
        "SMOTEENN": {
            "smote": [Option(over.SMOTE(), **smote)],
            "enn": [Option(under.EditedNearestNeighbours(sampling_strategy="all"), **editing)],
        },
        "SMOTETomek": {"smote": [Option(over.SMOTE(), **smote)]},
    }


def _up_to(most: int) -> range:
    return range(1, max(most, 1) + 1)


def _ratio(counts: np.ndarray, kind: str, more_rows: ArrayLike) -> dict[str, Any]:
    """Return the ratios from `more_rows` above each training set's own up to balance."""
    reached = np.max((counts.min(axis=1) + np.asarray(more_rows)) / counts.max(axis=1))
    least = (int(reached * 1000) + 1) / 1000
    if least >= 1:
        return {}
    ratios = loguniform(least, 1)
    if counts.shape[1] == 2:
        return {"sampling_strategy": ratios}
    return {"sampling_strategy": [Option(ClassRatio(kind), ratio=ratios)]}
