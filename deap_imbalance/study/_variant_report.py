"""What the report on a study of variants adds: the verdict, and a section for each data set."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from ._markup import Block, Heading, Image
from ._report import Files, over_data_sets, pair_table
from ._statistics import Comparison, rows_needed

# Each data set has its own tables of pairs, so past five variants only the leader's are printed.
_MOST_PAIRS = 10
_FATES = {
    "absent": "That gain is absent on held-out rows",
    "unclear": "On held-out rows that gain cannot be told from chance",
    "holds": "That gain holds on held-out rows",
}


def verdict(validation: Comparison, held_out: Comparison) -> str:
    """Say what becomes, on held-out rows, of each clear gain over one data set's seeds."""
    seen, unseen = (
        each.scores.mean().replace(-np.inf, np.nan).dropna() for each in (validation, held_out)
    )
    if unseen.empty:
        return "Nothing was scored on held-out rows, so any gain on validation rows is unchecked."
    if len(unseen) == 1:
        return (
            f"Only {unseen.index[0]} has scores on held-out rows, so there is nothing to compare."
        )
    confirmed, winners = _gains(held_out), defaultdict(list)
    for winner, loser in _gains(validation):
        if winner in unseen and loser in unseen:
            fate = "holds" if (winner, loser) in confirmed else "unclear"
            winners[loser, fate if unseen[winner] > unseen[loser] else "absent"].append(winner)
    sentences = [
        f"The highest mean hypervolume is {seen.idxmax()}'s on validation rows ({seen.max():.3f}) "
        f"and {unseen.idxmax()}'s on held-out rows ({unseen.max():.3f})."
    ]
    # The last in rank first: that is usually the control.
    for loser in reversed(validation.ranks.index):
        for fate, words in _FATES.items():
            if names := winners[loser, fate]:
                before, after = (
                    f"{_span(means[names])} against {means[loser]:.3f}" for means in (seen, unseen)
                )
                gain = f"On validation rows {', '.join(names)} beat {loser} ({before})."
                sentences.append(f"{gain} {words} ({after}).")
    if len(sentences) == 1:
        sentences.append("No variant has a clear gain on validation rows.")
    if _has_too_few_seeds(validation):
        sentences.append(f"No test can confirm a gain on only {len(validation.scores)} seed(s).")
    return " ".join(sentences)


def _has_too_few_seeds(comparison: Comparison) -> bool:
    return len(comparison.scores) < rows_needed(len(comparison.pairs), comparison.alpha)


def _gains(comparison: Comparison) -> list[tuple[str, str]]:
    """Return each (winner, loser) that is significant, or so on all seeds if they are too few."""
    pairs, seeds = comparison.pairs, len(comparison.scores)
    swept = (pairs[["wins", "losses"]] == seeds).any(axis="columns") & (
        seeds > 1 and _has_too_few_seeds(comparison)
    )
    return [
        (pair.first, pair.second) if pair.rank_biserial > 0 else (pair.second, pair.first)
        for pair in pairs[pairs["significant"] | swept].itertuples()
    ]


def _span(means: Any) -> str:
    return " to ".join(dict.fromkeys(f"{mean:.3f}" for mean in (means.min(), means.max())))


def sections(files: Files, results: Any, plan: dict[str, Any]) -> Iterator[Block]:
    """Yield the body of the report on some `VariantResults`."""
    loop, alpha, table = plan["evolution"], plan["alpha"], results.table
    mu, cxpb, mutpb = (
        "(its toolbox's own)" if loop[name] is None else f"{loop[name]:g}"
        for name in ("mu", "cxpb", "mutpb")
    )
    yield (
        f"Each run has a population of {mu} and {loop['max_evaluations']:,} evaluations, "
        f"with cxpb {cxpb} and mutpb {mutpb}. Each seed holds out its own "
        f"{loop['test_share']:.0%} of the rows, the same for all variants. A run's hypervolume is "
        "that of its last front: on the validation rows that selected it, and on the held-out rows."
    )
    short = table[table["evaluations"] < loop["max_evaluations"]].groupby("method", sort=False)
    for name, spent in short["evaluations"]:
        yield (
            f"{name} bred nothing new before its budget was spent in {len(spent)} run(s), "
            f"after as few as {spent.min():,.0f} evaluations."
        )
    yield Heading(2, "Do the gains hold on held-out rows?")
    yield (
        "A gain is clear if Wilcoxon's test over the seeds, with Holm's correction, finds it; or, "
        "with too few seeds for that, if every seed shows it. The seeds of a data set share rows, "
        "so their tests are optimistic and speak of that data set alone."
    )
    yield results.verdict(alpha=alpha)
    metrics = [metric for metric in plan["metrics"] if table[metric].notna().any()]
    for metric in metrics:
        yield from over_data_sets(files, results, metric, alpha)
    for number, data in enumerate(plan["data"], 1):
        if data not in results.references:
            continue
        yield Heading(2, f"Over the seeds of {data}")
        yield f"The reference point is ({', '.join(f'{x:g}' for x in results.references[data])})."
        for metric in metrics:
            comparison = results.compare(metric, alpha=alpha, data=data)
            stem = f"tables/set-{number}-{metric}-pairs"
            yield Heading(3, metric)
            yield comparison.statement
            if len(comparison.pairs) and len(comparison.scores) > 1:
                files[f"{stem}.csv"] = comparison.pairs
                yield from pair_table(comparison, stem, _MOST_PAIRS)
        yield from _figures(results, data, f"figures/set-{number}")


def _figures(results: Any, data: str, stem: str) -> Iterator[Block]:
    from .. import plotting

    runs = results.histories(data)
    caption = "Hypervolume against evaluations: the median, and the middle half of the seeds."
    figure = plotting.hypervolume(runs, reference=results.references[data])
    yield Image(f"{stem}-hypervolume", caption, figure)
    ranked = [name for name in results.compare(data=data).ranks.index if name in runs] or [*runs]
    best, last, run = ranked[0], ranked[-1], runs[ranked[0]][0]
    if len(run.objectives) == 2:
        caption = "Median attainment surfaces: what the last front reaches in half of the seeds."
        yield Image(f"{stem}-attainment", caption, plotting.attainment(runs))
        if best != last:
            caption = f"Where {best}, first on validation rows, and {last}, last, differ."
            figure = plotting.attainment_difference({name: runs[name] for name in (best, last)})
            yield Image(f"{stem}-attainment-difference", caption, figure)
    caption = f"The last front of {best}'s first run."
    if len(run.objectives) > 2:
        yield Image(f"{stem}-parallel-coordinates", caption, plotting.parallel_coordinates(run))
    elif run[-1].held_out is not None:
        yield Image(f"{stem}-held-out-front", caption, plotting.held_out_front(run))
