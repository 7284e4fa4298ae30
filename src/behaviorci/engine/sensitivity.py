"""Turns the settings `min_effect` and `detect` into amounts in one signal's own unit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from behaviorci.core.samples import DISTANCE, ERRORS, HIGHER_BETTER, SECONDS, SignalSpec, mean
from behaviorci.core.settings import Amount, Settings, percentage

# The smallest changes that count unless `min_effect` says otherwise: 10 points of a rate, 3% of a score.
RATE_FLOOR = 0.10
RELATIVE_FLOOR = 0.03
# The drops that sampling is sized for unless `detect` says otherwise: half of the good samples, and 1.5
# standard deviations of a score. Each is the smallest that about four samples can rule out.
DETECT_SHARE = 0.5
DETECT_DEVIATIONS = 1.5

# The stopping rule counts no sample as worse than this many standard deviations. A drop that was more of
# them would look half as large as it is, and pass.
MOST_DEVIATIONS = 4.0

# Where the usual scales of judges end.
SCALE_TOPS = (1, 5, 10)
# Time and tokens have no top, but a floor of this many times their largest value is meant for another unit.
_FOREIGN_FACTOR = 10
# How alike two names must be to pass for a slip of the keyboard: about one letter in five may differ.
_NEARLY = 0.8
# Keeps a division by a drop or a deviation finite, and the squares of the results too.
TINY = 1e-150
# Differences below this share of a value are rounding errors.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class ShareSensitivity:
    """For a share of good samples: a pass rate, or the outputs that show no change."""

    floor: float  # The smallest fall that counts, as a difference of shares.
    detect: float  # The part of the good samples whose loss the sampling is sized to catch.
    detect_is_given: bool


@dataclass(frozen=True)
class ScoreSensitivity:
    floor: float  # The smallest change that counts.
    drop: float  # The change that sampling is sized to catch.
    deviation: float  # The baseline's standard deviation, raised where it is tiny beside the drop.


def share_sensitivity(settings: Settings, name: str, usual: float = 1.0) -> ShareSensitivity:
    """`usual` is the baseline's share of good samples, and so the furthest that the share can fall."""
    floor = given_share_floor(settings, name, usual)
    if floor is None:
        floor = RATE_FLOOR if usual > RATE_FLOOR or not usual else usual / 2
    given = _lookup(settings.detect, name, "rate")
    detect = percentage(given) if isinstance(given, str) else given
    if detect is None or detect > 1:  # More than all samples: it is meant for a score.
        return ShareSensitivity(floor, DETECT_SHARE, detect_is_given=False)
    return ShareSensitivity(floor, detect, detect_is_given=True)


def score_sensitivity(
    settings: Settings,
    spec: SignalSpec,
    old: Sequence[float],
    new: Sequence[float],
    usual: float,
    deviation: float,
) -> ScoreSensitivity:
    """`usual` and `deviation` describe the baseline, less any outliers."""
    floor = score_floor(settings, spec, old, new, usual)
    given = _lookup(settings.detect, spec.name, "score")
    if given is None:
        deviations, drop = DETECT_DEVIATIONS, DETECT_DEVIATIONS * deviation
    else:
        deviations = DETECT_DEVIATIONS if isinstance(given, str) else given
        wanted = percentage(given) * abs(usual) if isinstance(given, str) else given * deviation
        drop = min(wanted, max(_room(spec, old, new), DETECT_DEVIATIONS * deviation))
    drop = max(drop, floor, _ROUNDING * abs(usual), TINY)
    deviations = min(max(deviations, DETECT_DEVIATIONS), MOST_DEVIATIONS)
    return ScoreSensitivity(floor, drop, max(deviation, drop / deviations))


def score_floor(
    settings: Settings, spec: SignalSpec, old: Sequence[float], new: Sequence[float], usual: float
) -> float:
    floor = given_floor(settings, spec, old, new)
    return RELATIVE_FLOOR * abs(usual) if floor is None else floor


def given_floor(
    settings: Settings, spec: SignalSpec, old: Sequence[float], new: Sequence[float]
) -> float | None:
    """The `min_effect` of a rate or a score. None if it has none, or one that it could never reach."""
    given = _lookup(settings.min_effect, spec.name, spec.kind)
    if given is None:
        return None
    if spec.kind == "rate":
        usual = mean(old) if spec.polarity == HIGHER_BETTER else 1 - mean(old)
        return given_share_floor(settings, spec.name, usual)
    floor = percentage(given) * abs(mean(old)) if isinstance(given, str) else given
    is_named = isinstance(settings.min_effect, dict) and spec.name in settings.min_effect
    # Whoever names a metric or gives a percentage has not mistaken its unit.
    unit_is_certain = is_named or isinstance(given, str)
    return floor if floor < _room(spec, old, new, guess_scale=not unit_is_certain) else None


def given_share_floor(settings: Settings, name: str, usual: float) -> float | None:
    given = _lookup(settings.min_effect, name, "rate")
    if given is None:
        return None
    floor = percentage(given) * usual if isinstance(given, str) else given
    return floor if floor < usual else None


def misspelt_names(settings: Settings, specs: Sequence[SignalSpec]) -> list[str]:
    """A note for each key of `min_effect` or `detect` that nearly names one of these signals.

    Other unknown keys are left alone: in pyproject.toml they may be meant for another test.
    """
    known = ["rate", "score", ERRORS, *(spec.name for spec in specs)]
    tables = {"min_effect": settings.min_effect, "detect": settings.detect}
    return [
        f"{setting} names {name!r}, which this case does not have. Did you mean {close[0]!r}?"
        for setting, table in tables.items()
        if isinstance(table, dict)
        for name in table
        if name not in known and (close := get_close_matches(name, known, n=1, cutoff=_NEARLY))
    ]


def severity(harm: float, floor: float) -> float:
    """Harm in units of the floor. Rounded, so that a change of exactly the floor counts."""
    limit = 1e6  # With a floor of zero, any harm would be infinite, which JSON cannot hold.
    return round(max(-limit, min(limit, harm / max(floor, 1e-300))), 9)


def _lookup(setting: Amount | dict[str, Amount] | None, name: str, kind: str) -> Amount | None:
    """The amount given for this name, else for its kind, else for everything."""
    by_name = setting if isinstance(setting, dict) else {kind: setting}
    # An amount for the user's metrics says nothing about how many errors are bearable.
    return by_name.get(name, None if name == ERRORS else by_name.get(kind))


def _room(spec: SignalSpec, old: Sequence[float], new: Sequence[float], *, guess_scale: bool = True) -> float:
    """How far a score can get worse, as far as its values tell."""
    usual, lowest, highest = mean(old), min(old), max(old)
    if lowest < 0:  # Such a scale most likely reaches as far on both sides of zero.
        return spec.sign * usual + max(-lowest, highest) if guess_scale else math.inf
    if spec.polarity == HIGHER_BETTER:
        return usual - 1 if lowest >= 1 and usual > 1 else usual  # Rubrics start at 1.
    if spec.measured or spec.name in (SECONDS, DISTANCE):
        return _FOREIGN_FACTOR * highest if guess_scale and highest else math.inf
    top = next((top for top in SCALE_TOPS if highest <= top), math.inf)
    stuck_at = max(new, default=0)
    if stuck_at in SCALE_TOPS and min(new) == stuck_at > usual:  # So its scale does end there.
        return stuck_at - usual
    return top if guess_scale else math.inf
