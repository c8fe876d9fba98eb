"""Time two workers against a serial run.

    python -m problems.benchmarks.parallel.speed

Needs two idle cores. Prints Markdown tables, and exits with 1 if two workers are less than 1.8
times as fast as one process on either heavy job, or if any history differs from the serial one.
A shared machine's speed drifts, so serial and parallel runs take turns, and medians count.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from statistics import median
from typing import Any

import numpy as np
from deap.base import Toolbox
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from deap_imbalance import evolve, toolboxes
from deap_imbalance.parallel import LocalPool, ScoopPool, batch_map, scoop_map

TARGET = 1.8
POPULATION = 40
POOLS = {"`--jobs 2`": LocalPool, "`--scoop 2`": ScoopPool}
RARE_SHARE = 772 / 80_772  # As in the heartbeat problem.
# Stock SCOOP listens on every interface, so it runs only where it can have a network of its own.
PRIVATE_NETWORK = ["unshare", "--net", "--map-root-user"]
PRIVATE_NETWORK += ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


@dataclass(frozen=True)
class Job:
    rows: int
    generations: int
    forest: bool = False

    def __str__(self) -> str:
        return f"{'Random forests' if self.forest else 'SVMs'}, {self.rows:,} rows"

    def toolbox(self, seed: int = 0) -> Toolbox:
        common = 1 - max(RARE_SHARE, 20 / self.rows)
        X, y = make_classification(
            self.rows, 30, n_informative=10, weights=[common], flip_y=0, random_state=seed
        )
        learner = RandomForestClassifier(30) if self.forest else None
        return toolboxes.balanced_samples(X, y, learner=learner)

    def run(self, map: Callable[..., Any], seed: int = 0) -> tuple[float, list]:
        """Return the seconds and the history. Sending the table to the workers is timed too."""
        toolbox = self.toolbox(seed)  # A new table in each round, which no worker holds yet.
        toolbox.register("map", map)
        start = time.perf_counter()
        history = evolve(toolbox, POPULATION, self.generations, random_state=0).history
        return time.perf_counter() - start, [each.values.tolist() for each in history]


def seconds(function: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def warm_up(map: Callable[..., Any]) -> None:
    """Have every worker import the libraries and load the compiled code."""
    for forest in False, True:
        toolbox = Job(500, 0, forest).toolbox()
        list(map(toolbox.evaluate, toolbox.population(4)))


def task_cost(pool: LocalPool | ScoopPool, reply_bytes: int) -> float:
    """Return the seconds of one round trip to an idle worker."""
    return median(seconds(pool, bytes, [reply_bytes]) for _ in range(200))


def break_even(start_up: float, gain: float, serial: dict[Job, float]) -> str:
    """Say how long a serial run, and how large a default one, repays a cold pool's start-up."""
    if gain <= 1:
        return "never"
    needed = start_up / (1 - 1 / gain)
    default_runs = [elapsed * 21 / (job.generations + 1) for job, elapsed in serial.items()]
    if needed > default_runs[-1]:
        return f"{needed:.0f} s"
    rows = np.interp(np.log(needed), np.log(default_runs), np.log([job.rows for job in serial]))
    return f"{needed:.0f} s, or about {round(np.exp(rows), -3):,.0f} rows"


def race(job: Job, maps: dict[str, Callable[..., Any]], rounds: int) -> tuple[float, dict]:
    """Return the median serial seconds, and each map's speed as a multiple of it in each round."""
    serial, speeds = [], {name: [] for name in maps}
    for seed in range(rounds):
        elapsed, expected = job.run(batch_map, seed)
        serial.append(elapsed)
        for name, map in maps.items():
            taken, history = job.run(map, seed)
            if history != expected:
                sys.exit(f"{job}: the history under {name} differs from the serial one")
            speeds[name].append(elapsed / taken)
    return median(serial), speeds


def under_stock_scoop(job: Job) -> dict[str, list[float]]:
    launcher = [sys.executable, "-m", "scoop", "-q", "-n", "2"]
    options = ["--rows", str(job.rows), "--generations", str(job.generations), "--under-scoop"]
    try:
        subprocess.run([*PRIVATE_NETWORK, "true"], check=True)
    except (OSError, subprocess.CalledProcessError):
        print("No network namespace here, so `python -m scoop` is left out.", file=sys.stderr)
        return {}
    output = subprocess.check_output([*PRIVATE_NETWORK, *launcher, __file__, *options])
    return json.loads(output)


def report_from_stock_scoop(job: Job) -> None:
    from scoop import futures

    warm_up(batch_map)
    warm_up(scoop_map)
    print(json.dumps(race(job, {"`scoop_map`": scoop_map, "`futures.map`": futures.map}, 1)[1]))


def spread(speeds: list[float]) -> str:
    return f"{median(speeds):.2f}" + f" ({min(speeds):.1f}-{max(speeds):.1f})" * (len(speeds) > 1)


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    print(f"{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
    print()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=80_772, help="of the largest table")
    parser.add_argument("--generations", type=int, default=10)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--quick", action="store_true", help="only the largest table of SVMs")
    parser.add_argument("--under-scoop", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    svms = Job(args.rows, args.generations)
    if args.under_scoop:
        report_from_stock_scoop(svms)
        return 0
    forests = Job(args.rows // 8, args.generations // 2, forest=True)
    jobs = [*(Job(args.rows // part, args.generations) for part in (40, 8, 3)), svms, forests]
    jobs = [svms] if args.quick else jobs

    threadpool_limits(1)
    warm_up(batch_map)
    pools, start_ups, costs, serial, speeds = {}, {}, {}, {}, {}
    with ExitStack() as stack:
        for name, kind in POOLS.items():
            start = time.perf_counter()
            pool = pools[name] = stack.enter_context(kind(2))
            start_ups[name] = time.perf_counter() - start, seconds(warm_up, pool)
            costs[name] = task_cost(pool, 0), task_cost(pool, args.rows)
        for job in jobs:
            serial[job], speeds[job] = race(job, pools, args.rounds)
    speeds[svms] |= {} if args.quick else under_stock_scoop(svms)

    overheads, by_size = [], {job: serial[job] for job in jobs if not job.forest}
    for name, (opening, loading) in start_ups.items():
        pays = break_even(opening + loading, median(speeds[svms][name]), by_size)
        trips = [f"{1e3 * cost:.2f} ms" for cost in costs[name]]
        overheads.append([name, f"{opening:.2f} s", f"{loading:.1f} s", *trips, pays])

    print_table(
        "Speed of two warm workers as a multiple of serial, median (range):",
        ["Job", "Serial", *speeds[svms]],
        [
            [str(job), f"{serial[job]:.2f} s"]
            + [spread(speeds[job][name]) if name in speeds[job] else "" for name in speeds[svms]]
            for job in jobs
        ],
    )
    header = ["Pool", "Opening", "Loading libraries", "Empty task", f"Task of {args.rows:,} bytes"]
    print_table("Overheads:", [*header, "A cold pool pays from"], overheads)
    slowest = min(median(speeds[job][name]) for name in POOLS for job in jobs[-2:])
    print(f"Least speed-up of a pool on the heavy jobs: {slowest:.2f} (target {TARGET}).")
    return 0 if slowest >= TARGET else 1


if __name__ == "__main__":
    status = main()
    if status:  # SCOOP's launcher takes any sys.exit for an error.
        sys.exit(status)
