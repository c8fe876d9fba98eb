import json

import pytest

from deap_imbalance.runs import read_history

QUICK = "--no-plots --quiet --json"
SMALL = "evolve data.csv --population 4 --variant random_search --no-plots"


@pytest.mark.slow
def test_a_budget_ends_a_run_and_can_be_raised(command, table, refused):
    whole = json.loads(command(f"{SMALL} --out whole --evaluations 90 {QUICK}").out)
    assert (whole["evaluations"], whole["generation"], whole["variant"]) == (
        90,
        22,
        "random_search",
    )
    said = command(f"{SMALL} --out run --evaluations 10")
    assert "evaluation 10/10" in said.err and "Generation 2: 10 evaluations" in said.out
    assert "already spent 10" in refused("resume run --evaluations 9")
    assert json.loads(command(f"resume run --evaluations 90 {QUICK}").out) == whole
    tested = read_history("run").hypervolume(held_out=True)
    assert tested[-1] == whole["hypervolume"]["test"] != whole["hypervolume"]["validation"]


def test_generations_count_beside_a_budget_even_at_their_default(command, table):
    said = command(f"{SMALL} --evaluations 90 --generations 20")
    assert "Generation 20 of 20: 84 evaluations" in said.out


def test_an_unknown_variant_is_refused(table, refused):
    assert "unknown variant" in refused("evolve data.csv --variant nsga")
