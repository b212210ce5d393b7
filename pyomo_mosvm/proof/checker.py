"""`verify`: rebuild the problem from the user's data, and prove the saved front's claims about it.

From RUN it takes only the statement of the problem, which it reports, and hints that it tests.
"""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pyomo_mosvm.data.encoding import Column
from pyomo_mosvm.data.labels import label_key
from pyomo_mosvm.data.loading import load_dataset
from pyomo_mosvm.errors import InputError, VerificationError, listing
from pyomo_mosvm.problem.complexity import FeatureCosts, FeatureCount
from pyomo_mosvm.problem.problem import Problem, make_problem
from pyomo_mosvm.proof.certificate import lower_bounds
from pyomo_mosvm.proof.claims import check_alternatives, check_lower_bounds, listed_errors, require, upper_bounds
from pyomo_mosvm.proof.dual import ExactLP, InvalidProof
from pyomo_mosvm.proof.questions import questions_of
from pyomo_mosvm.proof.verification import Verification, summarise
from pyomo_mosvm.results.folder import CERTIFICATE
from pyomo_mosvm.results.front import Front, load_front
from pyomo_mosvm.runtime.progress import Observer, Progress, observer_for
from pyomo_mosvm.runtime.tolerance import beats
from pyomo_mosvm.settings import Reading, Settings, make_settings

_CUTS_WORTH_REPORTING = 2000
_UNDERSTOOD = {
    *Reading.model_fields,
    *("missing", "categorical", "max_features", "include", "exclude", "groups", "class_weight", "l1", "scale"),
    *("l2", "error", "fold_by", "signs", "costs", "budget", "alternatives"),
    *("engine", "time_limit", "jobs", "certify", "trace", "root_bounds"),
}


def verify(
    run: str | os.PathLike[str],
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    jobs: int | None = None,
    progress: bool | Observer = False,
) -> Verification:
    """Check a front and its certificate in exact arithmetic, and return what was proven.

    Parameters
    ----------
    run : path
        The folder that `certify=True` wrote into.
    X, y, sample_weight
        The data, as `compute_front` takes them. Columns of labels or weights are found by name.
    jobs : int, optional
        The most cores to use; by default all. The result is the same for any number.
    progress : bool or callable
        True to print progress on standard error, or a function that is given each `Progress`.

    Returns
    -------
    Verification

    Raises
    ------
    VerificationError
        With the reason, if any claim of the front is not proven.

    Examples
    --------
    >>> from pyomo_mosvm import compute_front, verify
    >>> front = compute_front("tp1", certify=True, out="certified")
    >>> verify("certified", "tp1")
    <Verification: 4 of 4 sizes certified optimal>
    """
    observe, jobs = observer_for(progress), make_settings(jobs=jobs).jobs

    def report(cuts: int) -> None:
        if cuts >= _CUTS_WORTH_REPORTING:
            observe(Progress(f"checked {cuts:,} cuts"))

    try:
        front = load_front(run)
        certificate_path = Path(run) / CERTIFICATE
        require(
            _is_plain_front(front), "only fronts of hinge error, plain or squared, by size or cost have certificates"
        )
        require(certificate_path.is_file(), f"there is no {CERTIFICATE} in {run}; compute the front with --certify")
        is_on_the_front = front.selection is None or front.selection.support == front.chosen.support
        require(is_on_the_front, "the chosen features are not those of the front's point")
        problem, scales = _problem(front, X, y, sample_weight)
        lp, questions = ExactLP(problem, scales), questions_of(front, problem)
        upper, listed = upper_bounds(front, questions, lp), listed_errors(front, problem, lp)
        claimed = [each.lower_bound for each in front.alternatives if each.limit]
        needs_cuts = not problem.alternatives or any(beats(0, bound) for bound in claimed)
        table, cuts = lower_bounds(certificate_path, questions, lp, needs_cuts, jobs, report)
        lower = questions.by_limit(table)
        check_lower_bounds(front, questions, lower, upper)
        check_alternatives(front, table, listed)
    except (InvalidProof, InputError) as error:
        raise VerificationError(f"Not certified: {str(error).removesuffix('.')}.") from None
    return summarise(front, problem, lower, upper, cuts)


def _is_plain_front(front: Front) -> bool:
    """Any setting that this checker does not know may make it another problem."""
    unknown = [name for name in Settings.model_fields if front.settings._given(name) and name not in _UNDERSTOOD]
    if front.segments or any((point.objective, point.objective_bound) != (None, None) for point in front.points):
        return False  # These are claims of other kinds of result, which nothing here would check.
    measure = (front.model, front.complexity_name, front.gap, front.big_m)
    is_known_loss = front.settings.error in ("hinge", "squared")
    complexity = FeatureCount if front.settings.costs is None else FeatureCosts
    return not unknown and is_known_loss and measure == ("l0", complexity.title, None, None)


def _problem(front: Front, X: Any, y: Any, sample_weight: Any) -> tuple[Problem, list[float]]:
    settings, record = front.settings, front.data
    try:
        data = load_dataset(
            X,
            y,
            settings,
            label=record.label if y is None else None,
            positive=front.classes[1],
            sample_weight=record.weight_column if sample_weight is None else sample_weight,
        )
    except InputError as error:
        raise InvalidProof(f"these data cannot be read as the front's were, so they may be others. {error}") from None
    require(record.weighted == (data.sample_weight is not None), "the front and the data disagree on sample weights")
    require(front.features == list(data.input_columns), "the data's columns are not the features that the front lists")
    if record.digest != data.digest():
        raise InvalidProof(_why_other_data(record.encoding, data.encoding))
    require((record.rows, record.dropped_rows) == (len(data.y), data.dropped_rows), "the front miscounts the rows")
    require(
        [c.meaning for c in record.encoding] == [c.meaning for c in data.encoding],
        "the front misstates how the data's columns are read",
    )
    require(record.one_against_rest == data.one_against_rest, "the front misstates the classes")
    require(label_key(front.classes[0]) == label_key(data.classes[0]), "the front misnames the negative class")

    # Scales and balanced class weights are rounded numbers, whose last digits may depend on the platform. The recorded
    # decimals define the problem; they only have to be the roundings that the settings describe.
    problem = make_problem(data, settings)
    scales = [record.scales.get(name, -1.0) for name in data.columns]
    for recorded, derived in zip(
        [*scales, *record.class_weights], [*problem.scales, *problem.class_weights], strict=True
    ):
        require(math.isclose(recorded, derived, rel_tol=1e-9), "a recorded scale or class weight does not fit the data")
    return replace(problem, class_weights=record.class_weights), scales


def _why_other_data(recorded: Sequence[Column], found: Sequence[Column]) -> str:
    """Release 0.1.0 read declared categories differently, so its front of the same file can be of other columns."""
    before = {column.name: column for column in recorded}

    def has_lost_categories(column: Column) -> bool:
        old = before.get(column.name)
        return column.exact and (old is None or (not old.exact and len(old.levels) < len(column.levels)))

    def was_named_as_bytes(column: Column) -> bool:
        old = before.get(column.name)
        return old is not None and not old.exact and any(repr(level.encode()) in old.levels for level in column.levels)

    if names := [column.name for column in found if was_named_as_bytes(column)]:
        return (
            f"the front has the categories of {listing(names)} as b'...', which is how release 0.1.0 named byte "
            "strings. Compute it again with --certify"
        )
    if not (names := [column.name for column in found if has_lost_categories(column)]):
        return "the front was computed from other data, or with other columns excluded"
    return (
        f"the data declare more categories in {listing(names)} than the front has. If these are its data, it merged "
        "them or read them as numbers, as release 0.1.0 could. Compute it again with --certify"
    )
