"""The state of one thread's kernel."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyomo_mosvm.data.dataset import Floats, Indices
from pyomo_mosvm.engines.tree.compiled.lanes import LANES
from pyomo_mosvm.engines.tree.compiled.memory import aligned, record
from pyomo_mosvm.engines.tree.hinge.kernel.screen import Residues, make_residues
from pyomo_mosvm.engines.tree.hinge.kernel.smooth.state import Guess, Smoother, make_guess, make_smoother
from pyomo_mosvm.engines.tree.hinge.kernel.state import Basis, Data, Scratch, make_basis, make_scratch
from pyomo_mosvm.engines.tree.monotone.policy import Rankings
from pyomo_mosvm.engines.tree.walk import Features, Walk
from pyomo_mosvm.proof.dual import ExactLP
from pyomo_mosvm.proof.format import proof_length

LOG_LENGTH = 64


class Log(NamedTuple):
    """Classifiers that the kernel has found, one in each line. It pauses when the log is full."""

    errors: Floats
    sizes: Indices
    members: Indices
    """The features that it stands for."""
    columns: Indices
    """Filled up with −1."""
    weights: Floats


class Machine(NamedTuple):
    """All that one thread's kernel works on."""

    at: Any
    data: Data
    rankings: Rankings
    residues: Residues
    scratch: Scratch
    allowed: Basis
    """The basis of the LP on V, the features that the node allows."""
    saved_bases: Floats
    """Saved bases of V, one for each recent level."""
    chosen: Basis
    """That of the LP on F, the features taken. Each solve starts from the last, which differs by a swap or two."""
    centre: Basis
    """That of a support whose neighbours the beam search is trying."""
    basis_serials: Indices
    """By saved basis: the serial number of its solve. A level that was bounded by smoothing has none."""
    smoother: Smoother
    allowed_guess: Guess
    saved_guesses: Floats
    chosen_guess: Guess
    centre_guess: Guess
    """These four are to smoothing what the bases are to the simplex."""
    distrust: Floats
    rests: Floats
    """By kind of request: how badly smoothing has fared of late, and how many requests it is still to sit out."""
    columns: Indices
    seen: Indices
    forced: Indices
    fitted: Indices
    log: Log
    proof: NDArray[np.uint8]
    members: Indices
    flips: Indices
    errors: Floats
    """The beam search asks for the errors of the support `members` with each feature of `flips` added or dropped."""


def make_machine(data: Data, w: Walk, rankings: Rankings, features: Features, exact: ExactLP | None) -> Machine:
    width, count = len(data.z), len(w.status)
    allowed, chosen, centre = (make_basis(data, width - 1) for _ in range(3))
    capacity, levels, smoother = len(allowed.columns), len(rankings.serials), make_smoother(data.smooth, len(w.cutoff))
    allowed_guess, chosen_guess, centre_guess = (make_guess(smoother.capacity) for _ in range(3))
    log = Log(
        aligned(LOG_LENGTH),
        aligned(LOG_LENGTH, dtype=np.int64),
        aligned(LOG_LENGTH, len(w.cutoff), dtype=np.int64),
        aligned(LOG_LENGTH, capacity, dtype=np.int64),
        aligned(LOG_LENGTH, capacity),
    )
    at = record(
        None,
        logged=int,
        paused=int,
        loaded=int,  # the serial number of the V whose basis `allowed` holds
        overtime=int,  # how far one LP may run past the work that was granted
        unconfirmed=int,  # unless −1: the answer only lacks an exact test of its proof, and ranked this many features
        flips=int,
        tried=int,
    )
    return Machine(
        at,
        data,
        rankings,
        make_residues(exact, data, capacity),
        make_scratch(data, capacity),
        allowed,
        aligned(levels, len(allowed.block)),
        chosen,
        centre,
        np.full(levels, -1),
        smoother,
        allowed_guess,
        aligned(levels, len(allowed_guess.block)),
        chosen_guess,
        centre_guess,
        aligned(LANES),
        aligned(LANES),
        aligned(width, dtype=np.int64),
        aligned(count, dtype=np.int64),
        np.flatnonzero(features.is_forced).copy(),
        aligned(count, dtype=np.int64),
        log,
        aligned(proof_length(data.rows, width - 1), dtype=np.uint8),
        aligned(count, dtype=np.int64),
        aligned(count + 1, dtype=np.int64),
        aligned(count + 1),
    )
