"""What a study's report says, and the files that it is written to."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._replacing import replacing
from ..data import write_csv
from . import _summary
from ._cell import METRICS
from ._markup import Block, Bold, Heading, Image, Items, Table, latex, latex_table, markdown
from ._statistics import Comparison, compare, format_p

_TABLES = ("means", "ranks", "pairs")
_CAPTIONS = {
    "critical-difference": "Mean ranks. Methods with a dot on one bar do not differ significantly.",
    "heat-map": "Means by data set. The darker, the nearer to the best on that data set.",
    "time": "Quality against time, for methods that never failed. None is above the dashed front.",
}
# Past ten methods the pairs would fill pages, so only the leader's are printed.
_MOST_PAIRS = 45
_MOST_MESSAGE_CHARACTERS = 300

_Files = dict[str, pd.DataFrame | str | bytes]


def write(
    folder: Path, table: pd.DataFrame, plan: dict[str, Any], map: Callable[..., Any] = map
) -> None:
    """Write the tidy table, and a report if the plan has metrics; `map` draws its figures."""
    folder.mkdir(parents=True, exist_ok=True)
    write_csv(table, folder / "results.csv")
    files = _files(table, plan, map) if plan["metrics"] else {}
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        if isinstance(content, pd.DataFrame):
            write_csv(content, folder / name)
        else:
            with replacing(folder / name) as path:
                path.write_bytes(content.encode() if isinstance(content, str) else content)
    for name in _possible_files() - files.keys():  # None may outlive the cells behind it.
        (folder / name).unlink(missing_ok=True)


def _files(table: pd.DataFrame, plan: dict[str, Any], map: Callable[..., Any]) -> _Files:
    """Return the content of each of the report's files, by its path in the folder."""
    files: _Files = {}
    blocks, drawings = [*_opening(table, plan)], []
    for metric in plan["metrics"]:
        means = _summary.means(table, metric)
        comparison = compare(means, alpha=plan["alpha"])
        blocks += _section(files, table, metric, comparison)
        contents = comparison, means, _summary.overall(table, comparison)
        for (kind, caption), content in zip(_CAPTIONS.items(), contents, strict=True):
            drawings.append((kind, metric, content))
            blocks.append(Image(f"figures/{metric}-{kind}", caption))
    blocks += _appendix(table, plan)
    for (kind, metric, _), images in zip(drawings, map(_rendered, drawings), strict=True):
        files |= {f"figures/{metric}-{kind}.{suffix}": image for suffix, image in images.items()}
    return files | {"report.md": markdown(blocks), "report.tex": latex(blocks)}


def _possible_files() -> set[str]:
    names = ["report.md", "report.tex"]
    for metric in METRICS:
        names += [f"tables/{metric}-{kind}.{end}" for kind in _TABLES for end in ("csv", "tex")]
        names += [f"figures/{metric}-{kind}.{end}" for kind in _CAPTIONS for end in ("png", "pdf")]
    return set(names)


def _opening(table: pd.DataFrame, plan: dict[str, Any]) -> Iterator[Block]:
    counts = table["status"].value_counts().items()
    yield Heading(1, "Study report")
    yield (
        f"Methods: {len(plan['methods'])}. Data sets: {len(plan['data'])}. "
        f"Cells: {', '.join(f'{count} {status}' for status, count in counts)}. "
        f"Seed: {plan['seed']}."
        + (f" Beta in f_beta: {plan['beta']:g}." if "f_beta" in plan["metrics"] else "")
    )
    failed = table[table["status"] == "failed"]
    if len(failed):
        yield Heading(2, "Failed cells")
        yield "A method has no mean on a data set where one of its splits failed."
        groups = failed.groupby(["method", "data", "error"], sort=False)["split"]
        yield Items(
            [
                f"{method} on {data}, split {', '.join(map(str, splits))}: {_cut(error)}"
                for (method, data, error), splits in groups
            ]
        )


def _section(
    files: _Files, table: pd.DataFrame, metric: str, comparison: Comparison
) -> Iterator[Block]:
    yield Heading(2, metric)
    yield comparison.statement
    by_data, ranks, pairs = _by_data(table, metric), _ranks(table, comparison), comparison.pairs
    for kind, frame in zip(_TABLES, (by_data, ranks, pairs), strict=True):
        files[f"tables/{metric}-{kind}.csv"] = frame

    def for_a_paper(kind: str, shown: Table) -> Table:
        files[f"tables/{metric}-{kind}.tex"] = latex_table(shown)
        return shown

    yield Heading(3, "Mean and standard deviation over the splits")
    rows = [
        [data, *map(_entry, part.itertuples())]
        for data, part in by_data.groupby("data", sort=False)
    ]
    yield for_a_paper("means", Table(["data set", *table["method"].unique()], rows))
    skipped = (
        table[_summary.undefined(table, metric)].groupby("data", sort=False)["split"].nunique()
    )
    if len(skipped):
        where = ", ".join(f"{count} of {data}" for data, count in skipped.items())
        yield f"Left out are splits on which no method has a {metric}: {where}."
    if pairs.empty:
        return

    yield Heading(3, "Ranks")
    yield "Wins, ties and losses count every data set against every other method."
    rows = [
        [
            *(row.method, f"{row.mean_rank:.2f}", _number(row.mean, ".3f", "failed")),
            *(_record(row), _number(row.fit_seconds, "#.3g").rstrip(".")),
        ]
        for row in ranks.itertuples()
    ]
    header = ["method", "mean rank", "mean", "wins/ties/losses", "fit seconds"]
    yield for_a_paper("ranks", Table(header, rows))
    if len(comparison.scores) == 1:
        return

    yield Heading(3, "Pairs")
    yield (
        "Wilcoxon's signed-rank test over the data sets, with Holm's correction over all pairs; "
        "bold is significant. The effect sizes are the mean difference and the rank-biserial "
        "correlation r, which runs from -1 to 1."
    )
    if len(pairs) > _MOST_PAIRS:
        yield f"These are the leader's pairs. All {len(pairs)} are in tables/{metric}-pairs.csv."
        pairs = pairs[pairs["first"] == comparison.ranks.index[0]]
    yield for_a_paper("pairs", _pair_table(pairs))


def _by_data(table: pd.DataFrame, metric: str) -> pd.DataFrame:
    means = _summary.means(table, metric)
    finite = means.replace(-np.inf, np.nan)
    columns = {
        "mean": finite,
        "deviation": _summary.by_data_and_method(table, table[metric], "std").where(finite.notna()),
        "best": finite.ge(finite.max(axis="columns") - 1e-12, axis="index"),
        "splits": _summary.by_data_and_method(table, table["split"], "size"),
        "failed": _summary.by_data_and_method(table, table["status"] == "failed", "sum"),
    }
    index = pd.MultiIndex.from_product([means.index, means.columns], names=["data", "method"])
    long = {name: wide.to_numpy().ravel() for name, wide in columns.items()}
    return pd.DataFrame(long, index=index).reset_index()


def _entry(row: Any) -> str:
    if row.failed:
        return f"failed {row.failed} of {row.splits}"
    text = _number(row.mean, ".3f") + ("" if np.isnan(row.deviation) else f" ± {row.deviation:.3f}")
    return Bold(text) if row.best else text


def _ranks(table: pd.DataFrame, comparison: Comparison) -> pd.DataFrame:
    scores, overall = comparison.scores, _summary.overall(table, comparison)
    # On each data set, a method's lowest and highest place tell how many it beats and ties with.
    below = scores.rank(axis="columns", method="min") - 1
    above = scores.rank(axis="columns", method="min", ascending=False) - 1
    columns = {
        "mean_rank": comparison.ranks,
        "mean": overall["score"],
        "wins": below.sum().astype(int),
        "ties": (scores.shape[1] - 1 - below - above).sum().astype(int),
        "losses": above.sum().astype(int),
        "fit_seconds": overall["seconds"],
    }
    return pd.DataFrame(columns, index=comparison.ranks.index).rename_axis("method").reset_index()


def _pair_table(pairs: pd.DataFrame) -> Table:
    rows = [
        [
            *(pair.first, pair.second, _record(pair), _number(pair.mean_difference, "+.3f")),
            *(f"{pair.rank_biserial:+.2f}", format_p(pair.p)),
            (Bold if pair.significant else str)(format_p(pair.p_holm)),
        ]
        for pair in pairs.itertuples()
    ]
    header = ["method", "against", "wins/ties/losses", "difference", "r", "p", "Holm's p"]
    return Table(header, rows, text_columns=2)


def _rendered(drawing: tuple[str, str, Any]) -> dict[str, bytes]:
    from . import _figures  # Only a process that draws loads Matplotlib.

    kind, metric, content = drawing
    draw = {
        "critical-difference": partial(_figures.critical_difference, content),
        "heat-map": partial(_figures.heat_map, content, metric),
        "time": partial(_figures.quality_against_time, content, metric),
    }
    return _figures.rendered(draw[kind])


def _appendix(table: pd.DataFrame, plan: dict[str, Any]) -> Iterator[Block]:
    yield Heading(2, "Data sets")
    rows = []
    for name, about in plan["data"].items():
        sizes = about["classes"].values()
        counts = about["rows"], about["columns"], len(sizes)
        ratio = f"{max(sizes) / min(sizes):.1f}"
        positive = about["positive"] if len(sizes) == 2 else "each in turn"
        rows.append([name, positive, *map(str, counts), ratio, str(about["splits"])])
    header = ["data set", "positive class", "rows", "columns", "classes", "ratio", "splits"]
    yield Table(header, rows, text_columns=2)
    yield Heading(2, "Methods")
    yield Items([f"{name}: {settings}" for name, settings in plan["methods"].items()])
    if len(warned := table[table["warnings"] != ""]):
        yield Heading(2, "Warnings")
        yield Items(
            [
                f"{method}, in {len(texts)} cell(s), first: {_cut(texts.iloc[0])}"
                for method, texts in warned.groupby("method", sort=False)["warnings"]
            ]
        )
    if versions := [each for each in table["versions"].str.split(", ").explode().unique() if each]:
        yield Heading(2, "Versions")
        mixed = len({entry.split()[0] for entry in versions}) < len(versions)
        yield f"{', '.join(versions)}." + mixed * " Not all cells ran under the same versions."


def _number(value: float, form: str, otherwise: str = "n/a") -> str:
    return format(value, form) if np.isfinite(value) else otherwise


def _record(row: Any) -> str:
    return f"{row.wins}/{row.ties}/{row.losses}"


def _cut(message: str) -> str:
    return message[:_MOST_MESSAGE_CHARACTERS] + "..." * (len(message) > _MOST_MESSAGE_CHARACTERS)
