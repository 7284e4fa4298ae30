"""The pull request comment, which is also the check run's summary and the step summary."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from behaviorci.core.results import BaselineEdit, Problem, Results
from behaviorci.core.verdicts import Status, Verdict
from behaviorci.report import summary
from behaviorci.report.case import (
    ATTENTION,
    attempted,
    facts,
    is_reworded,
    movement,
    reason,
    remarks,
    typical_seconds,
    would_catch,
)
from behaviorci.report.diff import case_diff
from behaviorci.report.gfm import UNFOLD, Section, code, fenced, fit, folded, prose, row, size, table_head
from behaviorci.report.plain import count, duration, excerpt, label, log_safe, one_line
from behaviorci.report.unified import unified

# What is in view before anything is unfolded.
_OPEN_ROWS = 8
_OPEN_CASES = 2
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
    attention = summary.needing_attention(results)
    table = table_head(
        "", "Behavior", "Baseline", "This PR" if options.pull_request else "This run", "Change (95% interval)"
    )
    later_rows, later_cases = attention[_OPEN_ROWS:], attention[_OPEN_CASES:]

    title = Section([_title(results, options)])
    notices = Section((f"{notice}\n\n" for notice in options.notices), share=0.5)
    problems = Section(map(_problem, results.problems), share=0.3, total=len(results.problems))
    rows = Section(map(_row, attention[:_OPEN_ROWS]), table)
    more_rows = _fold(f"{len(later_rows):,} more", map(_row, later_rows), len(later_rows), table, share=0.6)
    evidence = Section(map(_evidence, attention[:_OPEN_CASES]))
    more_evidence = _fold(
        f"Details of {count(len(later_cases), 'more behavior')}",
        map(_evidence, later_cases),
        len(later_cases),
    )
    next_steps = Section(_next_steps(results, options))
    review = _review(results)
    settled = _settled(results)
    footer = Section([_footer(results)])

    cut = log_safe(f"This report was shortened to fit. {options.rest or _DEFAULT_REST}\n\n")
    cut = cut if 2 * size(cut) <= options.max_bytes else ""
    first = [title, footer, notices, problems, rows, next_steps, evidence]
    if fit([*first, *review, more_rows, more_evidence, *settled], options.max_bytes - size(cut)):
        cut = ""
    page = [title, notices, problems, rows, more_rows, evidence, next_steps, more_evidence, *review, *settled]
    return "".join(section.text for section in page) + cut + footer.text.removesuffix("\n")


def _title(results: Results, options: MarkdownOptions) -> str:
    name = f" ({prose(one_line(options.name, 80))})" if options.name else ""
    return f"### {_ICONS[summary.tone(results)]} BehaviorCI{name}: {prose(summary.headline(results))}\n"


def _footer(results: Results) -> str:
    parts = [*summary.footer(results), f"attempt {results.attempt}", summary.baselines_used(results)]
    return _small_print(parts) + "\n"


def _small_print(parts: Sequence[str]) -> str:
    return f"<sub>{' · '.join(prose(part) for part in parts if part)}</sub>"


def _fold(title: str, items: Iterator[str], total: int, head: str = "", share: float = 1.0) -> Section:
    return Section(items, folded(title) + head, UNFOLD, share, total)


def _icon(case: Verdict) -> str:
    return _ICONS["red" if case.red else "warning" if case.status in ATTENTION else "green"]


def _row(case: Verdict) -> str:
    return row(_icon(case), code(label(case.id)), *_cells(case))


def _cells(case: Verdict) -> tuple[str, str, str]:
    """Before, after and the change."""
    moved = movement(case)
    change = _change(case) or prose(one_line(reason(case), 120))
    if case.status not in ("fail", "pass"):
        change = f"**{case.status}**" + (f": {change}" if change else "")
    return prose(moved.before), prose(moved.after), change


def _change(case: Verdict) -> str:
    moved = movement(case)
    return moved.interval and f"{moved.effect}<br>{code(moved.bar)} <sub>{moved.interval}</sub>"


def _evidence(case: Verdict) -> str:
    blocks = [f"**{code(label(case.id) or ' ')}**: {prose(reason(case) or case.status)}"]
    if rows := case_diff(case):
        blocks.append(fenced(unified(rows, _DIFF_LINES), "diff"))
    if case.details:
        blocks.append(_details(case.details))
    blocks.append("\n".join(f"- {prose(remark)}" for remark in remarks(case)))
    if small_print := facts(case):
        blocks.append(_small_print(small_print))
    return "\n\n".join(filter(None, blocks)) + "\n\n"


def _details(text: str) -> str:
    shown = excerpt(text, _TRACEBACK_LINES)
    if shown.count("\n") < _DIFF_LINES // 2:
        return fenced(shown)
    return f"{folded('Details')}{fenced(shown)}\n{UNFOLD}".rstrip()


def _problem(problem: Problem) -> str:
    where = f" at {code(label(f'{problem.source.path}:{problem.source.line}'))}" if problem.source else ""
    details = f"{_details(problem.details)}\n\n" if problem.details else ""
    return f"**Problem:** {prose(one_line(problem.title))}{where}\n\n{details}"


def _next_steps(results: Results, options: MarkdownOptions) -> Iterator[str]:
    sentences = [
        prose(text) for text in summary.advice(results, "this PR" if options.pull_request else "this change")
    ]
    accept = summary.acceptance(results, from_top=True)
    if accept:
        labelled = (
            options.accept_label and options.pull_request and any(map(summary.is_acceptable, results.cases))
        )
        way = f"Add the label {code(label(options.accept_label))}, or" if labelled else "Then"
        sentences.append(f"**{accept.question}** {way} {prose(accept.how)}{':' if accept.command else '.'}")
    if sentences:
        yield " ".join(sentences) + (
            f"\n\n{fenced(accept.command, 'sh')}\n" if accept and accept.command else "\n"
        )


def _review(results: Results) -> list[Section]:
    """What changed around the tests: baselines, settings and notes."""
    edits = summary.edits_to_review(results)
    shown, later = edits[:_OPEN_ROWS], edits[_OPEN_ROWS:]
    compared = [edit.verdict for edit in edits if edit.verdict and case_diff(edit.verdict)]
    table = table_head("", "Baseline", "Edit", "Old", "New", "Change (95% interval)")
    settings, notes, orphans = results.setting_changes, results.notes, results.orphans
    return [
        Section(map(_edit_row, shown), f"#### Baseline edits\n\n{table}", share=0.3),
        _fold(f"{count(len(later), 'more edit')}", map(_edit_row, later), len(later), table, share=0.3),
        _fold("Old against new outputs", map(_evidence, compared), len(compared), share=0.3),
        Section(
            (f"- {code(one_line(change))}\n" for change in settings),
            "#### Changed settings\n\n",
            share=0.1,
            total=len(settings),
        ),
        Section((f"> {prose(one_line(note, 1000))}\n\n" for note in notes), share=0.1, total=len(notes)),
        _fold(
            f"{count(len(orphans), 'orphaned baseline')}",
            (f"- {code(label(orphan))}\n" for orphan in orphans),
            len(orphans),
            "No test owns these. `behaviorci prune` removes them.\n\n",
            share=0.1,
        ),
    ]


def _edit_row(edit: BaselineEdit) -> str:
    icon = _ICONS["warning" if summary.weakens(edit) else "green"]
    worse = " for the worse" if edit.verdict and edit.verdict.status == "fail" else ""
    cells = _cells(edit.verdict) if edit.verdict else ("", "", "")
    return row(icon, code(label(edit.id)), edit.action + worse, *cells)


def _settled(results: Results) -> list[Section]:
    """The cases that need no attention, folded away."""
    reworded = [case for case in results.cases if is_reworded(case)]
    sections = [
        _fold(
            f"{len(reworded):,} reworded, with the same meaning",
            map(_evidence, reworded),
            len(reworded),
            share=0.4,
        )
    ]
    table = table_head("Behavior", "Result", "Would catch", "Valid samples", "Time")
    for status, title in _SETTLED.items():
        # Those with something to say come first, in case the list is cut.
        cases = sorted(
            (case for case in results.cases if case.status == status), key=lambda c: not remarks(c)
        )
        share = 1.0 if status == "pass" else 0.5
        if results.counts[status]:
            sections.append(
                _fold(
                    f"{results.counts[status]:,} {title}", map(_settled_row, cases), len(cases), table, share
                )
            )
    return sections


def _settled_row(case: Verdict) -> str:
    moved = movement(case)
    if moved.interval:
        result = (
            f"{prose(moved.before)} → {prose(moved.after)}<br>{code(moved.bar)} <sub>{moved.interval}</sub>"
        )
    else:
        result = prose(one_line(reason(case), 200))
    seconds = typical_seconds(case.draws)
    return row(
        code(label(case.id)),
        "<br>".join(filter(None, [result, *map(prose, remarks(case))])),
        prose(would_catch(case)),
        f"{case.samples:,} of {attempted(case):,}" if attempted(case) else "",
        duration(seconds) if seconds else "",
    )
