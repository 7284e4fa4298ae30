"""What the gate concluded about one case."""

from dataclasses import dataclass, field
from typing import Any, Literal

from behaviorci.core.baselines import Baseline
from behaviorci.core.samples import HIGHER_BETTER, Kind, Polarity, Sample
from behaviorci.core.settings import Settings

Status = Literal["fail", "error", "new", "inconclusive", "recorded", "skipped", "pass"]
# Worst first, the order in which reports list them.
STATUSES: tuple[Status, ...] = ("fail", "error", "new", "inconclusive", "recorded", "skipped", "pass")

Cause = Literal["pr", "drift", "both", "unknown"]

# The id of the test that pools all cases.
SUITE = "(suite)"


@dataclass(frozen=True)
class Change:
    """How one signal moved.

    `effect` is new minus old: in the score's own unit, or as a difference of rates. For text, structure
    and trajectories it is minus the rise in the share of samples that show the change. For the suite it
    is the mean relative change, negative when worse.
    """

    signal: str  # A metric's name, a field's path or a tool.
    kind: Kind
    summary: str  # One line, such as '"5 days" (30 of 30) became "30 days" (6 of 6)'.
    before: str = ""  # Short enough for a table cell: '97%', '0.71' or '"5 days"'.
    after: str = ""
    effect: float = 0.0
    ci_low: float = 0.0
    ci_high: float = 0.0
    polarity: Polarity = HIGHER_BETTER
    severity: float = 0.0  # The harm in units of the effect floor: it matters from 1 up.
    affected: int = 0  # For text, structure and trajectories: the new samples that show the change.
    caught: str = ""  # What this check was sized to catch, such as 'a drop of 49 points'.
    reworded: bool = False
    # Representative outputs to draw a diff from, in the form of `Sample.output`.
    old_example: Any = None
    new_example: Any = None


@dataclass(frozen=True)
class Snapshot:
    score: float
    threshold: float  # The one applied, after the history.
    configured: float


@dataclass(frozen=True)
class Attempt:
    """The few statistics that one run of a case hands to a re-run."""

    number: int
    status: Status
    samples: int = 0
    z: float | None = None  # This attempt's evidence alone, as a normal score; None if it gave none.
    severity: float = 0.0
    rule: bool = False
    summary: str = ""
    snapshot: Snapshot | None = None
    cause: Cause | None = None


@dataclass(frozen=True)
class Blame:
    """What the base commit did with a failing case.

    pr: the base passes. drift: it fails alike, so the case is excused. both: it fails too, but the pull
    request may be worse still, or may not be excused. unknown: the base gave no verdict.
    """

    cause: Cause
    detail: str = ""
    calls: int = 0


@dataclass(frozen=True)
class Source:
    path: str  # Relative to pytest's rootdir, with forward slashes.
    line: int  # From 1.
    test: str  # The pytest node id.


@dataclass(frozen=True)
class Verdict:
    id: str
    status: Status
    calls: int  # Model calls made for it in this run.
    reason: str = ""
    samples: int = 0  # The valid ones among `draws`.
    effect: float | None = None
    pvalue: float | None = None  # Valid under the stopping rule; not yet corrected across cases.
    ci_low: float | None = None
    ci_high: float | None = None
    change: Change | None = None  # The signal that decided.
    rule: bool = False  # It broke an absolute rule: a guard, min_score or a snapshot threshold.
    borderline: bool = False  # The correction across cases may still make it fail.
    standalone: bool = False  # Settled by the function API; it takes no part in tests across cases.
    carried: bool = False  # Taken over from an earlier attempt, without sampling.
    notes: tuple[str, ...] = ()
    details: str = ""  # A traceback, or the output that broke a guard.
    snapshot: Snapshot | None = None
    attempts: tuple[Attempt, ...] = ()  # Oldest first; this run's is last.
    blame: Blame | None = None
    pooled: tuple[str, ...] = ()  # For the suite: the cases that it pooled.
    source: Source | None = None
    settings: Settings = field(default_factory=Settings, repr=False)
    baseline_file: str = ""  # Relative to pytest's rootdir where possible.
    baseline: Baseline | None = field(default=None, repr=False)
    draws: tuple[Sample, ...] = field(default=(), repr=False)  # Errored calls included.

    @property
    def is_suite(self) -> bool:
        """Pooled tests of the function API and of merged runs have more in their id."""
        return self.id.startswith(SUITE)

    @property
    def red(self) -> bool:
        return self.status in self.settings.fail_on
