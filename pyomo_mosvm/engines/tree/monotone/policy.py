"""Which fit the walk needs next, and where it branches. Nothing here solves anything.

Let f(S) be the least error on the features S. It never rises as S grows, so f(V) bounds every support of a node (F, V).
A solve of V also ranks its features by importance, and the nodes below it branch in that order until V is solved again.

The functions in `FOR_KERNELS` run both as plain Python and compiled.
"""

from typing import Any, NamedTuple

import numpy as np

from pyomo_mosvm.data.dataset import Floats, Indices
from pyomo_mosvm.engines.tree.compiled.memory import aligned, record
from pyomo_mosvm.engines.tree.walk import (
    BY_COST,
    FREE,
    OUT,
    TAPE_BYTES,
    Features,
    Walk,
    bound_chosen,
    branch,
    close,
    closes,
    cutoff_with,
    highest_threshold,
    threshold,
    write,
)
from pyomo_mosvm.proof.format import BOUND_ALLOWED, BOUND_CHOSEN

FINISHED, PAUSING, NEEDS_ALLOWED, NEEDS_CHOSEN = 0, 1, 2, 3
NODE_FIELDS = (
    "skipped",  # how many features were left out since V was last solved
    "level",  # how often V was solved on the path
    "ranking",  # the serial number of the last of those solves
    "ranked",  # how much of its ranking is used up
    "listed",  # how much of the fixed order is
)


class Rankings(NamedTuple):
    """Those of the most recent levels. Level l is stored in row l modulo the number of rows."""

    at: Any
    serials: Indices
    """By row: the serial number of the solve that it holds."""
    features: Indices
    """By row: the features of V by falling importance, and then −1."""
    importance: Floats


def make_rankings(levels: int, longest: int) -> Rankings:
    at = record(None, serial=int, allowed_work=float, chosen_work=float)  # running means of what each kind of fit costs
    at.allowed_work = at.chosen_work = 1.0
    return Rankings(at, np.full(levels, -1), aligned(levels, longest + 1, dtype=np.int64), aligned(levels, longest + 1))


def add_columns(features: Features, feature: int, columns: Indices, count: int) -> int:
    for member in range(features.starts[feature], features.starts[feature + 1]):
        columns[count] = features.columns[member]
        count += 1
    return count


def list_columns(w: Walk, features: Features, need: int, columns: Indices) -> int:
    """Write the intercept's column, and those of V or of F. Returns their number."""
    columns[0], count = 0, 1
    for place in range(len(w.status) if need == NEEDS_ALLOWED else w.at.count):
        feature = place if need == NEEDS_ALLOWED else w.chosen[place]
        if w.status[feature] != OUT:
            count = add_columns(features, feature, columns, count)
    return count


def next_row(w: Walk, r: Rankings) -> int:
    """The row for a solve of the current node's V."""
    return (w.path[w.at.depth].level + 1) % len(r.serials)  # type: ignore[no-any-return]


def rank(w: Walk, r: Rankings, feature: int, importance: float, count: int) -> int:
    """Add to a feature's importance in the ranking that is being made, of `count` features. Returns the new count."""
    row, place = next_row(w, r), 0
    importance *= w.emphasis[feature]
    while place < count and r.features[row, place] != feature:
        place += 1
    if place < count:
        importance += r.importance[row, place]
    elif count == r.features.shape[1] - 1:
        return count
    else:
        count += 1
    while place > 0 and r.importance[row, place - 1] < importance:
        r.features[row, place], r.importance[row, place] = r.features[row, place - 1], r.importance[row, place - 1]
        place -= 1
    r.features[row, place], r.importance[row, place] = feature, importance
    return count


def needs_proof(w: Walk, need: int, bound: float) -> bool:
    is_first = need == NEEDS_CHOSEN or not w.path[w.at.depth].is_solved
    return len(w.tape) > 0 and bound > w.bounds[w.at.depth, 0] and is_first


def accept(w: Walk, r: Rankings, need: int, bound: float, ranked: int) -> bool:
    """Take the bound that was asked for. True if the certificate needs its proof, which the caller then appends."""
    node, is_news = w.path[w.at.depth], needs_proof(w, need, bound)
    if need == NEEDS_CHOSEN:
        bound_chosen(w, bound)
    else:
        if not node.is_solved:
            w.bounds[w.at.depth, 0] = max(w.bounds[w.at.depth, 0], bound)
        r.at.serial += 1
        node.level, node.ranking, node.is_solved, node.ranked, node.skipped = node.level + 1, r.at.serial, 1, 0, 0
        r.serials[node.level % len(r.serials)] = r.at.serial
        r.features[node.level % len(r.serials), ranked] = -1
    if is_news:
        write(w, BOUND_CHOSEN if need == NEEDS_CHOSEN else BOUND_ALLOWED, 1)
    return is_news


def _is_worth_solving(w: Walk, r: Rankings) -> bool:
    """Whether to solve V before branching.

    When only supports of one more feature are open, each can simply be tried. V is then solved only as often as lets
    it take half of the work, which on wide data is rarely.
    """
    node = w.path[w.at.depth]
    if highest_threshold(w, w.at.count + 2) > w.bounds[w.at.depth, 0]:
        return not node.is_solved or r.serials[node.level % len(r.serials)] != node.ranking
    return not node.is_solved and min(node.skipped, w.at.free) >= r.at.allowed_work / r.at.chosen_work


def _most_important(w: Walk, r: Rankings, features: Features) -> int:
    """Of the free features."""
    node = w.path[w.at.depth]
    row = node.level % len(r.serials)
    while r.serials[row] == node.ranking and r.features[row, node.ranked] >= 0:
        node.ranked += 1
        if w.status[r.features[row, node.ranked - 1]] == FREE:
            return r.features[row, node.ranked - 1]
    while w.status[features.order[node.listed]] != FREE:
        node.listed += 1
    return features.order[node.listed]


def _too_costly(w: Walk) -> int:
    """The free feature of the highest cost, if the bound already closes all supports that take it; or else −1."""
    place = len(w.status) - 1
    while w.status[w.stairs.cheapest_first[place]] != FREE:
        place -= 1
    feature = w.stairs.cheapest_first[place]
    return feature if closes(w.bounds[w.at.depth, 0], cutoff_with(w, feature, w.at.count + 1)) else -1


def advance(w: Walk, r: Rankings, features: Features) -> int:
    """Walk on until a fit is needed, the tape is full or the task is finished. The tree starts at size 0."""
    while w.at.written < TAPE_BYTES:
        bound = w.bounds[w.at.depth, 0]
        if w.at.chosen_bound < 0 and highest_threshold(w, w.at.count + 1) > bound:
            feature = _too_costly(w) if w.at.goal == BY_COST else -1
            if feature < 0 and _is_worth_solving(w, r):
                return NEEDS_ALLOWED
            branch(w, _most_important(w, r, features) if feature < 0 else feature)
            w.path[w.at.depth].skipped += 1
        elif w.at.chosen_bound < 0 and threshold(w, w.at.count) > bound:
            return NEEDS_CHOSEN
        elif close(w):
            w.path[w.at.depth].is_solved = w.path[w.at.depth - 1].is_solved  # taking a feature leaves V as it was
        else:
            return FINISHED
    return PAUSING


FOR_KERNELS = (
    *(add_columns, list_columns, next_row, rank, needs_proof, accept),
    *(_is_worth_solving, _most_important, _too_costly, advance),
)
