"""The pull request comment, which is also the check run's summary and the step summary."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from behaviorci.core.results import BaselineEdit, Problem, Results
from behaviorci.core.verdicts import Status, Verdict
from behaviorci.report import summary
from behaviorci.report.case import (
    ATTENTION,
    Movement,
    attempted,
    facts,
    is_reworded,
    movement,
    reason,
    remarks,
    sample_time,
    would_catch,
)
from behaviorci.report.diff import case_diff
from behaviorci.report.gfm import UNFOLD, Section, code, fenced, fit, folded, prose, row, size, table_head
from behaviorci.report.plain import ID_LENGTH, count, excerpt, label, log_safe, one_line
from behaviorci.report.unified import unified

T = TypeVar("T")

# What is in view before anything is unfolded.
_OPEN_ROWS = 6
_OPEN_CASES = 2
_OPEN_ID_LENGTH = 44
_OPEN_TRACEBACK_LINES = 6
_CELL_LENGTH = 160
_DIFF_LINES = 12
_TRACEBACK_LINES = 30
_ICONS = {"red": "❌", "warning": "⚠️", "green": "✅"}
_SETTLED: dict[Status, str] = {"recorded": "recorded", "skipped": "skipped", "pass": "passed"}
_DEFAULT_REST = "`behaviorci report RESULTS --format html` shows everything."


@dataclass(frozen=True)
class MarkdownOptions:
    max_bytes: int = 60_000
    name: str = ""  # Tells the reports of several jobs apart.
    accept_label: str = ""
    rest: str = ""  # Trusted Markdown that says where the full report is, for when this one is cut.
    notices: tuple[str, ...] = ()  # Trusted Markdown paragraphs, shown near the top.
    pull_request: bool = True


def markdown_report(results: Results, options: MarkdownOptions = MarkdownOptions()) -> str:
    """At most `options.max_bytes` of UTF-8. What does not fit is left out, least important first."""
    results = summary.with_common_notes_once(results)
    cases, problems, notes = summary.needing_attention(results), results.problems, results.notes
    now = "This PR" if options.pull_request else "This run"
    table = table_head("", "Behavior", "Baseline", now, "Change (95% interval)")
    evidence_of = partial(_evidence, today=results.created)

    title, footer = Section([_title(results, options)]), Section([_footer(results)])
    top = [
        Section((f"{notice}\n\n" for notice in options.notices), share=0.5),
        Section((_row(case, _OPEN_ID_LENGTH) for case in cases[:_OPEN_ROWS]), table),
    ]
    more_rows = _fold("{} more", _row, cases[_OPEN_ROWS:], table, share=0.85)
    context = [
        Section(map(_problem, problems[:_OPEN_CASES]), share=0.5),
        _fold("More problems ({})", _problem, problems[_OPEN_CASES:], share=0.2),
        Section((f"> {prose(one_line(note, 1000))}\n\n" for note in notes), share=0.1, total=len(notes)),
    ]
    next_steps = Section(_next_steps(results, options))
    telling = list(filter(_has_more_than_its_row, cases))
    evidence = Section(map(evidence_of, telling[:_OPEN_CASES]))
    more_evidence = _fold("Details of {} more", evidence_of, telling[_OPEN_CASES:])
    review, settled = _review(results), _settled(results)

    cut = log_safe(f"This report was shortened to fit. {options.rest or _DEFAULT_REST}\n\n")
    cut = cut if 2 * size(cut) <= options.max_bytes else ""
    by_importance = [title, footer, *top, next_steps, *context, evidence, *review, more_rows, more_evidence]
    if fit([*by_importance, *settled], options.max_bytes - size(cut)):
        cut = ""
    # What to do stays on the first screen, even under a long table.
    middle = [evidence, next_steps] if len(cases) <= _OPEN_CASES else [next_steps, evidence]
    page = [title, *top, more_rows, *context, *middle, more_evidence, *review, *settled]
    return "".join(section.text for section in page) + cut + footer.text.removesuffix("\n")


def _fold(
    title: str, draw: Callable[[T], str], entries: Sequence[T], head: str = "", share: float = 1.0
) -> Section:
    """A collapsed list. The title has a place for the number of entries."""
    opening = folded(title.format(f"{len(entries):,}")) + head
    return Section(map(draw, entries), opening, UNFOLD, share, len(entries))


def _title(results: Results, options: MarkdownOptions) -> str:
    name = f" ({prose(one_line(options.name, 80))})" if options.name else ""
    return f"### {_ICONS[summary.tone(results)]} BehaviorCI{name}: {prose(summary.headline(results))}\n"


def _footer(results: Results) -> str:
    parts = [*summary.footer(results), f"attempt {results.attempt}", summary.baselines_used(results)]
    return _small_print(parts) + "\n"


def _small_print(parts: Sequence[str]) -> str:
    return f"<sub>{' · '.join(prose(part) for part in parts if part)}</sub>"


def _row(case: Verdict, id_length: int = ID_LENGTH) -> str:
    icon = _ICONS["red" if case.red else "warning" if case.status in ATTENTION else "green"]
    return row(icon, *_cells(label(case.id, id_length), case))


def _cells(name: str, case: Verdict) -> tuple[str, str, str, str]:
    """What it is, before, after and the change."""
    moved = movement(case)
    change = _lines(moved.effect, _interval(moved)) or prose(one_line(reason(case), _CELL_LENGTH))
    if case.status not in ("fail", "pass"):
        change = _lines(f"**{case.status}**", change)
    return (
        _lines(code(name), moved.signal and f"↳ {prose(moved.signal)}"),
        prose(moved.before),
        prose(moved.after),
        change,
    )


def _interval(moved: Movement) -> str:
    # Small print overlaps itself when it wraps.
    unbroken = moved.interval.replace(" ", "\N{NO-BREAK SPACE}")
    return unbroken and f"{code(moved.bar)} <sub>{unbroken}</sub>"


def _lines(*lines: str) -> str:
    return "<br>".join(filter(None, lines))


def _has_more_than_its_row(case: Verdict) -> bool:
    is_cut = len(case.reason) > _CELL_LENGTH or len(case.id) > _OPEN_ID_LENGTH
    return bool(is_cut or case.change or case.details or remarks(case) or facts(case))


def _evidence(case: Verdict, today: str) -> str:
    blocks = [f"**{code(label(case.id) or ' ')}**: {prose(reason(case) or case.status)}"]
    if rows := case_diff(case):
        blocks.append(fenced(unified(rows, _DIFF_LINES), "diff"))
    if case.details:
        blocks.append(_details(case.details))
    blocks.append("\n".join(f"- {prose(remark)}" for remark in remarks(case)))
    if small_print := facts(case, today):
        blocks.append(_small_print(small_print))
    return "\n\n".join(filter(None, blocks)) + "\n\n"


def _details(text: str) -> str:
    shown = excerpt(text, _TRACEBACK_LINES)
    if shown.count("\n") < _OPEN_TRACEBACK_LINES:
        return fenced(shown)
    return f"{folded('Details')}{fenced(shown)}\n{UNFOLD}".rstrip()


def _problem(problem: Problem) -> str:
    where = f" at {code(label(f'{problem.source.path}:{problem.source.line}'))}" if problem.source else ""
    details = f"{_details(problem.details)}\n\n" if problem.details else ""
    return f"**Problem:** {prose(one_line(problem.title))}{where}\n\n{details}"


def _next_steps(results: Results, options: MarkdownOptions) -> Iterator[str]:
    if advice := summary.advice(results, "this PR" if options.pull_request else "this change"):
        yield prose(" ".join(advice)) + "\n\n"
    if accept := summary.acceptance(results, from_top=True):
        way = "Then"
        if options.accept_label and options.pull_request and any(map(summary.is_acceptable, results.cases)):
            way = f"Add the label {code(label(options.accept_label))}, or"
        command = f":\n\n{fenced(accept.command, 'sh')}" if accept.command else "."
        yield f"**{accept.question}** {way} {prose(accept.how)}{command}\n"


def _review(results: Results) -> list[Section]:
    """What changed around the tests: baselines and settings."""
    edits, settings = summary.edits_to_review(results), results.setting_changes
    compared = [edit.verdict for edit in edits if edit.verdict]
    table = table_head("", "Edit", "Baseline", "Old", "New", "Change (95% interval)")
    prune = "No test owns these. `behaviorci prune` removes them.\n\n"
    return [
        Section(map(_edit_row, edits[:_OPEN_ROWS]), f"#### Baseline edits\n\n{table}", share=0.3),
        _fold("{} more", _edit_row, edits[_OPEN_ROWS:], table, share=0.3),
        _fold("Old against new ({})", partial(_evidence, today=results.created), compared, share=0.2),
        Section(map(_bullet, settings), "#### Changed settings\n\n", share=0.1, total=len(settings)),
        _fold("Orphaned baselines ({})", _bullet, results.orphans, prune, share=0.1),
    ]


def _bullet(text: str) -> str:
    return f"- {code(label(text))}\n"


def _edit_row(edit: BaselineEdit) -> str:
    icon = _ICONS["warning" if summary.weakens(edit) else "green"]
    action = "**worse**" if edit.verdict and edit.verdict.status == "fail" else edit.action
    name = label(edit.id)
    return row(icon, action, *(_cells(name, edit.verdict) if edit.verdict else (code(name), "", "", "")))


def _settled(results: Results) -> list[Section]:
    """The cases that need no attention, folded away."""
    reworded = list(filter(is_reworded, results.cases))
    sections = [_fold("Reworded passes ({})", partial(_evidence, today=results.created), reworded, share=0.4)]
    table = table_head("Behavior", "Result", "Would catch", "Valid samples")
    for status, outcome in _SETTLED.items():
        # Those with something to say come first, in case the list is cut.
        cases = sorted((case for case in results.cases if case.status == status), key=lambda c: not c.notes)
        noted = sum(bool(case.notes) for case in cases)
        # The pooled test is listed, but it is no behavior.
        title = f"{results.counts[status]:,} {outcome}" if results.counts[status] else "The pooled test"
        title += f" ({count(noted, 'note')})" if noted else ""
        sections.append(_fold(title, _settled_row, cases, table, 1.0 if status == "pass" else 0.5))
    return sections


def _settled_row(case: Verdict) -> str:
    moved = movement(case)
    result = prose(one_line(reason(case), _CELL_LENGTH))
    if moved.interval:
        result = _lines(prose(f"{moved.before} → {moved.after}"), _interval(moved))
    return row(
        code(label(case.id)),
        _lines(result, *map(prose, remarks(case))),
        prose(would_catch(case)),
        _lines(f"{case.samples:,} of {attempted(case):,}" if attempted(case) else "", sample_time(case)),
    )
