"""How two outputs differ: by word for text, by field for JSON, by call for trajectories."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

from behaviorci.core.alignment import Run, align
from behaviorci.core.codec import decode
from behaviorci.core.errors import BehaviorError
from behaviorci.core.replies import REPLY, TOOL_CALLS, is_reply_with_calls, is_steps
from behaviorci.core.samples import unpacked
from behaviorci.report.plain import clip, count, label, printable
from behaviorci.report.variation import VARIES

# Thai, kana and Han put no spaces between words, so each character is a token.
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
# Compiled on first use, since those ranges make that slow, and a green run draws no diff.
_TOKEN = rf"(?:[^\W{_UNSPACED}]+(?:['’.,][^\W{_UNSPACED}]+)*|\S)\s*"
_CONTEXT_WORDS = 12
_LEAST_SHARED = 0.4  # Below this the text was rewritten, and marks would cover nearly all of it.
_SIDE_LENGTH = 600
_MOST_ROWS = 40
_MOST_UNCHANGED_FIELDS = 4
_MOST_EARLIER_CALLS = 4  # Changed calls before the one that decided.
_STEP_KEYS = {"tool", "args", "server", "turn"}
_ABSENT = object()

_WordTest = Callable[[str, str], bool]  # Takes the old words and the new.


class Span(NamedTuple):
    text: str
    changed: bool = False


class Row(NamedTuple):
    """One text, field or call. A side that lacks it is empty."""

    old: tuple[Span, ...]
    new: tuple[Span, ...]
    same: bool = False


def diff(old: Any, new: Any, focus: str = "", is_usual: _WordTest | None = None) -> list[Row]:
    """`focus` is the field or tool that decided the verdict, which a long diff must not leave out.

    `is_usual` tells the changes of words in a text that are no news, and get no mark.
    """
    old_value, new_value = parsed(old), parsed(new)
    if is_trajectory(old_value) and is_trajectory(new_value):
        rows = _call_rows(old_value, new_value, focus)
    elif is_reply_with_calls(old_value) or is_reply_with_calls(new_value):
        rows = _reply_rows(old_value, new_value, focus)
    elif isinstance(old_value, dict | list) and isinstance(new_value, dict | list):
        rows = _field_rows(old_value, new_value, focus)
    else:
        rows = iter([word_row(as_text(old), as_text(new), is_usual=is_usual)])
    shown = list(islice(rows, _MOST_ROWS + 1))
    return shown if len(shown) <= _MOST_ROWS else [*shown[:-1], _unchanged("…")]


def edit_rows(before: str, after: str) -> list[Row]:
    """Lines that were edited, added or removed. An empty side is left out."""
    return [_changed(before or None, after or None)] if before or after else []


def as_text(output: Any) -> str:
    """An output as a person would read it."""
    if output and is_trajectory(output):
        return "\n".join(map(_call, output))
    if is_reply_with_calls(output):
        calls, reply, state = _parts(output)
        return "\n".join(as_text(part) for part in (calls, reply, state) if part not in ([], None, "", {}))
    return output if isinstance(output, str) else _json(output)


def is_readable(output: Any) -> bool:
    """Whether an output says more than its score does."""
    return isinstance(output, str | list | dict)


def word_row(old: str, new: str, prefix: str = "", is_usual: _WordTest | None = None) -> Row:
    old_words, new_words = re.findall(_TOKEN, old.strip()), re.findall(_TOKEN, new.strip())
    runs = _aligned_words([word.rstrip() for word in old_words], [word.rstrip() for word in new_words])
    shared = sum(run.old.stop - run.old.start for run in runs if run.same)
    rewritten = shared < _LEAST_SHARED * max(len(old_words), len(new_words))

    def is_marked(run: Run) -> bool:
        before, after = "".join(old_words[run.old]).strip(), "".join(new_words[run.new]).strip()
        return not rewritten and not (is_usual and is_usual(before, after))

    def side(words: list[str], parts: Iterable[slice]) -> Iterator[Span]:
        yield Span(prefix)
        if not words:
            yield Span("(empty)")
        for run, part in zip(runs, parts, strict=True):
            if run.same:
                yield Span(_context(words[part], before=run is not runs[-1], after=run is not runs[0]))
            else:
                text = "".join(words[part])
                yield Span(text.rstrip(), changed=is_marked(run))
                yield Span(text[len(text.rstrip()) :])

    return Row(
        clipped(side(old_words, (run.old for run in runs))),
        clipped(side(new_words, (run.new for run in runs))),
    )


def _aligned_words(old: list[str], new: list[str]) -> list[Run]:
    """An added or removed sentence gets its own full stop, not that of the sentence before it."""
    runs = align(old, new)
    for place in range(1, len(runs) - 1):
        before, edit, after = runs[place - 1 : place + 2]
        removed, added = old[edit.old], new[edit.new]
        if edit.same or (removed and added) or (removed or added)[:1] != old[after.old][:1]:
            continue
        runs[place - 1 : place + 2] = _moved(before, 0, 1), _moved(edit, 1, 1), _moved(after, 1, 0)
    return runs


def _moved(run: Run, start: int, stop: int) -> Run:
    old, new = (slice(part.start + start, part.stop + stop) for part in (run.old, run.new))
    return Run(run.same, old, new)


def _context(words: list[str], *, before: bool, after: bool) -> str:
    """Of unchanged words, those just `before` the next change and just `after` the last."""
    if len(words) <= 3 * _CONTEXT_WORDS or not (before or after):
        return "".join(clip(word, 80) for word in words)
    head, tail = words[: _CONTEXT_WORDS * after], words[len(words) - _CONTEXT_WORDS * before :]
    return "".join(clip(word, 80) for word in [*head, "… " if before else "…", *tail])


def clipped(spans: Iterable[Span]) -> tuple[Span, ...]:
    kept: list[Span] = []
    room = _SIDE_LENGTH
    for text, changed in spans:
        if len(text) > room:
            return (*kept, Span(printable(text[:room]), changed), Span("…"))
        if text:
            kept.append(Span(printable(text), changed))
            room -= len(text)
    return tuple(kept)


def _unchanged(text: str) -> Row:
    spans = clipped([Span(clip(text, 100))])
    return Row(spans, spans, same=True)


def _changed(old: str | None, new: str | None, prefix: str = "") -> Row:
    if old is not None and new is not None:
        return word_row(old, new, prefix)
    old_spans, new_spans = (() if text is None else clipped([Span(prefix + text)]) for text in (old, new))
    return Row(old_spans, new_spans)


def _field_rows(old: Any, new: Any, focus: str) -> Iterator[Row]:
    fields = list(_paired_fields(old, new, ""))
    same = [f"{path}: {before}" for path, before, after in fields if before == after]
    changed = [(path, before, after) for path, before, after in fields if before != after]
    wanted = _without_indexes(focus)
    for path, before, after in sorted(changed, key=lambda f: not _without_indexes(f[0]).startswith(wanted)):
        yield _changed(before, after, f"{path}: " if path else "")
    if len(same) > _MOST_UNCHANGED_FIELDS:
        same = [f"… {count(len(same), 'unchanged field')}"]
    yield from map(_unchanged, same)


def _paired_fields(old: Any, new: Any, path: str) -> Iterator[tuple[str, str | None, str | None]]:
    """Each path with its old and new JSON. Lists are aligned, so an inserted item is one change."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            inner = label(f"{path}.{key}" if path else key)
            yield from _paired_fields(old.get(key, _ABSENT), new.get(key, _ABSENT), inner)
    elif isinstance(old, list) and isinstance(new, list):
        for run in align(list(map(_json, old)), list(map(_json, new))):
            pairs = zip_longest(old[run.old], new[run.new], fillvalue=_ABSENT)
            for index, (before, after) in enumerate(pairs, run.new.start):
                yield from _paired_fields(before, after, f"{path}[{index}]")
    else:
        yield path, None if old is _ABSENT else _json(old), None if new is _ABSENT else _json(new)


def _without_indexes(path: str) -> str:
    return re.sub(r"\[[^][]*\]|^\$\.?", "", path)


def _reply_rows(old: Any, new: Any, focus: str) -> Iterator[Row]:
    """A framework's result: its tool calls, then what the model said, then the agent's other state."""
    (old_calls, old_reply, old_state), (new_calls, new_reply, new_state) = _parts(old), _parts(new)
    calls = list(_call_rows(old_calls, new_calls, focus))
    if old_reply != new_reply:
        reply = diff(old_reply or "", new_reply or "", focus)
    else:
        reply = [_unchanged(f"{REPLY}: {as_text(old_reply)}")] if old_reply else []
    yield from reply + calls if focus.startswith(REPLY) else calls + reply
    yield from _field_rows(old_state, new_state, focus)


def _parts(output: Any) -> tuple[list[Any], Any, dict[str, Any]]:
    """A sample that called no tool is stored as its reply alone."""
    if not is_reply_with_calls(output):
        return [], output, {}
    state = {key: value for key, value in output.items() if key not in (REPLY, TOOL_CALLS)}
    return output[TOOL_CALLS], output[REPLY], state


def _call_rows(old: list[Any], new: list[Any], focus: str) -> Iterator[Row]:
    pairs = list(_paired_calls(old, new))
    changed = [index for index, (before, after) in enumerate(pairs) if before != after]
    tool = re.split(r"[.( ]", focus)[0]
    focused = [
        index for index in changed if any((call or "").startswith(f"{tool}(") for call in pairs[index])
    ]
    if focused and changed.index(focused[0]) > _MOST_EARLIER_CALLS:
        changed = changed[changed.index(focused[0]) :]
    near = {index + offset for index in changed for offset in (-1, 0, 1)}
    skipped = 0
    for index, (before, after) in enumerate(pairs):
        if index not in near:
            skipped += 1
            continue
        if skipped:
            yield _unchanged(f"… {count(skipped, 'call')}")
        skipped = 0
        yield _unchanged(before or "") if before == after else _changed(before, after)
    if skipped:
        yield _unchanged(f"… {count(skipped, 'call')}")


def _paired_calls(old: list[Any], new: list[Any]) -> Iterator[tuple[str | None, str | None]]:
    """Equal calls pair first; between them, calls of the same tool."""
    old_calls, new_calls = list(map(_call, old)), list(map(_call, new))
    for outer in align(old_calls, new_calls):
        before, after = old_calls[outer.old], new_calls[outer.new]
        for run in align(*([step["tool"] for step in steps] for steps in (old[outer.old], new[outer.new]))):
            if run.same:
                yield from zip(before[run.old], after[run.new], strict=True)
            else:
                yield from chain(zip_longest(before[run.old], ()), zip_longest((), after[run.new]))


def _call(step: dict[str, Any]) -> str:
    arguments = step.get("args") or {}
    if isinstance(arguments, dict):
        listed = ", ".join(f"{name}={_json(value)}" for name, value in sorted(arguments.items()))
    else:
        listed = _json(arguments)
    server = f" on {step['server']}" if "server" in step else ""
    turn = f" in turn {step['turn']}" if "turn" in step else ""
    return f"{step['tool']}({listed}){server}{turn}"


def is_trajectory(output: Any) -> bool:
    """Objects with further keys are drawn as JSON, so that none of them is hidden."""
    return is_steps(output) and all(step.keys() <= _STEP_KEYS for step in output)


def parsed(output: Any) -> Any:
    """The object or list that a string holds as JSON; else the output as it is."""
    if isinstance(output, str) and isinstance(value := unpacked(output), dict | list):
        with suppress(BehaviorError):
            return decode(dict[str, Any], {"": value}, "")[""]  # Refuses deep nesting.
    return output


def _json(value: Any) -> str:
    if value == VARIES:
        return VARIES
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
