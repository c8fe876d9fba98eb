"""MOGASamp as a careful user would write it with stock DEAP and scikit-learn's SVC.

It shares no code with the package, so that it can check both its speed and its accuracy. It
fits each sample once, drops duplicates first, uses DEAP's faster sorting and computes PFC as a
matrix product.
"""

import random

import numpy as np
import pandas as pd
from deap import algorithms, base, creator, tools
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

creator.create("TextbookFitness", base.Fitness, weights=(1.0, 1.0))
creator.create("TextbookSample", list, fitness=creator.TextbookFitness)


class TextbookMOGASamp:
    def __init__(self, random_state):
        self.random_state = random_state

    def fit(self, X, y):
        random.seed(self.random_state)
        self.rare, self.common = y.value_counts().index[::-1]
        self.scaler = StandardScaler()
        X = self.scaler.fit_transform(pd.get_dummies(X, dtype=float))
        y = (y == self.rare).to_numpy()
        halves = np.flatnonzero(y).tolist(), np.flatnonzero(~y).tolist()
        k = int(0.9 * len(halves[0]))
        fitted = {}  # By sample, so that cloning an individual copies no model.

        def evaluate(sample):
            svm = SVC(gamma="auto").fit(X[sample], y[sample])
            wrong = svm.predict(X) != y
            outside = np.ones(len(y), dtype=bool)
            outside[sample] = False
            auc = 1 - (wrong[outside & y].mean() + wrong[outside & ~y].mean()) / 2
            fitted[frozenset(sample)] = svm, wrong, auc

        def rescore(pool):
            _, wrong, aucs = zip(*(fitted[frozenset(sample)] for sample in pool), strict=True)
            diversity = 0
            for rows in y, ~y:
                errors = np.array(wrong, dtype=float)[:, rows]
                both = errors.sum(axis=1) + errors.sum(axis=1)[:, None]
                credit = (both - 2 * errors @ errors.T) / np.maximum(both, 1)
                diversity += credit.sum(axis=1) / (len(pool) - 1) / 2
            for sample, values in zip(pool, zip(aucs, diversity, strict=True), strict=True):
                sample.fitness.values = values

        def mate(a, b):
            a[k:], b[k:] = b[k:], a[k:]
            return a, b

        def mutate(sample):
            start, stop = sorted(random.sample(range(2 * k + 1), 2))
            for rows, (low, high) in zip(halves, [(0, k), (k, 2 * k)], strict=True):
                places = range(max(start, low), min(stop, high))
                others = sorted(set(rows) - set(sample))
                random.shuffle(others)
                for place, row in zip(places, others, strict=False):
                    sample[place] = row
            return (sample,)

        def parents(population):
            fronts = tools.sortLogNondominated(population, len(population))
            rank = {id(sample): n for n, front in enumerate(fronts) for sample in front}
            return [
                min(tools.selRandom(population, 3), key=lambda s: rank[id(s)]) for _ in range(40)
            ]

        toolbox = base.Toolbox()
        toolbox.register("mate", mate)
        toolbox.register("mutate", mutate)
        population = [
            creator.TextbookSample(random.sample(halves[0], k) + random.sample(halves[1], k))
            for _ in range(40)
        ]
        for sample in population:
            evaluate(sample)
        rescore(population)
        self.evaluations = len(population)
        for _ in range(20):
            if max(sample.fitness.values[0] for sample in population) >= 1:
                break
            children = algorithms.varAnd(parents(population), toolbox, cxpb=1.0, mutpb=0.05)
            known = set(map(frozenset, population))
            fresh = {frozenset(child): child for child in children if frozenset(child) not in known}
            for child in fresh.values():
                evaluate(child)
            self.evaluations += len(fresh)
            pool = population + list(fresh.values())
            rescore(pool)
            population = tools.selNSGA2(pool, 40, nd="log")
            rescore(population)
        self.members = [fitted[frozenset(sample)][0] for sample in population]
        return self

    def predict(self, X):
        X = self.scaler.transform(pd.get_dummies(X, dtype=float))
        votes = np.mean([svm.predict(X) for svm in self.members], axis=0)
        return np.where(votes >= 0.5, self.rare, self.common)
