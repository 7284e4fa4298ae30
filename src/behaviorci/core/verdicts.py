"""What the gate concluded about one case."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from behaviorci.core.baselines import Baseline
from behaviorci.core.codec import INLINE
from behaviorci.core.samples import DISTANCE, HIGHER_BETTER, LOWER_BETTER, Kind, Polarity, Sample
from behaviorci.core.settings import Settings
from behaviorci.core.traffic import Traffic

Status = Literal["fail", "error", "new", "changed", "inconclusive", "recorded", "skipped", "pass"]
# Worst first, the order in which reports list them.
STATUSES: tuple[Status, ...] = (
    "fail",
    "error",
    "new",
    "changed",
    "inconclusive",
    "recorded",
    "skipped",
    "pass",
)

Cause = Literal["pr", "both", "unknown"]

# The id of the test that pools all cases.
SUITE = "(suite)"


@dataclass(frozen=True)
class Flaw:
    """A new sample that shows a change, and what is wrong with it."""

    sample: int  # Its place in `with_output(draws)`, from 0.
    reason: str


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
    severity: float = 0.0  # The size in units of the effect floor: it matters from 1 up.
    caught: str = ""  # What this check was sized to catch, such as 'a drop of 49 points'.

    # At most one of these three is true. With none, a change that matters is harm.
    unclear: bool = False  # It can be neither cleared nor condemned. Once proved, the case is `changed`.
    reworded: bool = False  # It is real and harmless. The summary becomes the reason of the pass.
    improved: bool = False  # It is a proved change for the better, and is offered for accepting.

    # The rest is for text, structure and trajectories.
    affected: int = 0  # How many new samples show the change.
    flaws: tuple[Flaw, ...] = ()  # Which ones, and why.
    finding: str = ""  # The summary without its counts, so that cases which share it can be grouped.
    # Representative outputs to draw a diff from, in the form of `Sample.output`.
    old_example: Any = None
    new_example: Any = None

    @property
    def harm(self) -> float:
        """The severity, as far as it speaks for a failure."""
        return 0.0 if self.unclear else self.severity

    @property
    def is_cost(self) -> bool:
        """Time, tokens and their like, which are named after any loss of quality."""
        return self.kind == "score" and self.polarity == LOWER_BETTER and self.signal != DISTANCE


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
    z: float | None = None  # This attempt's evidence of harm, as a normal score; None if it gave none.
    severity: float = 0.0
    rule: bool = False
    summary: str = ""
    snapshot: Snapshot | None = None
    cause: Cause | None = None


@dataclass(frozen=True)
class Blame:
    """What the base commit did with a failing case. It explains, and never changes a status.

    pr: the base passes. both: it fails too. unknown: it gave no verdict.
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
class Grounds:
    """Why a case has its status."""

    change: Change | None = None  # The signal that decided.
    others: tuple[Change, ...] = ()  # Further signals whose change was proved.
    pvalue: float | None = None  # Valid under the stopping rule; not yet corrected across cases.
    rule: bool = False  # It broke an absolute rule: a guard, min_score or a snapshot threshold.
    snapshot: Snapshot | None = None
    pooled: tuple[str, ...] = ()  # For the suite: the cases that it pooled.


@dataclass(frozen=True)
class Standing:
    """How a verdict relates to the other cases, to earlier attempts and to the base commit."""

    borderline: bool = False  # The correction across cases may still make it fail.
    standalone: bool = False  # It is final, and takes no part in the tests across cases.
    carried: bool = False  # Taken over from an earlier attempt, without sampling.
    attempts: tuple[Attempt, ...] = ()  # Oldest first; this run's is last.
    blame: Blame | None = None


@dataclass(frozen=True)
class Basis:
    """The samples that were compared."""

    baseline: Baseline | None = None
    draws: tuple[Sample, ...] = ()  # Errored calls included.
    baseline_file: str = ""  # Relative to pytest's rootdir where possible.


@dataclass(frozen=True)
class Verdict:
    # Written to the results for other tools to read.
    DERIVED: ClassVar = ("effect", "ci_low", "ci_high")

    id: str
    status: Status
    calls: int  # The samples drawn for it in this run, errored ones included.
    reason: str = ""
    samples: int = 0  # The valid ones among `basis.draws`.
    notes: tuple[str, ...] = ()
    details: str = ""  # A traceback, or the output that broke a guard.
    source: Source | None = None
    settings: Settings = field(default_factory=Settings, repr=False)
    traffic: Traffic | None = None  # None when no request to a model was seen.
    grounds: Grounds = field(default=Grounds(), metadata=INLINE)
    standing: Standing = field(default=Standing(), metadata=INLINE)
    basis: Basis = field(default=Basis(), metadata=INLINE, repr=False)

    @property
    def is_suite(self) -> bool:
        """Pooled tests of the function API and of merged runs have more in their id."""
        return self.id.startswith(SUITE)

    @property
    def red(self) -> bool:
        return self.status in self.settings.fail_on

    @property
    def change(self) -> Change | None:
        return self.grounds.change

    @property
    def pvalue(self) -> float | None:
        return self.grounds.pvalue

    @property
    def effect(self) -> float | None:
        return self._measured.effect if self._measured else None

    @property
    def ci_low(self) -> float | None:
        return self._measured.ci_low if self._measured else None

    @property
    def ci_high(self) -> float | None:
        return self._measured.ci_high if self._measured else None

    @property
    def _measured(self) -> Change | None:
        """A snapshot has a change to show, but no effect with an interval."""
        return None if self.grounds.snapshot else self.change

    def with_standing(self, **fields: Any) -> "Verdict":
        return dataclasses.replace(self, standing=dataclasses.replace(self.standing, **fields))

    def standing_alone(self) -> "Verdict":
        """This verdict as a final one, which no test across cases will touch."""
        return self.with_standing(borderline=False, standalone=True)
