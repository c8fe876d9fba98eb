"""What a study's report says, and the files that it is written to."""

import re
from collections.abc import Callable, Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._replacing import replacing
from ..data import write_csv
from . import _summary
from ._markup import Block, Bold, Heading, Image, Table, latex, latex_table, markdown
from ._statistics import Comparison, format_p

# What follows a metric's name, or a data set's number, in the names of a report's files.
_KINDS = r"-(means|ranks|pairs|critical-difference|heat-map|time)\.(csv|tex|png|pdf)"
_OF_ONE_SET = r"set-\d+-[a-z_-]+\.(csv|tex|png|pdf)"
_FORMATS: dict[str, Any] = {"png": {"dpi": 120}, "pdf": {"metadata": {"CreationDate": None}}}
# Past ten methods the pairs would fill pages, so only the leader's are printed.
_MOST_PAIRS = 45
_MOST_MESSAGE_CHARACTERS = 300

Files = dict[str, pd.DataFrame | bytes]


def write(folder: Path, results: Any, plan: dict[str, Any]) -> None:
    """Write the table of some `Results`, and a report if the plan has metrics."""
    folder.mkdir(parents=True, exist_ok=True)
    write_csv(results.table, folder / "results.csv")
    files = _files(results, plan) if plan["metrics"] else {}
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        if isinstance(content, pd.DataFrame):
            write_csv(content, folder / name)
        else:
            with replacing(folder / name) as path:
                path.write_bytes(content)
    ours = (
        rf"report\.(md|tex|html)|{_OF_ONE_SET}|({'|'.join(map(re.escape, results.table))}){_KINDS}"
    )
    for path in [*folder.glob("report.*"), *folder.glob("tables/*"), *folder.glob("figures/*")]:
        if re.fullmatch(ours, path.name) and path.relative_to(folder).as_posix() not in files:
            path.unlink()  # None may outlive the cells behind it.


def _files(results: Any, plan: dict[str, Any]) -> Files:
    """Return the content of each of the report's files, by its path in the folder."""
    from ..report import study_page

    files: Files = {}
    blocks = [*_opening(results.table, plan), *results._sections(files, plan)]
    blocks += _appendix(results.table, plan)
    for block in blocks:
        if isinstance(block, Table) and block.stem:
            files[f"{block.stem}.tex"] = latex_table(block).encode()
        elif isinstance(block, Image):
            for kind, options in _FORMATS.items():
                block.figure.savefig(image := BytesIO(), format=kind, **options)
                block.figure.set_layout_engine("none")  # It is slow, and once is enough.
                files[f"{block.stem}.{kind}"] = image.getvalue()
    metrics = [metric for metric in plan["metrics"] if results.table[metric].notna().any()]
    findings = [f"{m}: {_finding(results.compare(m, alpha=plan['alpha']))}" for m in metrics]
    files["report.html"] = study_page(findings, blocks, files)
    return files | {"report.md": markdown(blocks).encode(), "report.tex": latex(blocks).encode()}


def _finding(comparison: Comparison) -> str:
    """Say who leads, and whom it beats for sure. The metric's own section has the tests."""
    ranks, pairs, scores = comparison.ranks, comparison.pairs, comparison.scores
    if len(ranks) < 2 or not np.isfinite(scores[ranks.index[0]]).all():
        return comparison.statement
    if len(leaders := ranks.index[np.isclose(ranks, ranks.iloc[0])]) > 1:
        return f"{', '.join(leaders)} share the first place."
    sure = pairs[
        (pairs["first"] == leaders[0]) & pairs["significant"] & (pairs["rank_biserial"] > 0)
    ]
    rest = "; its lead over the rest may be luck" * (len(sure) < len(ranks) - 1)
    return (
        f"{leaders[0]} ranks first, with a mean of {scores[leaders[0]].mean():.3f} on "
        f"{len(scores)} data set{'s' * (len(scores) > 1)}. "
    ) + (
        f"It clearly beats {', '.join(sure['second'])}{rest}."
        if len(sure)
        else "Its lead may be luck."
    )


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
        yield [
            f"{method} on {data}, split {', '.join(map(str, splits))}: {_cut(error)}"
            for (method, data, error), splits in groups
        ]


def over_data_sets(files: Files, results: Any, metric: str, alpha: float) -> Iterator[Block]:
    """Yield one metric's section, and add its CSV tables to the files."""
    yield from _tables(files, results, metric, alpha)
    yield from _figures(results, metric, alpha)


def _tables(files: Files, results: Any, metric: str, alpha: float) -> Iterator[Block]:
    table, stem = results.table, f"tables/{metric}"
    comparison = results.compare(metric, alpha=alpha)
    by_data = _summary.by_data(table, metric, comparison.maximize)
    by_data = by_data.join(results.intervals(metric), on=["data", "method"])
    ranks = _summary.ranks(table, comparison)
    files |= {f"{stem}-means.csv": by_data, f"{stem}-ranks.csv": ranks}
    files[f"{stem}-pairs.csv"] = pairs = comparison.pairs
    yield Heading(2, metric if comparison.maximize else f"{metric} (lower is better)")
    yield comparison.statement
    yield Heading(3, "Mean and standard deviation over the splits")
    yield _wide(by_data, _entry, f"{stem}-means")
    skipped = table[_summary.undefined(table, metric)].groupby("data", sort=False)["split"]
    if len(skipped):
        where = ", ".join(f"{count} of {data}" for data, count in skipped.nunique().items())
        yield f"Left out are splits on which no method has a {metric}: {where}."
    yield Heading(3, "95% intervals of these means")
    yield (
        "They allow for the rows that splits share, by Nadeau and Bengio's correction. A lone "
        "split is bootstrapped, and splits that all score the same give none."
    )
    yield _wide(by_data, _interval)
    doubtful = by_data[(by_data["low"] <= 0.5) | (by_data["mean"] <= 0.5)]
    if metric in ("roc_auc", "balanced_accuracy") and len(doubtful):
        by_method = doubtful.groupby("method", sort=False)["data"]
        cases = "; ".join(f"{method} on {', '.join(data)}" for method, data in by_method)
        yield f"No better than chance, as far as these splits can tell: {cases}."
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
    yield Table(header, rows, stem=f"{stem}-ranks")
    if len(comparison.scores) == 1:
        return

    yield Heading(3, "Pairs")
    yield (
        "Wilcoxon's signed-rank test over the data sets, with Holm's correction over all pairs; "
        "bold is significant. The effect sizes are the mean difference and the rank-biserial "
        "correlation r, which runs from -1 to 1."
    )
    yield from pair_table(comparison, f"{stem}-pairs")


def _wide(by_data: pd.DataFrame, entry: Callable[[Any], str], stem: str = "") -> Table:
    parts = by_data.groupby("data", sort=False)
    rows = [[data, *map(entry, part.itertuples())] for data, part in parts]
    return Table(["data set", *by_data["method"].unique()], rows, stem=stem)


def _interval(row: Any) -> str:
    return "n/a" if np.isnan(row.low) else f"{row.low:.3f} to {row.high:.3f}"


def _entry(row: Any) -> str:
    if row.failed:
        return f"failed {row.failed} of {row.splits}"
    text = _number(row.mean, ".3f") + ("" if np.isnan(row.deviation) else f" ± {row.deviation:.3f}")
    return Bold(text) if row.best else text


def pair_table(comparison: Comparison, stem: str, most: int = _MOST_PAIRS) -> Iterator[Block]:
    """Yield the table of all pairs or, of more than `most`, the leader's."""
    if len(pairs := comparison.pairs) > most:
        yield f"These are the leader's pairs. All {len(pairs)} are in {stem}.csv."
        pairs = pairs[pairs["first"] == comparison.ranks.index[0]]
    rows = [
        [
            *(pair.first, pair.second, _record(pair), _number(pair.mean_difference, "+.3f")),
            *(f"{pair.rank_biserial:+.2f}", format_p(pair.p)),
            (Bold if pair.significant else str)(format_p(pair.p_holm)),
        ]
        for pair in pairs.itertuples()
    ]
    header = ["method", "against", "wins/ties/losses", "difference", "r", "p", "Holm's p"]
    yield Table(header, rows, text_columns=2, stem=stem)


def _figures(results: Any, metric: str, alpha: float) -> Iterator[Block]:
    stem, ax = f"figures/{metric}", results.plot_critical_difference(metric, alpha=alpha)
    caption = "Mean ranks. Methods with a dot on one bar do not differ significantly."
    yield Image(f"{stem}-critical-difference", caption, ax.figure)
    caption = "Means by data set. The darker, the nearer to the best on that data set."
    yield Image(f"{stem}-heat-map", caption, results.plot_heat_map(metric).figure)
    caption = "Quality against time, for methods that never failed. The dashes are their front."
    yield Image(f"{stem}-time", caption, results.plot_quality_against_time(metric).figure)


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
    yield [f"{name}: {settings}" for name, settings in plan["methods"].items()]
    warned = table[table["warnings"] != ""].groupby("method", sort=False)["warnings"]
    said = [text for about in plan["data"].values() for text in about.get("warnings", [])]
    said += [
        f"{name}, in {len(all_)} cell(s), first: {_cut(all_.iloc[0])}" for name, all_ in warned
    ]
    if said:
        yield Heading(2, "Warnings")
        yield said
    if "command" in plan:
        yield Heading(2, "To repeat this study")
        yield f"With seed {plan['seed']}: {plan['command']}"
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
