"""The compiled walk: bound each node, drop the features that cannot help, and branch.

A node is solved for the largest size that is still open, and each cut bounds all other sizes too. The root is *swept*:
it is solved for every size in turn. Each node of the path has three fields: how many features are `live`, the
`warm_start` that holds the nearest solution above it, and how many features were `skipped` since then, that is left out
without a solve.
"""

import math

from pyomo_mosvm.engines.tree.compiled.reference import compiled, keep_apart, share_with_kernels
from pyomo_mosvm.engines.tree.ridge.kernel import dense
from pyomo_mosvm.engines.tree.ridge.kernel.branching import heaviest_saved, most_missed
from pyomo_mosvm.engines.tree.ridge.kernel.cut import find_gains, make_cut, write_cut
from pyomo_mosvm.engines.tree.ridge.kernel.hessian import make_model
from pyomo_mosvm.engines.tree.ridge.kernel.relax import CLOSES, PAUSED, STALLED, STAYS_OPEN, begin, relax
from pyomo_mosvm.engines.tree.ridge.kernel.state import LOG_LENGTH, Machine
from pyomo_mosvm.engines.tree.ridge.kernel.working import admit, restore, save
from pyomo_mosvm.engines.tree.walk import (
    BY_COST,
    BY_RANK,
    FOR_KERNELS,
    GAP,
    SETTLED,
    TAPE_BYTES,
    Walk,
    branch,
    close,
    closes,
    cutoff_with,
    learn,
    note,
    threshold,
    to_beat,
    write,
)
from pyomo_mosvm.proof.format import BOUND_ALLOWED, BOUND_CHOSEN, DROP

share_with_kernels(FOR_KERNELS)

FINISHED, BETWEEN_NODES, WITHIN_NODE, SWEPT, NEEDS_FIT, _CLOSED, _GOES_ON = range(-1, -8, -1)
"""What the kernel returns. SWEPT: the root has been solved for one more size. NEEDS_FIT: a fit on F has stalled.

The last two stay inside the kernel, where a number from 0 up is the feature to branch on.
"""

_LOOSE, _TIGHT = 1e-3, 1e-10
"""The precisions of a fit: while features may be missing from the working set, and once none is."""
_CANDIDATES, _ROOT_CANDIDATES = 12, 50
"""How many of the features with the largest gains are admitted to the working set, beyond those that it needs."""
_NODE_WORK = 1000
"""About what a node costs before its first step."""
_NEIGHBOUR_GAP = 3e-4
"""How closely the beam search needs to know the error of a support that is not the best."""
_CENTRE = 1
"""The warm start that holds the support whose neighbours are being tried."""


@compiled
def _offer(m: Machine, w: Walk) -> None:
    """Log the working weights if they are of interest, as a classifier on the taken features and those with weights."""
    keep_apart()
    at, working, size = m.at, m.working, 0
    for slot in range(working.at.slots):
        m.fitted[size] = working.features[slot]
        size += slot < working.at.taken or working.sizes[slot] > 0
    if at.error < to_beat(w, m.fitted, size) - _TIGHT * max(1.0, at.error):
        learn(w, m.fitted, size, at.error)
        m.log[at.logged], m.log[at.logged + 1], m.log[at.logged + 2] = size, at.error, working.at.places
        for place in range(working.at.places):
            m.log[at.logged + 3 + 2 * place] = working.columns[place]
            m.log[at.logged + 4 + 2 * place] = working.weights[place]
        at.logged += 3 + 2 * working.at.places + size
        for place in range(size):
            m.log[at.logged - size + place] = m.fitted[place]


@compiled
def _looseness(w: Walk) -> float:
    """Only the root's bounds are worth much accuracy: they are what a search that is stopped reports."""
    return 2.0 if w.at.depth else 0.01


@compiled
def _is_open(w: Walk, size: int) -> bool:
    return w.bounds[w.at.depth, size - w.at.smallest] < threshold(w, size)  # type: ignore[no-any-return]


@compiled
def _last_size(w: Walk) -> int:
    return min(w.at.largest, w.at.count + w.at.free)  # type: ignore[no-any-return]


@compiled
def _unlist(m: Machine, w: Walk, feature: int) -> None:
    """Take a feature off the list of the live ones. It comes back when the walk returns to a longer list."""
    cut, node = m.cut, w.path[w.at.depth]
    node.live -= 1
    position, last = cut.positions[feature], cut.live[node.live]
    cut.live[position], cut.positions[last] = last, position
    cut.live[node.live], cut.positions[feature] = feature, node.live


@compiled
def _prices_out(m: Machine, w: Walk, position: int) -> bool:
    """Whether the cut closes all supports that pay the cost of this live feature. If so, they are noted."""
    keep_apart()
    cut = m.cut
    for is_noting in range(2):
        bound = cut.at.base - cut.gains[position]
        for size in range(w.at.count + 1, _last_size(w) + 1):
            if size >= w.at.smallest:
                best, cutoff = (
                    max(bound, w.bounds[w.at.depth, size - w.at.smallest]),
                    cutoff_with(w, cut.live[position], size),
                )
                if is_noting:
                    note(w, size, best, cutoff)
                elif not closes(best, cutoff):
                    return False
                m.at.work += 20
            bound -= cut.largest[size - w.at.count - 1] if size - w.at.count <= cut.at.ranked else 0.0
    return True


@compiled
def _drop(m: Machine, w: Walk, most_gain: float, spares_working: bool) -> None:
    """Drop the live features that gain no more than this, and note what the cut proves of supports that use one."""
    cut, node, before, gain = m.cut, w.path[w.at.depth], w.path[w.at.depth].live, -math.inf
    for position in range(before - 1, -1, -1):
        if spares_working and m.working.is_member[cut.live[position]]:
            continue
        if cut.gains[position] <= most_gain:
            gain = max(gain, cut.gains[position])
            _unlist(m, w, cut.live[position])
        elif w.at.goal == BY_COST and _prices_out(m, w, position):
            _unlist(m, w, cut.live[position])
    if node.live == before:
        return
    bound = cut.at.base - gain
    for size in range(w.at.count + 1, _last_size(w) + 1):
        if size >= w.at.smallest:
            note(w, size, max(bound, w.bounds[w.at.depth, size - w.at.smallest]), w.cutoff[size])
        bound -= cut.largest[size - w.at.count - 1] if size - w.at.count <= cut.at.ranked else 0.0
    write(w, DROP + ((before - node.live) << 8), 5)
    for position in range(node.live, before if len(w.tape) else 0):
        write(w, cut.live[position], 4)


@compiled
def _apply_cut(m: Machine, w: Walk, is_last: bool) -> None:
    """Raise the node's bounds, and drop each feature whose gain is too small for any open size."""
    keep_apart()
    cut, bound, most_gain = m.cut, m.cut.at.base, math.inf
    write_cut(m, w, BOUND_ALLOWED)
    for size in range(w.at.count, _last_size(w) + 1):
        before = bound
        bound -= cut.largest[size - w.at.count - 1] if 0 < size - w.at.count <= cut.at.ranked else 0.0
        if size >= w.at.smallest:
            w.bounds[w.at.depth, size - w.at.smallest] = max(w.bounds[w.at.depth, size - w.at.smallest], bound)
            if size > w.at.count and _is_open(w, size):
                most_gain = min(most_gain, before - threshold(w, size))
    if most_gain < math.inf and (most_gain >= 0 or w.at.goal == BY_COST):
        _drop(m, w, most_gain, not is_last)


@compiled
def _save(m: Machine, w: Walk) -> None:
    """The warm starts from 2 up are used in turn along the path."""
    node = w.path[w.at.depth]
    if not node.is_solved:
        node.warm_start, node.is_solved, node.skipped = 2 + (node.warm_start - 1) % (m.saved.number - 2), 1, 0
    save(m, node.warm_start)


@compiled
def _after_relaxing(m: Machine, w: Walk, outcome: int, is_sweeping: bool) -> int:
    """Price all live features. Then the size is closed, or more features are admitted, or it is time to branch."""
    keep_apart()
    at, cut, node, cutoff = m.at, m.cut, w.path[w.at.depth], threshold(w, m.at.target)
    find_gains(m, cut.live, node.live)
    wanted = max(at.room, at.support) + (_CANDIDATES if w.at.depth else _ROOT_CANDIDATES)
    cut.at.ranked = min(node.live, max(_last_size(w) - w.at.count, wanted))
    dense.sort_largest(cut.gains, node.live, cut.at.ranked, cut.largest, cut.leaders)
    at.work += 2 * node.live + 30 * cut.at.ranked
    bound, is_complete = cut.at.base, True
    for rank in range(at.room):
        bound -= cut.largest[rank]
    if bound >= cutoff:
        _apply_cut(m, w, False)
        return _GOES_ON
    slack = 2 * _looseness(w) * (cutoff - at.primal)
    # A classifier that fits into the room stays below the cutoff if that is set by cheaper or by lower-ranked ones.
    is_last = outcome == STALLED or ((outcome == STAYS_OPEN or at.error < cutoff) and at.primal - bound < slack)
    if is_last and not m.step.at.is_current:
        make_model(m)
    for rank in range(min(cut.at.ranked, wanted)):
        if admit(m, cut.live[cut.leaders[rank]]):
            m.working.gains[m.working.at.slots - 1] = cut.largest[rank]
            is_complete &= rank >= at.room
    if not is_last:
        if outcome == CLOSES and is_complete:
            at.precision = _TIGHT
        if node.live > 8 * m.working.at.slots:
            _apply_cut(m, w, False)
        at.must_step = 1
        return _GOES_ON
    _apply_cut(m, w, True)
    _save(m, w)
    at.target = -1
    if is_sweeping:
        at.swept += 1
        return SWEPT
    return most_missed(m, w, node.live) if node.live else _GOES_ON


@compiled
def _bound_node(m: Machine, w: Walk) -> int:
    """One more solve of the current node, and what follows from it."""
    keep_apart()
    at, node, count = m.at, w.path[w.at.depth], w.at.count
    smallest, size = max(count, w.at.smallest), _last_size(w)
    if w.at.goal == BY_RANK:  # a set that has more features than are live has one that was dropped
        for larger in range(max(smallest, count + node.live + 1), size + 1):
            w.bounds[w.at.depth, larger - w.at.smallest] = SETTLED
    while size >= smallest and not _is_open(w, size):
        size -= 1
    if size < smallest:
        return _CLOSED
    at.swept = max(at.swept, smallest)
    while at.swept < size and not _is_open(w, at.swept):
        at.swept += 1
    is_sweeping = w.at.depth == 0 and at.swept <= size
    size = at.swept if is_sweeping else size
    room = min(size - count, node.live)
    if at.target < 0 or (room == 0 and at.room > 0):
        # With one place left, each feature can simply be tried. Where that is cheaper, relaxing is seldom done.
        trials = (min(node.skipped + 1, node.live) + at.settled) / 2
        if room == 1 and w.at.depth and trials * at.fixed_work < at.relaxed_work:
            node.skipped += 1
            return heaviest_saved(m, node.warm_start, node.live)
        restore(m, node.warm_start, w.chosen, count, node.live if room else 0)
        begin(m)
        at.target = -1
    if size != at.target:
        at.target, at.rounds, at.must_step, at.precision = size, 0, 0, _LOOSE if room else _TIGHT
        at.began = at.work - _NODE_WORK
    at.room = room
    outcome = relax(m, threshold(w, size), _looseness(w), math.inf)
    if outcome == PAUSED:
        return WITHIN_NODE
    _offer(m, w)
    make_cut(m)
    if room or size > count:
        live = node.live
        if room == 0 and outcome == STALLED:
            m.cut.at.ranked = 0  # no feature is live
            _apply_cut(m, w, True)
            return NEEDS_FIT
        result = _after_relaxing(m, w, outcome, is_sweeping)
        if room == 1 and (result >= 0 or not _is_open(w, size)):
            at.relaxed_work += (at.work - at.began - at.relaxed_work) / 32
            at.settled += (live - node.live * (result >= 0) - at.settled) / 32
        return result
    at.must_step = 1
    if m.cut.at.base < threshold(w, size) and outcome != STALLED:
        return _GOES_ON
    write_cut(m, w, BOUND_CHOSEN)
    w.bounds[w.at.depth, size - w.at.smallest] = max(w.bounds[w.at.depth, size - w.at.smallest], m.cut.at.base)
    at.fixed_work += (at.work - at.began - at.fixed_work) / 16
    return NEEDS_FIT if _is_open(w, size) else _GOES_ON


@compiled
def _search(m: Machine, w: Walk) -> int:
    keep_apart()
    at = m.at
    while w.at.written < TAPE_BYTES and at.logged < LOG_LENGTH:
        result = _bound_node(m, w)
        if result == _GOES_ON:
            continue
        if result < 0 and result != _CLOSED:
            return result
        at.target, at.work = -1, at.work + 200
        if result >= 0:
            _unlist(m, w, result)
            branch(w, result)
        elif not close(w):
            return FINISHED
        if at.work >= at.limit:
            break
    return BETWEEN_NODES


@compiled
def _try_neighbours(m: Machine, w: Walk) -> int:
    """For the beam search: fit the members with each flip in turn. The flip −1 changes nothing, and finds all gains."""
    keep_apart()
    at, taken = m.at, m.cut.leaders
    while at.tried < at.flips and at.logged < LOG_LENGTH:
        flip = m.flips[at.tried]
        if at.target < 0:
            count = 0
            for place in range(at.members):
                taken[count] = m.members[place]
                count += m.members[place] != flip
            if flip >= 0 and count == at.members:
                taken[count] = flip
                count += 1
            restore(m, at.centre, taken, count, 0)
            begin(m)
            at.target, at.room, at.precision = count, 0, _TIGHT
        best = to_beat(w, m.working.features, at.target)
        if relax(m, best * (1 - GAP) - GAP, 0.0, _NEIGHBOUR_GAP) == PAUSED:
            break
        _offer(m, w)
        if flip < 0:
            make_cut(m)
            find_gains(m, m.cut.live, at.features)
            save(m, _CENTRE)
            at.centre = _CENTRE
        m.errors[at.tried], at.target, at.tried = at.error, -1, at.tried + 1
    return FINISHED if at.tried == at.flips else WITHIN_NODE


@compiled
def run(m: Machine, w: Walk) -> int:
    return _try_neighbours(m, w) if m.at.flips else _search(m, w)
