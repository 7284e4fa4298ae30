"""What the run sent to model providers: how requests changed, what was replayed, and what it cost."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from behaviorci.core.results import Results
from behaviorci.core.traffic import RequestDifference, Traffic, Usage
from behaviorci.core.verdicts import Verdict
from behaviorci.report.diff import Row, edit_rows
from behaviorci.report.outcomes import outcome_counts, worst_first
from behaviorci.report.plain import age, capitalized, count, dollars, number, one_line, sentence

_PART_LENGTH = 120
_CENT = 0.01  # Below this, the cost of one sample is hard to read.


@dataclass(frozen=True)
class RequestChange:
    """One difference in the requests, with the cases that it affected, worst first."""

    difference: RequestDifference
    cases: Sequence[Verdict]
    is_example: bool = False  # The same part differs in another way in each case, and this is the first's.

    @property
    def title(self) -> str:
        part = capitalized(one_line(self.difference.part, _PART_LENGTH))
        return f"{part} changed in {count(len(self.cases), 'case')}"

    @property
    def outcomes(self) -> str:
        return ", ".join(f"{amount:,} {words}" for words, amount in outcome_counts(self.cases))

    @property
    def costs(self) -> list[str]:
        return usage_change([case.traffic for case in self.cases if case.traffic])

    @property
    def rows(self) -> list[Row]:
        return edit_rows(self.difference.before, self.difference.after)


def request_changes(results: Results) -> list[RequestChange]:
    """Each difference once. Those behind the most red cases come first."""
    affected: dict[RequestDifference, list[Verdict]] = defaultdict(list)
    for case in worst_first(case for case in results.behaviors if case.traffic and case.traffic.differences):
        for difference in dict.fromkeys(case.traffic.differences if case.traffic else ()):
            affected[difference].append(case)
    found = [RequestChange(difference, cases) for difference, cases in affected.items() if len(cases) > 1]
    # A part such as the retrieved context differs in every case in its own way. One example stands for all.
    lone: dict[str, list[RequestDifference]] = defaultdict(list)
    for difference, cases in affected.items():
        if len(cases) == 1:
            lone[difference.part].append(difference)
    for differences in lone.values():
        by_id = {case.id: case for difference in differences for case in affected[difference]}
        found.append(RequestChange(differences[0], list(by_id.values()), is_example=len(differences) > 1))
    return sorted(found, key=lambda change: (-sum(case.red for case in change.cases), -len(change.cases)))


def is_replayed(case: Verdict) -> bool:
    """Whether recorded answers served every sample, so that the model itself was not checked."""
    traffic = case.traffic
    return bool(traffic and traffic.replayed and not traffic.sent.requests and not traffic.differences)


def is_refreshable(case: Verdict) -> bool:
    """Whether it passed on requests that are not on record. It goes live in every run, until they are stored."""
    traffic = case.traffic
    if case.status != "pass" or not traffic or traffic.obstacle or not case.settings.store_outputs:
        return False
    # Without `after`, only a shared fixture asked the model, and its requests are never stored.
    asked_model = traffic.sent.requests > 0 and traffic.after is not None
    return asked_model and (bool(traffic.differences) or not traffic.recorded)


def replay_summary(cases: Sequence[Verdict], today: str, subject: str = "") -> str:
    """A sentence on those of the cases that were replayed."""
    recorded = [case.traffic.recorded for case in cases if case.traffic and is_replayed(case)]
    if not recorded:
        return ""
    follows_changes = any(case.traffic.differences for case in cases if case.traffic)
    subject = subject or count(len(recorded), "other case" if follows_changes else "case")
    text = f"{subject} sent the same requests as before, and got the recorded answers"
    if days := {moment[:10] for moment in recorded if moment}:
        text += f"{', the oldest' if len(days) > 1 else ''} from {age(min(days), today)}"
    return f"{text}. The model was not asked again."


def obstacles(results: Results) -> list[tuple[str, list[Verdict]]]:
    """What keeps cases from replaying, as a sentence with its cases, commonest first."""
    blocked: dict[str, list[Verdict]] = defaultdict(list)
    for case in results.behaviors:
        if case.traffic and case.traffic.obstacle:
            blocked[case.traffic.obstacle].append(case)
    return [
        (sentence(f"{count(len(cases), 'case')} cannot be replayed: {one_line(obstacle, 500)}"), cases)
        for obstacle, cases in sorted(blocked.items(), key=lambda entry: -len(entry[1]))
    ]


def run_usage(results: Results) -> list[str]:
    """Samples always; requests, tokens and cost where the requests could be seen."""
    seen = [case.traffic for case in results.cases if case.traffic]
    replayed = sum(traffic.replayed for traffic in seen)
    on_base = sum(case.standing.blame.calls for case in results.cases if case.standing.blame)
    shares = {"replayed": replayed, "on the base commit": on_base}
    among = ", ".join(f"{amount:,} {words}" for words, amount in shares.items() if amount)
    parts = [count(results.calls + replayed, "sample") + (f" ({among})" if among else "")]
    if not seen:
        return parts
    sent = [traffic.sent for traffic in seen if traffic.sent.requests]
    requests = count(sum(usage.requests for usage in sent), "request")
    if throttled := sum(traffic.throttled for traffic in seen):
        requests += f", {throttled:,} of them throttled"
    parts.append(f"{requests} (without the base commit's)" if on_base else requests)
    if tokens := sum(map(_tokens, sent)):
        parts.append(count(tokens, "token") if all(map(_is_metered, sent)) else f"at least {tokens:,} tokens")
    if cost := sum(usage.cost or 0 for usage in sent):
        is_whole = all(usage.cost is not None for usage in sent)
        parts.append(f"{'about' if is_whole else 'at least'} {dollars(cost)}")
    return parts


def usage_change(traffics: Sequence[Traffic]) -> list[str]:
    """The tokens and the cost of an average sample, now and when it was recorded."""
    pairs = [
        ((traffic.before, traffic.before_samples), (traffic.after, traffic.after_samples))
        for traffic in traffics
        if traffic.before and traffic.after and traffic.before_samples > 0 and traffic.after_samples > 0
    ]
    if not pairs:
        return []
    sides = [[before for before, _ in pairs], [after for _, after in pairs]]
    parts = []
    was, now = (sum(_tokens(usage) / samples for usage, samples in side) / len(side) for side in sides)
    if was and now and all(_is_metered(usage) for side in sides for usage, _ in side):
        parts.append(f"{number(round(now))} tokens a sample (was {number(round(was))})")
    if all(usage.cost for side in sides for usage, _ in side):
        was, now = (sum((usage.cost or 0) / samples for usage, samples in side) / len(side) for side in sides)
        times, unit = (1, "a sample") if max(was, now) >= _CENT else (1000, "for 1,000 samples")
        parts.append(f"{dollars(times * now)} {unit} (was {dollars(times * was)})")
    return parts


def _is_metered(usage: Usage) -> bool:
    """A stream may end without a count of its tokens."""
    return not any(model.unmetered for model in usage.models)


def _tokens(usage: Usage) -> int:
    return usage.input_tokens + usage.output_tokens
