"""Compare C45Classifier with Weka's J48, node by node and prediction by prediction.

    python -m problems.reproductions.c45_against_j48 DATA [--weka /usr/share/java/weka.jar]

Every ARFF and CSV file and every folder of KEEL folds under DATA is split once, 70 to 30, and
both programs learn from it twice: as it is, and with uneven weights such as boosting makes.
"""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype
from sklearn.model_selection import train_test_split

from deap_imbalance import C45Classifier, data

BRANCH = re.compile(r"^([| ]*x\d+ (?:<=|>|=)) ([^:\s]+)(?:: \w+ \(([\d.]+).*\))?$", re.MULTILINE)


def tables(folder: Path):
    for first_fold in sorted(folder.rglob("*-1tra.dat")):
        yield first_fold.parent.name, *data.read_folds(first_fold.parent)[:2]
    for path in sorted([*folder.rglob("*.arff"), *folder.rglob("*.csv")]):
        yield path.stem, *data.read(path)


def plainly_named(X: pd.DataFrame, y: pd.Series) -> pd.DataFrame:
    """Return the table with names that need no quoting, and the class as its last column."""
    columns = {}
    for number, (_, column) in enumerate([*X.items(), (None, y.astype("category"))]):
        if is_bool_dtype(column) or not is_numeric_dtype(column):
            codes, values = pd.factorize(column, sort=True)
            column = pd.Categorical.from_codes(codes, [f"v{i:04}" for i in range(len(values))])
        columns[f"x{number}"] = column
    return pd.DataFrame(columns)


def write_arff(path: Path, table: pd.DataFrame, weights: np.ndarray) -> None:
    header = ["@relation table"]
    for name, column in table.items():
        kind = "numeric" if is_numeric_dtype(column) else f"{{{','.join(column.cat.categories)}}}"
        header.append(f"@attribute {name} {kind}")
    rows = table.assign(weight=[f"{{{weight}}}" for weight in weights])
    body = rows.to_csv(header=False, index=False, na_rep="?")
    path.write_text("\n".join([*header, "@data", body]))


def j48(jar: Path, train: pd.DataFrame, weights: np.ndarray, test: pd.DataFrame):
    """Return J48's tree as text and its class shares on the test rows."""
    with tempfile.TemporaryDirectory() as folder:
        write_arff(Path(folder, "train.arff"), train, weights)
        write_arff(Path(folder, "test.arff"), test, np.ones(len(test)))
        command = ["java", "-XX:TieredStopAtLevel=1", "-cp", jar, "weka.classifiers.trees.J48"]
        tree, predictions = (
            subprocess.check_output([*command, *options.split()], cwd=folder, text=True)
            for options in (
                "-t train.arff -no-cv -d tree.model",
                "-l tree.model -T test.arff -p 0 -distribution",
            )
        )
    rows = [line.split()[-1] for line in predictions.splitlines() if re.match(r"\s*\d+ ", line)]
    return tree, np.array([row.replace("*", "").split(",") for row in rows], dtype=float)


def branches(tree: str) -> list[tuple[str, float]]:
    """Return each branch's depth and test, leaving out those that no training row takes."""
    return [
        (test, float(value.removeprefix("v")))
        for test, value, weight in BRANCH.findall(tree)
        if not weight or float(weight) > 0
    ]


def compare(jar: Path, train: pd.DataFrame, weights: np.ndarray, test: pd.DataFrame) -> str:
    their_tree, their_shares = j48(jar, train, weights, test)
    model = C45Classifier().fit(train.iloc[:, :-1], train.iloc[:, -1], sample_weight=weights)
    ours, theirs = branches(model.to_text()), branches(their_tree)
    # J48 prints six decimals of a threshold, and three of a share.
    same = len(ours) == len(theirs) and all(
        mine[0] == other[0] and abs(mine[1] - other[1]) < 1e-6
        for mine, other in zip(ours, theirs, strict=True)
    )
    agree = np.abs(model.predict_proba(test.iloc[:, :-1]) - their_shares).max(axis=1) < 1e-3
    return f"{len(ours)} / {len(theirs)} | {'yes' if same else 'no'} | {agree.mean():.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="a folder of data files")
    parser.add_argument("--weka", type=Path, default=Path("/usr/share/java/weka.jar"))
    args = parser.parse_args()
    if not args.weka.is_file():
        parser.error(f"{args.weka} is missing: install Weka, or name its jar with --weka")
    found = list(tables(args.data))
    if not found:
        parser.error(f"there is no ARFF file, CSV file or KEEL folder under {args.data}")

    print("| data | branches, ours / J48 | same tree | same scores ", end="")
    print("| weighted: branches | same tree | same scores |\n|---|--:|---|--:|--:|---|--:|")
    for name, X, y in found:
        table = plainly_named(X, y)
        train, test = train_test_split(table, test_size=0.3, stratify=y, random_state=0)
        # The same weight for every class, spread unevenly, and one a row on average.
        sizes = train.groupby(train.columns[-1]).transform("size").to_numpy()
        uneven = np.random.default_rng(0).uniform(0.5, 1.5, len(train)) / sizes
        cells = [
            compare(args.weka.resolve(), train, weights, test)
            for weights in (np.ones(len(train)), uneven / uneven.mean())
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
