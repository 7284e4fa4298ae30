"""The accept label: record the reported behavior afresh, and commit it if it is what the reviewer saw."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime

from behaviorci.action.base import Base, fetch_commit
from behaviorci.action.commit_contents import CommitContents
from behaviorci.action.job import Job
from behaviorci.action.showing import recordings_table, with_previews
from behaviorci.core.errors import BehaviorError
from behaviorci.core.plan import Plan
from behaviorci.core.results import Results
from behaviorci.core.verdicts import SUITE, Basis, Verdict
from behaviorci.engine.rulings import as_last_attempt
from behaviorci.github.accept import commit_files, refusal, remove_label
from behaviorci.github.api import ApiError
from behaviorci.github.history import History, outcome_of
from behaviorci.github.masking import masked
from behaviorci.github.publisher import Report
from behaviorci.github.pulls import current_head
from behaviorci.github.state import CommitOutcome, State
from behaviorci.report.gfm import code, prose
from behaviorci.report.plain import count

_GETTING_CHECKS = (
    "GitHub does not check a commit that a workflow's own token pushed. To start its checks, approve the "
    "waiting run if one is shown; or else close and reopen this pull request, or push any commit."
)
_UNSHOWN = "no samples from the report were kept to check a recording against. Use the local command"


class NotAcceptedError(Exception):
    """Completes the sentence "Nothing was accepted: ...". `evidence` is Markdown to show below it."""

    def __init__(self, reason: str, evidence: str = "") -> None:
        super().__init__(reason)
        self.evidence = evidence


def reviewed_state(job: Job, history: History) -> State:
    """The state with the verdict that the label answers. For a shard that is the merging job's."""
    if refused := refusal(job.api, job.context):
        raise NotAcceptedError(refused)
    state = history.merged if job.inputs.shard else history.state
    if not state or not state.outcome or _came_after(state.published, job.context.updated):
        raise NotAcceptedError("this commit had no verdict to review yet. Read it, and add the label again")
    _require_work(state.outcome)
    return state


def accept(job: Job, reviewed: State, own: State) -> CommitOutcome:
    """`own` is the state that this job publishes with its report."""
    outcome = reviewed.outcome
    assert outcome
    wanted = {case: test for case, test in (outcome.acceptable or {}).items() if case in outcome.shown}
    with _declining_on_error():
        branch = fetch_commit(job.top, job.scratch / "branch", job.context.commit, job.context, job.token)
    recording = _run(job, "Record the accepted cases", wanted, "--behaviorci-update")
    unseen = [case for case in recording.cases if case.status == "recorded" and case.id not in outcome.shown]
    if unseen and not job.inputs.shard:
        return _ask_again(job, recording, unseen, reviewed)
    refresh = _run(job, "Store the exchanges of passed cases", outcome.refreshable, "--behaviorci-refresh")
    agreed, refused = _vetted(job, recording, outcome)
    warnings = [_refusal_notice(refused)] if refused else []

    with _declining_on_error():
        contents = CommitContents(job.top, job.top / (recording.root or refresh.root), job.output.redactor)
        contents.add_baselines(agreed)
        refreshed = contents.add_refreshed(case for case in refresh.behaviors if case.status == "pass")
        if not contents.files:
            raise NotAcceptedError(_why_nothing(recording, refresh, refused), "".join(warnings))
        holds = _inventory(len(agreed), refreshed)
        commit = _commit(job, contents, holds, branch)

    news = [f"**Accepted by {code(job.context.sender)}.** Commit {commit} holds {holds}. {_GETTING_CHECKS}"]
    if agreed:
        news.append(recordings_table(agreed, "Committed"))
    if unshown := len(outcome.acceptable or ()) - len(wanted):
        warnings.append(f"⚠️ {count(unshown, 'case')} could not be accepted: {_UNSHOWN}.")
    spent = {case.id: case.calls for case in refused}
    done = [case for case in (*refresh.behaviors, *recording.cases) if case.id not in spent]
    results = _with_the_rest(recording if wanted else refresh, done, spent, reviewed)
    report = Report(masked(results, job.output.redactor), own, [*news, *warnings], moved_to=commit)
    return job.conclude(report)


def decline(job: Job, error: NotAcceptedError) -> None:
    message = f"Nothing was accepted: {error}"
    if not message.endswith((".", "?")):
        message += "."
    job.output.log("warning", message, title="BehaviorCI")
    notice = f"⚠️ {prose(message)}\n\n{error.evidence}".rstrip()
    job.output.add_summary(notice)
    job.publisher.add_notice(notice)


def take_label_off(job: Job) -> None:
    """So that it can be added again, and never looks like standing approval."""
    with job.publisher.warning_if_failed("The label was not removed"):
        remove_label(job.api, job.context)


def report_for_shards(job: Job) -> None:
    """The first shard has done the accepting, but only the merging job has the comment."""
    with suppress(ApiError):
        if current_head(job.api, job.context.pull or 0) == job.context.commit:
            job.publisher.add_notice("⚠️ Nothing was accepted. The first shard's summary says why.")
        else:
            job.publisher.add_notice(
                f"**The branch has moved. The first shard's summary says what was accepted.** {_GETTING_CHECKS}"
            )


def _came_after(published: str, labeled: str) -> bool:
    """A label that was added while the tests ran cannot have meant their verdict."""
    if not (published and labeled):
        return False
    return datetime.fromisoformat(published) > datetime.fromisoformat(labeled.replace("Z", "+00:00"))


def _require_work(outcome: CommitOutcome) -> None:
    if outcome.acceptable is None:
        raise NotAcceptedError("the list of failing cases is incomplete. Use the local command")
    if outcome.shown or outcome.refreshable:
        return
    if outcome.acceptable:
        raise NotAcceptedError(_UNSHOWN)
    raise NotAcceptedError(
        "no case is failing, changed, improved or new, apart from any errors and broken rules"
    )


def _run(job: Job, title: str, cases: Mapping[str, str], flag: str) -> Results:
    results = job.project.run_again(title, Plan(only=dict(cases)), [flag]) if cases else Results(())
    if job.supervisor.cancelled:
        raise NotAcceptedError("the job was cancelled")
    return results


@contextmanager
def _declining_on_error() -> Iterator[None]:
    try:
        yield
    except BehaviorError as error:
        raise NotAcceptedError(str(error)) from None
    except ApiError as error:
        fix = "The job needs the permission contents: write" if error.refused else "Has the branch moved?"
        raise NotAcceptedError(f"the commit failed: {error}. {fix}") from None


def _commit(job: Job, contents: CommitContents, holds: str, branch: Base) -> str:
    # The checkout is a merge with the base. Committing a file that the base has changed would leave a conflict.
    if conflicts := sorted(contents.files.keys() & set(branch.changed)):
        raise NotAcceptedError(
            f"the base branch has changed {conflicts[0]}. Update this branch, and add the label again"
        )
    # Ids stay out of the message: GitHub acts on "fixes #12" and "[skip ci]" anywhere in it.
    message = f"Accept {holds}\n\nRecorded afresh at the request of {job.context.sender}.\n"
    job.api.start_afresh()
    return commit_files(job.api, job.context, contents.files, message)


def _ask_again(job: Job, recording: Results, unseen: Sequence[Verdict], reviewed: State) -> CommitOutcome:
    """A test stops at its first new case, so recording may meet more. They are shown now, for the next label."""
    assert reviewed.outcome
    met = [
        dataclasses.replace(
            case, status="new", reason="it has no baseline yet", basis=Basis(draws=baseline.samples)
        )
        for case in unseen
        if (baseline := case.basis.baseline)
    ]
    spent = {case.id: case.calls for case in recording.cases}
    results = with_previews(masked(_with_the_rest(recording, met, spent, reviewed), job.output.redactor))
    earlier, now = reviewed.outcome, outcome_of(results)
    acceptable = {**(earlier.acceptable or {}), **(now.acceptable or {})}
    outcome = dataclasses.replace(
        now, acceptable=acceptable, shown=earlier.shown | now.shown, refreshable=earlier.refreshable
    )
    notice = (
        f"⚠️ Nothing was accepted yet: recording met {count(len(met), 'new case')} that the report had not "
        "shown. Read them below, and add the label again."
    )
    return job.conclude(Report(results, dataclasses.replace(reviewed, outcome=outcome), [notice]))


def _vetted(job: Job, recording: Results, outcome: CommitOutcome) -> tuple[list[Verdict], list[Verdict]]:
    """The recorded cases that may be committed, and those that may not; both redacted."""
    from behaviorci.action.agreement import agrees

    recorded = [case for case in recording.cases if case.status == "recorded"]
    agreed: list[Verdict] = []
    refused: list[Verdict] = []
    for case in recorded:
        clean, baseline, shown = (
            masked(case, job.output.redactor),
            case.basis.baseline,
            outcome.shown.get(case.id),
        )
        # A value that was masked only after it had been sampled is still in the file.
        is_clean = baseline == clean.basis.baseline
        is_sound = baseline and shown and is_clean and agrees(baseline, shown, case.settings, len(recorded))
        (agreed if is_sound else refused).append(clean)
    return agreed, refused


def _refusal_notice(refused: Sequence[Verdict]) -> str:
    advice = (
        f"⚠️ **{count(len(refused), 'recording')} not committed,** for differing from the samples in the report "
        "or holding a masked value. If the provider was in trouble, add the label again once it is over. "
        "If these answers are meant, use the local command."
    )
    return f"{advice}\n\n{recordings_table(refused, 'Recorded, and not committed')}"


def _why_nothing(recording: Results, refresh: Results, refused: Sequence[Verdict]) -> str:
    if refused:
        return "the recording is not what the report showed"
    results = recording if recording.cases or recording.problems else refresh
    causes = [problem.title for problem in results.problems]
    causes += [
        f"{case.id}: {case.reason}" for case in results.cases if case.status not in ("pass", "skipped")
    ]
    return f"nothing could be recorded ({causes[0]})" if causes else "there was nothing to store"


def _inventory(baselines: int, refreshed: int) -> str:
    parts = [count(baselines, "new baseline")] if baselines else []
    if refreshed:
        parts.append(f"the exchanges of {count(refreshed, 'passed case')}")
    return " and ".join(parts)


def _with_the_rest(
    results: Results, done: Sequence[Verdict], spent: Mapping[str, int], reviewed: State
) -> Results:
    """The cases that the label's run has `done`, and those that it leaves unsettled.

    `spent` has the calls of the recordings that were not committed.
    """
    cases = {case.id: case for case in done if case.status != "skipped"}
    is_suite_accepted = not spent and any(case.status == "recorded" for case in done)
    for name, attempts in reviewed.memory.unsettled.items():
        if name not in cases and not (name == SUITE and is_suite_accepted):
            left = as_last_attempt(name, attempts, results.settings)
            cases[name] = dataclasses.replace(left, calls=spent.get(name, 0))
    earlier = reviewed.outcome.problems if reviewed.outcome else ()
    return dataclasses.replace(
        results,
        cases=tuple(cases.values()),
        problems=(*results.problems, *earlier),
        attempt=reviewed.memory.attempt,
    )
