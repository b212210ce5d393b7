"""What a front asks of a certificate's trees: the least error by size, by total cost, or by rank within a size.

Each question is a *column*. A leaf bears on the columns from some *first* one on, and only those heed its bound.
"""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable
from fractions import Fraction
from itertools import accumulate, islice

from pyomo_mosvm.problem.problem import Problem
from pyomo_mosvm.results.front import Front

Table = dict[int, list[Fraction]]
"""By size, a bound for each column."""

Span = tuple[int, int, int]
"""What a leaf bears on: the least size, the largest size and the first column."""

Spans = dict[Span, Fraction]
"""The least bound among the leaves of each span."""


class BySize:
    """There is one column, and every leaf bears on it."""

    columns = 1

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.limits: list[float] = list(problem.sizes)

    def measure(self, support: Collection[int]) -> float:
        return len(support)

    def named(self, limit: float) -> str:
        return f"k = {limit:g}"

    def firsts(
        self, chosen: Collection[int], is_free: Callable[[int], bool], most: int, taken: int | None = None
    ) -> list[int]:
        """The first column for the supports that add 0, 1, … `most` free features, with `taken` among them if given."""
        return [0] * (most + 1)

    def worst(self, dropped: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
        """Of these pairs of a gain and a feature, enough that no other leads to a lower bound in any column."""
        return [max(dropped)]

    def by_limit(self, table: Table) -> dict[float, Fraction]:
        """Smaller supports need no look, and a bound holds for them too: adding features never raises the error."""
        lowers = accumulate((table[size][-1] for size in reversed(self.problem.sizes)), max)
        return dict(zip(self.limits, reversed(list(lowers)), strict=True))


class ByRank(BySize):
    """The columns are the ranks, from the last up. A listed set bears on its own rank and on those before it."""

    def __init__(self, problem: Problem, front: Front) -> None:
        super().__init__(problem)
        self.columns, numbers = problem.alternatives, {name: number for number, name in enumerate(problem.features)}
        self.listed = {frozenset(map(numbers.get, it.support)): self.columns - it.rank for it in front.alternatives}

    def firsts(
        self, chosen: Collection[int], is_free: Callable[[int], bool], most: int, taken: int | None = None
    ) -> list[int]:
        return [self.listed.get(frozenset(chosen), 0)] + [0] * most


class ByCost(BySize):
    """The columns are the limits on the cost. A leaf bears on those within which its cheapest support lies."""

    def __init__(self, problem: Problem, front: Front) -> None:
        assert problem.feature_costs is not None
        super().__init__(problem)
        self.costs, numbers = problem.feature_costs, {name: number for number, name in enumerate(problem.features)}
        totals = [
            self.costs.total(numbers[name] for name in point.support if name in numbers) for point in front.points
        ]
        needed = self.costs.limits(totals)
        self.limits = sorted({*needed, *(float(b.limit) for b in front.bounds if needed[0] <= b.limit <= needed[-1])})
        self.within, self.columns = list(map(self.costs.most, self.limits)), len(self.limits)

    def measure(self, support: Collection[int]) -> float:
        return self.costs.amount(self.costs.total(support))

    def named(self, limit: float) -> str:
        return f"the cost {limit!r}"

    def firsts(
        self, chosen: Collection[int], is_free: Callable[[int], bool], most: int, taken: int | None = None
    ) -> list[int]:
        units, others = self.costs.units, (f for f in self.costs.cheapest_first if f != taken and is_free(f))
        added = ([] if taken is None else [taken]) + list(islice(others, most))
        totals = accumulate((units[feature] for feature in added[:most]), initial=self.costs.total(chosen))
        firsts = [bisect_left(self.within, total) for total in totals]
        return firsts + [self.columns] * (most + 1 - len(firsts))

    def worst(self, dropped: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
        pairs: list[tuple[int, int]] = []
        for gain, feature in sorted(dropped, key=lambda pair: (self.costs.units[pair[1]], -pair[0])):
            if not pairs or gain > pairs[-1][0]:
                pairs.append((gain, feature))
        return pairs

    def by_limit(self, table: Table) -> dict[float, Fraction]:
        """Every size counts at which some support is within the limit. A bound also holds for all lower limits."""
        least = [
            min(table[size][column] for size in table if self.costs.least_totals[size] <= self.within[column])
            for column in reversed(range(self.columns))
        ]
        return dict(zip(self.limits, reversed(list(accumulate(least, max))), strict=True))


def questions_of(front: Front, problem: Problem) -> BySize:
    if problem.feature_costs is not None:
        return ByCost(problem, front)
    return ByRank(problem, front) if problem.alternatives else BySize(problem)
