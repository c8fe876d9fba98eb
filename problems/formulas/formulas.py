"""A plug-in: formulas by genetic programming, on a front of ROC AUC against size."""

import random
from functools import partial
from operator import attrgetter

import numpy as np
from deap import base, creator, gp, tools
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from deap_imbalance import data, learners, register, variants

creator.create("FormulaFitness", base.Fitness, weights=(1.0, -1.0))
creator.create("Formula", gp.PrimitiveTree, fitness=creator.FormulaFitness)


def scores(formula, pset, Z):
    """Return a column with the formula's value for each encoded row."""
    return np.resize(gp.compile(formula, pset)(*Z.T), (len(Z), 1))


def evaluate(formula, pset, rows):
    is_positive = rows.y == rows.schema.positive
    return roc_auc_score(is_positive, scores(formula, pset, rows.X)), len(formula)


class Model:
    """The best of some formulas, with a logistic curve from its value to the classes."""

    def __init__(self, population, pset, rows):
        self.formula, self.pset = max(population, key=attrgetter("fitness")), pset
        self.names = rows.schema.encoder.get_feature_names_out()
        self.curve = LogisticRegression(class_weight="balanced")
        self.curve.fit(scores(self.formula, pset, rows.X), rows.y)

    def predict_proba(self, Z):
        return self.curve.predict_proba(scores(self.formula, self.pset, Z))

    def to_text(self):
        used = [n for n in range(len(self.names)) if self.pset.mapping[f"x{n}"] in self.formula]
        return "\n".join([str(self.formula), *(f"x{n}: {self.names[n]}, scaled" for n in used)])


@register.method("formulas", summary="a short formula of the columns")
def formulas(X, y, max_height=4, positive=None, groups=None):
    rows = data.prepare(X, y, positive=positive, groups=groups).without_copies()
    pset = gp.PrimitiveSet("formula", rows.X.shape[1], prefix="x")
    for function in np.add, np.subtract, np.multiply, np.maximum, np.minimum:
        pset.addPrimitive(function, 2)
    pset.addEphemeralConstant("constant", partial(random.randint, -3, 3))

    toolbox = base.Toolbox()
    toolbox.pset, toolbox.objective_names = pset, ("roc_auc", "size")
    toolbox.objective_rows = {"roc_auc": "training rows", "size": None}
    toolbox.loop_defaults = {"mu": 60, "ngen": 30, "cxpb": 0.7, "mutpb": 0.4}
    toolbox.register("nodes", gp.genHalfAndHalf, pset=pset, min_=0, max_=2)
    toolbox.register("individual", tools.initIterate, creator.Formula, toolbox.nodes)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutUniform, expr=toolbox.nodes, pset=pset)
    for alias in "mate", "mutate":
        toolbox.decorate(alias, gp.staticLimit(attrgetter("height"), max_height))
    toolbox.register("key", str)
    toolbox.register("evaluate", evaluate, pset=pset, rows=rows)
    toolbox.register("combine", lambda p: learners.FittedModel(rows.schema, Model(p, pset, rows)))
    return variants.nsga2(toolbox)
