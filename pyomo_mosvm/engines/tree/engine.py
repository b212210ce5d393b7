"""Running a search to its end or to the budget's, with progress, checkpoints and a certificate."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

from pyomo_mosvm.engines.check import Findings
from pyomo_mosvm.engines.job import Job
from pyomo_mosvm.engines.tree import checkpoint
from pyomo_mosvm.engines.tree.batch import Shared
from pyomo_mosvm.engines.tree.bounds import NODE_BOUNDS, find_bound
from pyomo_mosvm.engines.tree.cluster import ClusterSearch
from pyomo_mosvm.engines.tree.search import Search
from pyomo_mosvm.engines.tree.supply import KernelSupply
from pyomo_mosvm.errors import InputError, flag, ranges
from pyomo_mosvm.problem.complexity import FeatureCosts, FeatureCount
from pyomo_mosvm.problem.problem import Problem
from pyomo_mosvm.problem.statement import Statement, make_statement, spelt
from pyomo_mosvm.proof.format import LEAF
from pyomo_mosvm.proof.writer import Piece, Writer
from pyomo_mosvm.results.folder import CHECKPOINT, SPOOL
from pyomo_mosvm.runtime.files import writing
from pyomo_mosvm.runtime.progress import Progress
from pyomo_mosvm.runtime.tolerance import beats
from pyomo_mosvm.runtime.workers import available_cores, cluster
from pyomo_mosvm.settings import Settings

_REPORT_SECONDS = 0.25
_CHECKPOINT_SECONDS = 1.0
_QUICK_SECONDS = 10.0
"""A search that ends sooner leaves no checkpoint: repeating it costs little."""


class TreeEngine:
    name, title = "tree", "the tree engine"
    searches, fits, prunes_by_objective = True, False, True

    def takes(self, statement: Statement) -> bool:
        return find_bound(statement) is not None

    def check(self, settings: Settings) -> None:
        kind, of_some = find_bound(make_statement(settings)), {name for kind in NODE_BOUNDS for name in kind.options}
        for name in filter(settings._given, sorted(of_some - kind.options if kind else ())):
            raise InputError(f"{flag(name)} does not apply to {spelt(settings)}. Leave it out.")

    def solve(self, job: Job) -> Findings:
        kind = find_bound(job.lp.problem.statement)
        assert kind is not None
        bound, jobs = kind(job.lp, job.budget, job.settings.certify), job.settings.jobs or available_cores()
        if job.scheduler is None:
            return _Run(job, Search(bound, jobs)).findings_at_the_end()
        with cluster(job.scheduler) as workers:
            search = ClusterSearch(bound, jobs, workers, job)
            findings = _Run(job, search).findings_at_the_end()
        findings.warnings += search.notices
        return findings


def load_kernel(problem: Problem) -> None:
    """Compile or load the kernel that this problem needs, so that a later search does not wait for it."""
    if (kind := find_bound(problem.statement)) is not None:
        _ = Shared(kind, problem, certify=False).bound


class _Run:
    def __init__(self, job: Job, search: Search) -> None:
        self.job, self.problem, self.search = job, job.lp.problem, search
        saved = checkpoint.load(job.out, job, search) if job.out and job.resume else None
        if saved is not None:
            saved.restore(self.search)
            job.stopwatch.add(saved.seconds)
            job.observe(Progress(f"Resuming after {saved.seconds:.1f} s of earlier work.", lasting=True))
        elif job.resume:
            job.observe(Progress(f"There is no checkpoint in {job.out}, so the search starts afresh.", lasting=True))
        self.writer: Writer | None = None
        with self._surviving_a_failed_write():
            if job.out and not job.resume:
                with writing(job.out / CHECKPOINT):
                    checkpoint.discard(job.out)
            if job.out and job.settings.certify and not (saved and self.search.is_finished):
                with writing(job.out / SPOOL):
                    self.writer = Writer(job.out, saved.spool_length if saved else 0)

    def findings_at_the_end(self) -> Findings:
        supply = KernelSupply(self.job, self.search)
        supply.start()
        try:
            self._search(supply)
        finally:
            supply.finish()
        with self._surviving_a_failed_write():
            self._write_files()
        findings = self.search.bound.findings(self.search.archive, self.search.lower())
        findings.nodes = self.search.nodes
        is_whole = self.search.is_finished and self.problem.tradeoff is None
        if is_whole and isinstance(self.problem.complexity, FeatureCount | FeatureCosts):
            findings.warnings += self._doubts(findings)
        return findings

    def _search(self, supply: KernelSupply) -> None:
        search, now = self.search, time.monotonic()
        next_report, next_checkpoint = now + _REPORT_SECONDS, now + _CHECKPOINT_SECONDS
        self.job.observe(Progress("searching"))
        search.start_from(self.job.starts)
        allowed = self.job.budget.work
        with ThreadPoolExecutor(search.jobs) as pool:
            while not search.is_finished and not self.job.budget.spent:
                supply.poll()
                nodes = search.nodes
                search.step(pool)
                self.job.budget.spend_nodes(search.nodes - nodes)
                if not search.is_finished:
                    self.job.budget.work = allowed - search.work_after_greedy_pass
                pieces = search.take_pieces()
                if self.writer is not None:
                    with self._surviving_a_failed_write():
                        self.writer.add(pieces)
                if (now := time.monotonic()) >= next_report:
                    self._report()
                    next_report = now + _REPORT_SECONDS
                if now >= next_checkpoint and not search.is_finished:
                    with self._surviving_a_failed_write():
                        self._save_checkpoint()
                    next_checkpoint = now + max(_CHECKPOINT_SECONDS, 100 * (time.monotonic() - now))

    @contextmanager
    def _surviving_a_failed_write(self) -> Iterator[None]:
        """After a failure the search writes nothing more, so its last checkpoint stays true to the spool."""
        try:
            yield
        except OSError as error:
            lost = "checkpoints or a certificate" if self.job.settings.certify else "checkpoints"
            self.job.observe(Progress(f"{error.strerror} The run goes on without {lost}.", lasting=True))
            self.job, self.writer = replace(self.job, out=None), None

    def _report(self) -> None:
        self.job.observe(Progress("searching", tuple((k, *bounds) for k, bounds in self.search.bounds().items())))

    def _save_checkpoint(self) -> None:
        if self.job.out is not None:
            checkpoint.save(self.job.out, self.job, self.search, self.writer.sync() if self.writer else 0)

    def _write_files(self) -> None:
        search, out = self.search, self.job.out
        if out is None:
            return
        if self.writer is not None:
            unfinished = [
                Piece(number, task.taken, bytes([LEAF]) * (1 + len(task.forks())))
                for number, tree in enumerate(search.trees)
                for task in search.open_tasks(tree)
            ]
            self.writer.write(self.problem, [(tree.smallest, tree.largest) for tree in search.trees], unfinished)
        if search.is_finished:
            self.writer = None
        if search.is_finished and self.job.stopwatch.seconds < _QUICK_SECONDS:
            (out / CHECKPOINT).unlink(missing_ok=True)
        else:
            self._save_checkpoint()
        if self.writer is None:
            (out / SPOOL).unlink(missing_ok=True)

    def _doubts(self, findings: Findings) -> list[str]:
        unproven = {k for k, lower in findings.lower.items() if beats(lower, findings.pool.best(k).error)}
        unproven |= {len(members) for members, fit, lower in findings.ranked if beats(lower, fit.error)}
        if not unproven:
            return []
        where = f"k = {ranges(sorted(unproven))}"
        if self.problem.feature_costs is not None:
            where = f"The front from a cost of {min(unproven):g} on"
        return [
            f"{where} is unproven: the search ended, but a better classifier may need weights too large "
            "for floating point, as when columns are dependent up to their last digits. Leave one of those columns out "
            "with --exclude, subtract any huge offset, or penalise large weights with --l1."
        ]
