"""Small multi-objective integer models, and their fronts by enumeration. Nothing here uses the package."""

import itertools

import numpy as np
import pyomo.environ as pyo


def integer_model(costs, senses, weights, capacities, bounds=(0, 1)):
    """A sense is 1 to minimise and -1 to maximise."""
    m = pyo.ConcreteModel()
    m.x = pyo.Var(range(len(costs[0])), domain=pyo.Integers, bounds=bounds)
    m.rows, m.obj_list = pyo.ConstraintList(), pyo.ObjectiveList()
    for row, capacity in zip(np.array(weights).tolist(), np.array(capacities).tolist(), strict=True):
        m.rows.add(sum(a * m.x[j] for j, a in enumerate(row)) <= capacity)
    for row, sense in zip(np.array(costs).tolist(), senses, strict=True):
        m.obj_list.add(sum(a * m.x[j] for j, a in enumerate(row)), sense=int(sense))
    return m


def enumerated(costs, senses, weights, capacities, bounds=(0, 1)):
    every = np.array(list(itertools.product(range(bounds[0], bounds[1] + 1), repeat=len(costs[0]))))
    left = np.unique(
        every[(every @ np.transpose(weights) <= capacities).all(axis=1)] @ np.transpose(costs) * senses, axis=0
    )
    front = set()
    while len(left):
        front.add(tuple((left[0] * senses).tolist()))
        left = left[~(left >= left[0]).all(axis=1)]
    return front


def random_knapsack(seed, objectives=2, items=8):
    """The arguments of both functions above."""
    rng = np.random.default_rng(seed)
    weights = rng.integers(1, 20, (1, items))
    return rng.integers(1, 30, (objectives, items)), [-1] * objectives, weights, weights.sum(axis=1) // 2


def line(first, second, domain=pyo.Integers, bounds=(0, 4)):
    """Two functions of one variable, both minimised."""
    m = pyo.ConcreteModel()
    m.x = pyo.Var(domain=domain, bounds=bounds)
    m.f, m.g = pyo.Objective(expr=first(m.x)), pyo.Objective(expr=second(m.x))
    return m


def vectors(front):
    return {tuple(point.objectives) for point in front.points}
