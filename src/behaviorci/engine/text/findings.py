"""What can be wrong with a sample, and how it is put into words."""

from dataclasses import dataclass
from typing import Literal

# The longest quotation. Most sentences fit.
_QUOTED_CHARACTERS = 120


@dataclass(frozen=True)
class Finding:
    """One way in which a sample differs from the baseline.

    became: a value or a label gave way to another. instead: a claim gave way to a statement.
    missing: a claim is gone. added: a statement is new. trait: it is another kind of answer, such as a refusal.
    unexpected: it disagrees with the case's `expected` text.
    """

    kind: Literal["became", "instead", "missing", "added", "trait", "unexpected"]
    before: str = ""  # Quoted words, or a description.
    after: str = ""
    support: int = 0  # How many of the baseline's samples show `before`.
    harmful: bool = True  # Otherwise it can be neither cleared nor condemned.
    # The model may have slipped, so it is harmful only if nearly all reworded samples have it.
    tentative: bool = False

    @property
    def subject(self) -> tuple[str, str]:
        """Equal for findings that are one change in different words."""
        if self.kind in ("instead", "unexpected"):
            return self.kind, self.before
        return self.kind, "" if self.kind == "added" else f"{self.before}{self.after}"

    @property
    def concerns(self) -> str:
        """The part of the baseline that it is about, or else what appeared."""
        return self.before or self.after

    def __str__(self) -> str:
        return {
            "became": f"{self.before} became {self.after}",
            "instead": f"now says {self.after} instead of {self.before}",
            "missing": f"no longer says {self.before}",
            "added": f"now says {self.after}",
            "trait": self.after,
            "unexpected": f"says {self.after}, but {self.before} is expected",
        }[self.kind]

    def counted(self, old_count: int, times_before: int, new_count: int, times: int) -> str:
        """The same with its counts: how many old and new samples have this finding."""
        usual, now = f"{self.support} of {old_count}", f"{times} of {new_count}"
        return {
            "became": f"{self.before} ({usual}) became {self.after} ({now})",
            "instead": f"now says {self.after} ({now}) instead of {self.before} ({usual} before)",
            "missing": f"{self} ({usual} before, {new_count - times} of {new_count} now)",
            "added": f"{self} ({times_before} of {old_count} before, {now} now)",
            "trait": f"{self} in {now} samples ({times_before} of {old_count} before)",
            "unexpected": f"{self} ({times_before} of {old_count} disagreed before, {now} now)",
        }[self.kind]


def quoted(words: str) -> str:
    words = " ".join(words.strip()[: 4 * _QUOTED_CHARACTERS].split()).removesuffix(".")
    return f'"{words}"' if len(words) <= _QUOTED_CHARACTERS else f'"{words[: _QUOTED_CHARACTERS - 1]}…"'
