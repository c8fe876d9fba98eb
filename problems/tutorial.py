"""Evolve balanced samples with DEAP's own types, loop and hall of fame, and draw the fronts.

Run it with `python problems/tutorial.py`, or on two workers with
`python -m scoop -n 2 problems/tutorial.py`. The result is the same.
"""

import random

import numpy as np
from deap import algorithms, base, creator, tools
from scoop import futures

from deap_imbalance import data, metrics, plotting, toolboxes
from deap_imbalance.tools import Recorder

creator.create("FitnessMax", base.Fitness, weights=(1.0, 1.0))  # Balanced accuracy and PFC.
creator.create("Individual", list, fitness=creator.FitnessMax)


def main() -> None:
    random.seed(0)
    np.random.seed(0)  # Our operators draw from both.
    X, y = data.load("yeast-mit")
    train, test = data.split(y, 0.5, random_state=0)

    toolbox = toolboxes.balanced_samples(X.iloc[train], y.iloc[train], container=creator.Individual)
    toolbox.register("map", futures.map)

    population, hall, recorder = toolbox.population(n=40), tools.ParetoFront(), Recorder(toolbox)
    settings = {"mu": 40, "lambda_": 40, "cxpb": 0.8, "mutpb": 0.2, "ngen": 20}
    algorithms.eaMuPlusLambda(population, toolbox, **settings, stats=recorder, halloffame=hall)

    for sample in hall:
        print("balanced accuracy {:.3f}, PFC {:.3f}".format(*sample.fitness.values))
    vote = toolbox.combine(population)
    report = metrics.report(y.iloc[test], vote.predict(X.iloc[test]))
    print(f"The population's vote on test rows: {report['balanced_accuracy']:.3f}")
    plotting.fronts(recorder.history).savefig("fronts.png")


if __name__ == "__main__":
    main()
