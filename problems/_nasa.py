"""What the DDAE studies share: three NASA software defect tables, split 70/30."""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from sklearn.model_selection import train_test_split

from deap_imbalance import DDAEClassifier, EvolvedDDAEClassifier, data, metrics, toolboxes
from problems._common import find

SETS = ["CM1", "MW1", "PC1"]
# The tables repeat some rows, and the published protocol counts them as rows.
ddae = partial(DDAEClassifier, keep_copies=True)
evolved_ddae = partial(EvolvedDDAEClassifier, keep_copies=True)
partitions = partial(toolboxes.block_partitions, keep_copies=True)


def parser(description: str, *, splits: int = 10) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description.splitlines()[0])
    options.add_argument("data", type=Path, help="a folder with CM1.arff, MW1.arff and PC1.arff")
    options.add_argument("--splits", type=int, default=splits, help="splits of each table")
    return options


def splits(args: argparse.Namespace) -> Iterator[tuple[str, int, tuple, tuple]]:
    """Yield a table's name, a seed, and the (X, y) of its training and its test rows."""
    for name in SETS:
        X, y = data.read(find(args.data, f"{name}.arff"))
        for seed in range(args.splits):
            parts = train_test_split(X.to_numpy(), y, test_size=0.3, stratify=y, random_state=seed)
            yield name, seed, tuple(parts[::2]), tuple(parts[1::2])


def scores(model, X, y) -> dict[str, float]:
    probabilities = model.predict_proba(X)
    predicted = model.classes_[probabilities.argmax(axis=1)]
    report = metrics.report(y, predicted, probabilities, classes=model.classes_, beta=2)
    return {name: report[name] for name in ("recall", "g_mean", "f_beta", "roc_auc")}
