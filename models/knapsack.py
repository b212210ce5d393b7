"""Which projects to fund: maximise gain and jobs, and minimise emissions, within a budget.

    Σ costᵢ·xᵢ ≤ budget,    xᵢ ∈ {0, 1}

Run: mosvm pareto models/knapsack.py
"""

import pyomo.environ as pyo

BUDGET = 20
PROJECTS = {  # cost, gain, jobs, change in emissions
    "bridge": (9, 14.5, 40, 6),
    "depot": (5, 9.0, 12, 3),
    "forest": (4, 1.5, 8, -5),
    "harbour": (11, 19.0, 25, 9),
    "school": (6, 4.0, 35, 1),
    "solar": (7, 8.5, 10, -7),
    "tram": (8, 7.0, 30, -3),
}
cost, gain, jobs, emissions = ({name: row[k] for name, row in PROJECTS.items()} for k in range(4))

model = pyo.ConcreteModel()
model.PROJECTS = pyo.Set(initialize=list(PROJECTS))
model.fund = pyo.Var(model.PROJECTS, domain=pyo.Binary)
model.within_budget = pyo.Constraint(expr=pyo.sum_product(cost, model.fund) <= BUDGET)

model.gain = pyo.Objective(expr=pyo.sum_product(gain, model.fund), sense=pyo.maximize)
model.jobs = pyo.Objective(expr=pyo.sum_product(jobs, model.fund), sense=pyo.maximize)
model.emissions = pyo.Objective(expr=pyo.sum_product(emissions, model.fund), sense=pyo.minimize)
