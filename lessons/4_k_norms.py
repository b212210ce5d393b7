# ---
# jupyter:
#   jupytext:
#     text_representation: {extension: .py, format_name: percent}
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # k-norms and their exact MILPs
#
# The *k-norm* $\lVert w \rVert_{[k]}$ is the sum of the $k$ largest $|w_j|$. It equals $\lVert w \rVert_1$ exactly when
# $w$ has at most $k$ nonzeros. Two measures of sparsity build on this: SVM₀ and BM-SVM, as stated by B. Pirouz and
# B. Pirouz, *Mathematics* 11(17):3721, 2023. Both look like work for a global nonlinear solver. We turn both into
# MILPs that are exact for a large enough $M$. The data are every third row and four columns of the UCI Wine data.

# %%
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pyomo.environ as pyo
from pyomo.contrib.solver.common.factory import SolverFactory
from sklearn.datasets import load_wine

from pyomo_mosvm import compute_front

wines, cultivar = load_wine(return_X_y=True, as_frame=True)
X = wines.iloc[::3, :4]
X = (X - X.mean()) / X.std(ddof=0)
y = 2 * (cultivar[::3] == 1) - 1
N, SIGMA = X.shape[1], 1
BIG_M = 20  # a guess, so we check against the library, which derives its bounds


def k_norms(w):  # for k = 0, 1, ..., N
    return np.cumsum([0, *sorted(np.abs(w), reverse=True)])


def hinge_lp():
    m = pyo.ConcreteModel("Hinge loss")
    m.ROWS = pyo.Set(initialize=X.index)
    m.FEATURES = pyo.Set(initialize=X.columns)
    m.plus = pyo.Var(m.FEATURES, bounds=(0, BIG_M))
    m.minus = pyo.Var(m.FEATURES, bounds=(0, BIG_M))
    m.w = pyo.Expression(m.FEATURES, rule=lambda m, j: m.plus[j] - m.minus[j])
    m.size = pyo.Expression(m.FEATURES, rule=lambda m, j: m.plus[j] + m.minus[j])  # at least |w|
    m.b = pyo.Var()
    m.xi = pyo.Var(m.ROWS, domain=pyo.NonNegativeReals)
    m.error = pyo.Objective(expr=sum(m.xi[i] for i in m.ROWS))

    @m.Constraint(m.ROWS)
    def loss_covers_shortfall(m, i):
        return m.xi[i] >= 1 - y[i] * (sum(X.at[i, j] * m.w[j] for j in m.FEATURES) + m.b)

    return m


def solve(m, measure):
    """The least error, and the complexity of its weights by the definition, not by the model."""
    SolverFactory("highs").solve(m, rel_gap=0, abs_gap=0)
    return pd.Series({"error": m.error(), "complexity": measure([m.w[j]() for j in m.FEATURES])})


def compare(milp, measure, limits, **options):
    table = pd.DataFrame({limit: solve(milp(limit), measure) for limit in limits}).T.rename_axis("limit")
    table["library"] = [bound.upper for bound in compute_front(X, y, epsilon=limits, **options).bounds]
    print(table.round(4))
    return table


# %% [markdown]
# ## SVM₀
#
# Pay 1 for each of $k$ features, and $\sigma$ for each unit of weight outside them. Each feature picks the cheaper:
#
# $$
# \min_k \left\{ k + \sigma (\lVert w \rVert_1 - \lVert w \rVert_{[k]}) \right\} = \sum_j \min(1, \sigma |w_j|).
# $$
#
# A binary $z_j$ makes that choice, and $t_j \ge 0$ pays for a weight whose $z_j$ is 0. The table measures each solution
# by the left side, and the MILP limits the right side.


# %%
def svm0_measure(w):
    return min(k + SIGMA * (k_norms(w)[N] - k_norms(w)[k]) for k in range(N + 1))


def svm0_milp(limit):
    m = hinge_lp()
    m.z = pyo.Var(m.FEATURES, domain=pyo.Binary)
    m.t = pyo.Var(m.FEATURES, domain=pyo.NonNegativeReals)
    m.within_limit = pyo.Constraint(expr=sum(m.z[j] + m.t[j] for j in m.FEATURES) <= limit)

    @m.Constraint(m.FEATURES)
    def weight_is_paid_for(m, j):
        return m.size[j] <= m.t[j] / SIGMA + BIG_M * m.z[j]

    return m


svm0 = compare(svm0_milp, svm0_measure, [0.5, 0.75, 0.99, 1, 1.5, 2, 3], model="svm0", sigma=SIGMA)

# %% [markdown]
# ## BM-SVM
#
# Its measure is $-\sum_{k=1}^n \lVert w \rVert_{[k]} / \lVert w \rVert_1$. That is $-n$ for one feature, and rises as
# the weight spreads. The sum counts the largest weight $n$ times, and each other one once less for every weight ahead
# of it. So it is $n \lVert w \rVert_1$ less the smaller weight of each pair, and a limit $\varepsilon$ reads
#
# $$
# \sum_{i < j} \min(|w_i|, |w_j|) \le (n + \varepsilon) \lVert w \rVert_1.
# $$
#
# A binary for each pair picks the minimum. A binary for each sign makes `size` equal to $|w_j|$.


# %%
def bm_measure(w):
    return -k_norms(w).sum() / k_norms(w)[N]


def bm_milp(limit):
    m = hinge_lp()
    m.PAIRS = pyo.Set(initialize=list(combinations(m.FEATURES, 2)))
    m.positive = pyo.Var(m.FEATURES, domain=pyo.Binary)
    m.pick = pyo.Var(m.PAIRS, domain=pyo.Binary)
    m.smaller = pyo.Var(m.PAIRS, domain=pyo.NonNegativeReals)
    m.plus_needs_sign = pyo.Constraint(m.FEATURES, rule=lambda m, j: m.plus[j] <= BIG_M * m.positive[j])
    m.minus_needs_sign = pyo.Constraint(m.FEATURES, rule=lambda m, j: m.minus[j] <= BIG_M * (1 - m.positive[j]))
    m.within_limit = pyo.Constraint(expr=sum(m.smaller.values()) <= (N + limit) * sum(m.size.values()))

    @m.Constraint(m.PAIRS, [0, 1])
    def smaller_covers_the_picked(m, i, j, side):
        released = m.pick[i, j] if side == 0 else 1 - m.pick[i, j]
        return m.smaller[i, j] >= m.size[(i, j)[side]] - BIG_M * released

    return m


bm = compare(bm_milp, bm_measure, [-4, -3.9, -3.75, -3.5, -3.25], model="bm")

# %% [markdown]
# Both MILPs keep to their limits and agree with the library. We draw no line between the points, since such a front
# can jump. SVM₀ does so at 1, where the first weight becomes free.

# %%
figure, panels = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
for axes, table, name in zip(panels, [svm0, bm], ["SVM₀", "BM-SVM"], strict=True):
    axes.plot(table["library"], "o", markersize=11, fillstyle="none", label="library")
    axes.plot(table["error"], ".", markersize=9, label="our MILP")
    axes.set(title=name, xlabel=f"Limit on the {name} measure", ylabel="Least error")
    axes.legend()
figure.savefig("4_k_norms.png")
print("The picture is saved as 4_k_norms.png in the current folder.")

# %% [markdown]
# ## Exercise 1
#
# SVM₀ needed no binaries for the signs. Does BM-SVM? Drop them at the limit $-3.75$, and measure the result.
#
# ### Solution
#
# It does. Here a larger norm helps, so `plus` and `minus` grow together and fake it. The true measure breaks the limit.

# %%
unsigned = bm_milp(-3.75)
unsigned.plus_needs_sign.deactivate()
unsigned.minus_needs_sign.deactivate()
faked = solve(unsigned, bm_measure)
print(f"Error {faked['error']:.4f}, not {bm.at[-3.75, 'error']:.4f}; but the measure is {faked['complexity']:.4f}.")

# %% [markdown]
# ## Exercise 2
#
# Both measures reward a *large* k-norm, which is not convex. Show that the limit $\lVert w \rVert_{[k]} \le 2$ needs
# only an LP. Solve it for each $k$, and check $k = n$ against the library's `l1` model.
#
# ### Solution
#
# The k-norm is $\max \{ \sum_j u_j |w_j| : \sum_j u_j \le k, \; 0 \le u \le 1 \}$. By LP duality, it is also the least
# $k t + \sum_j r_j$ with $t + r_j \ge |w_j|$ and $t, r \ge 0$. A minimum is within a limit if any of its values is.

# %%
capped = {}
for k in range(1, N + 1):
    m = hinge_lp()
    m.t = pyo.Var(domain=pyo.NonNegativeReals)
    m.r = pyo.Var(m.FEATURES, domain=pyo.NonNegativeReals)
    m.size_is_covered = pyo.Constraint(m.FEATURES, rule=lambda m, j: m.t + m.r[j] >= m.size[j])
    m.within_limit = pyo.Constraint(expr=k * m.t + sum(m.r.values()) <= 2)
    capped[k] = solve(m, lambda w, k=k: k_norms(w)[k])
print(pd.DataFrame(capped).T.rename_axis("k").round(4))
print(f"The library's l1 model gives {compute_front(X, y, model='l1', epsilon=[2]).bounds[0].upper:.4f}.")
