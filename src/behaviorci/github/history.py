"""What earlier runs of a commit mean for this one, and what this one adds."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from behaviorci.core.codec import digest
from behaviorci.core.errors import BehaviorError
from behaviorci.core.plan import Memory, case_key, remember
from behaviorci.core.results import Problem, Results
from behaviorci.core.samples import Sample, valid
from behaviorci.core.verdicts import Verdict
from behaviorci.github.context import LOOKS_FOR_DRIFT, Context
from behaviorci.github.state import CommitOutcome, State, spread, unpack
from behaviorci.report.acceptable import acceptable_tests
from behaviorci.report.outcomes import worst_first
from behaviorci.report.plain import one_line
from behaviorci.report.requests import is_refreshable
from behaviorci.report.summary import headline

_PROBLEMS_KEPT = 5
# Of each acceptable case. More would add little to the test of a recording, and the state's room is limited.
_SAMPLES_KEPT = 12
_SHARED = "cannot be told from another job's. Give each of them its own `name` input"


@dataclass(frozen=True)
class History:
    state: State  # Blank when this commit has not run with these baselines and settings.
    merged: State | None = None  # For a shard: that of the job which merged its latest results.
    lost: str = ""  # Why there is no state, when there should be. It completes "The state ...".
    is_certain: bool = True  # That the state is this job's own.

    @property
    def memory(self) -> Memory:
        """What the next attempt starts from. A commit that was never red is sampled afresh."""
        for state in (self.merged, self.state):
            if state and state.went_red:
                return state.memory
        return Memory(attempt=self.state.memory.attempt)

    def on_tree(self, tree: str) -> "History":
        """The history as it applies to this git tree, which changes when the base branch moves.

        Passes and broken rules on another tree say nothing about this one. The evidence of sampled failures
        is kept, so that reopening a pull request is no way around it.
        """
        state, memory = self.state, self.state.memory
        if state.tree in ("", tree):
            return dataclasses.replace(self, state=dataclasses.replace(state, tree=tree))
        sampled = {case: tried for case, tried in memory.unsettled.items() if not any(a.rule for a in tried)}
        state = dataclasses.replace(state, tree=tree, memory=Memory(memory.attempt, (), sampled))
        return dataclasses.replace(self, state=state, merged=None)

    @property
    def standing(self) -> CommitOutcome | None:
        """The verdict that a run may repeat without sampling."""
        return self.state.outcome if self.state.red or self.is_certain else None

    def uncertain(self) -> "History":
        """For state that may be another job's. It can still keep this job red, but never make it green."""

        def without_passes(state: State) -> State:
            return dataclasses.replace(state, memory=dataclasses.replace(state.memory, passed=()))

        merged = self.merged and without_passes(self.merged)
        return History(without_passes(self.state), merged, self.lost, is_certain=False)

    def has_seen(self, parts: Iterable[Results]) -> bool:
        """Whether the last attempt judged these very results files."""
        return set(map(stamp, parts)) == set(self.state.stamps)

    def without_outcome(self) -> State:
        """The state to leave behind when there was nothing to judge."""
        return dataclasses.replace(self.state, outcome=None)

    def after(self, results: Results, parts: Iterable[Results], *, cancelled: bool = False) -> State:
        """The state to leave behind. `parts` are the results files that `results` came from."""
        sampled = tuple(case for case in results.cases if case.status != "skipped")
        memory = remember(dataclasses.replace(results, cases=sampled))
        # What this run skipped, or never reached, is still known.
        judged = {case_key(case.id) for case in sampled}
        kept = set(self.state.memory.passed) - judged if self.state.went_red else set()
        # Sorted keys compress better.
        memory = dataclasses.replace(memory, passed=tuple(sorted({*memory.passed, *kept})))
        outcome = outcome_of(results)
        # A case that was carried over drew no samples, so those of the earlier attempt stay in force.
        earlier = self.state.outcome.shown if self.state.outcome else {}
        still_shown = {case: earlier[case] for case in outcome.acceptable or () if case in earlier}
        outcome = dataclasses.replace(outcome, shown=still_shown | outcome.shown)
        return dataclasses.replace(
            self.state,
            memory=memory,
            went_red=self.state.went_red or results.red or results.status in ("fail", "error", "new"),
            outcome=None if cancelled else outcome,
            stamps=tuple(map(stamp, parts)),
        )


def read_history(
    blank: State, context: Context, checks: Sequence[str], comment: str | None, others: Iterable[str]
) -> History:
    """From the texts of our check runs, newest first, of our comment, and of other jobs' check runs.

    Anyone with write access can edit the comment, so its state counts only where there is no check run.
    """
    commented = [] if comment is None else [comment]
    texts = checks or commented
    states = list(_readable(texts))
    matching = [state for state in states if state.key == blank.key]
    if not matching:
        return _afresh(blank, context, _why_lost(blank, context, states, damaged=len(states) < len(texts)))
    # A job publishes once in each attempt of a run. A second state from one attempt is another job's.
    attempts = [attempt for attempt in (context.run_attempt, *(s.run_attempt for s in matching)) if attempt]
    if len(set(attempts)) < len(attempts):
        return _afresh(blank, context, _SHARED)
    own = matching[0]
    if not own.red and any(state.key == own.key and state.red for state in _readable(commented)):
        # A later run may have failed to write its check run. The green verdict must be earned again.
        own = dataclasses.replace(own, outcome=None)
    merged = (state for state in _readable(others) if set(own.stamps) & set(state.stamps))
    return History(own, next(merged, None))


def _afresh(blank: State, context: Context, lost: str) -> History:
    return History(dataclasses.replace(blank, memory=Memory(attempt=context.attempt - 1)), lost=lost)


def _why_lost(blank: State, context: Context, states: Sequence[State], *, damaged: bool) -> str:
    if damaged:
        return "is damaged"
    ran_before = any((state.commit, state.event) == (blank.commit, blank.event) for state in states)
    if ran_before and context.event not in LOOKS_FOR_DRIFT:
        return "is stale, since the baselines, settings or inputs have changed"
    return "is missing" if context.attempt > 1 or context.relabeled else ""


def outcome_of(results: Results) -> CommitOutcome:
    counts = results.counts
    suite = [case.status for case in results.cases if case.is_suite]
    acceptable = _acceptable(results)
    return CommitOutcome(
        results.red,
        results.status,
        passed=counts["pass"],
        failed=counts["fail"] + counts["error"] + counts["new"] + suite.count("fail"),
        inconclusive=counts["inconclusive"],
        changed=counts["changed"],
        headline=headline(results),
        problems=tuple(Problem(one.kind, one_line(one.title)) for one in results.problems[:_PROBLEMS_KEPT]),
        acceptable=node_ids(acceptable),
        shown={case.id: samples for case in acceptable if (samples := _shown(case))},
        refreshable=node_ids(filter(is_refreshable, results.behaviors)),
    )


def stamp(results: Results) -> str:
    """Tells one results file from every other, even from one that another job wrote in the same second."""
    cases = [(case.id, case.status, [draw.seconds for draw in case.basis.draws]) for case in results.cases]
    return digest([str(results.shard), results.created, results.attempt, cases], 8)


def node_ids(cases: Iterable[Verdict]) -> dict[str, str]:
    """By case id, which is how a `Plan` selects cases."""
    return {case.id: case.source.test for case in cases if case.source}


def _acceptable(results: Results) -> list[Verdict]:
    """Worst first, since the last ones are dropped when the state has no room."""
    wanted = acceptable_tests(results)
    return worst_first(case for case in results.behaviors if case.id in wanted)


def _shown(case: Verdict) -> tuple[Sample, ...]:
    samples = spread(valid(case.basis.draws), _SAMPLES_KEPT)
    # The time stays, since the gate uses it to recognize today's date in an answer.
    return tuple(Sample(sample.output, sample.scores, at=sample.at) for sample in samples)


def _readable(texts: Iterable[str]) -> Iterable[State]:
    for text in texts:
        try:
            yield unpack(text)
        except BehaviorError:
            continue
