"""The samples of one case so far, redacted, and the faults that end it whatever its baseline says."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime

from behaviorci.core.baselines import Baseline
from behaviorci.core.redaction import Redactor
from behaviorci.core.replies import is_reply_with_calls
from behaviorci.core.samples import OUTPUT, Kind, Sample, SignalSpec
from behaviorci.sampling.definition import Definition
from behaviorci.sampling.drawing import Draw
from behaviorci.sampling.failures import error_line, error_traceback
from behaviorci.sampling.guards import Breach
from behaviorci.sampling.outputs import encodable, with_strings
from behaviorci.sampling.places import Places
from behaviorci.sampling.upgrading import is_up_to_date, upgraded, with_output_kind

_ERROR_LENGTH = 300
_REASON_LENGTH = 1000
_DETAILS_LENGTH = 8000


class Tally:
    def __init__(self, definition: Definition, redactor: Redactor, places: Places | None = None) -> None:
        self._definition, self._redactor, self._places = definition, redactor, places or Places()
        self._keeps_text = definition.settings.store_outputs
        self.samples: list[Sample] = []
        self.calls = self.errors = 0
        self.breaches: Counter[Breach] = Counter()
        self.misuse = ""
        # Whether a metric could score some sample otherwise from its stored output than it did from the fresh one.
        self.altered = False
        self._up_to_date: Baseline | None = None  # It is asked for again after every batch.
        self._evidence = ""
        self._last_error: BaseException | None = None
        self._specs: dict[str, SignalSpec] = {}
        self._kinds: Counter[Kind] = Counter()
        # An agent may call tools for only some of its replies. All of them are then compared as trajectories.
        self._has_reply_with_calls = False

    @property
    def valid(self) -> int:
        return len(self.samples) - self.errors

    @property
    def signals(self) -> tuple[SignalSpec, ...]:
        """What these samples can be gated on. Where the outputs differ in kind, the usual one counts."""
        scored = tuple(self._specs.values())
        usual = self._kinds.most_common(1)[0][0] if self._kinds else None
        kind = "trajectory" if self._has_reply_with_calls else usual
        if kind in (None, "rate", "score"):
            return scored
        return (SignalSpec(OUTPUT, kind), *(spec for spec in scored if spec.name != OUTPUT))

    @property
    def latest_error(self) -> str:
        return next((sample.error for sample in reversed(self.samples) if sample.error), "")

    @property
    def details(self) -> str:
        return self.storable(
            self._evidence or (error_traceback(self._last_error) if self._last_error else "")
        )

    def storable(self, text: str) -> str:
        return self._redactor.text(encodable(text))[-_DETAILS_LENGTH:] if self._keeps_text else ""

    def storable_reasons(self, reasons: Mapping[str, str]) -> dict[str, str]:
        if not self._keeps_text:
            return {}
        return {name: self._message(reason, _REASON_LENGTH) for name, reason in reasons.items()}

    def comparable(self, baseline: Baseline) -> Baseline:
        """The baseline with its outputs in the form that these samples have."""
        if baseline is self._up_to_date or is_up_to_date(baseline):
            self._up_to_date = baseline
        else:
            baseline = upgraded(baseline, self.samples, self._places)
        return with_output_kind(baseline, "trajectory") if self._has_reply_with_calls else baseline

    def add(self, draws: Iterable[Draw]) -> None:
        for draw in draws:
            self.calls += 1
            self.breaches.update(draw.breaches)
            self.misuse = self.misuse or draw.misuse
            self._evidence = self._evidence or draw.evidence
            self.samples.append(self._sample(draw))

    def breach_reason(self) -> str:
        found = [
            f"{breach.what} in {count} of {self.calls} samples" for breach, count in self.breaches.items()
        ]
        # Advice on a rule that breaks now and then would be wrong for one that always breaks.
        advice = dict.fromkeys(
            breach.advice
            for breach, count in self.breaches.items()
            if breach.advice and (breach.at_once or count < self.valid)
        )
        return self._redactor.text(". ".join(["; ".join(found), *advice]))

    def _sample(self, draw: Draw) -> Sample:
        seconds = round(draw.seconds, 3)
        if draw.error or draw.reasons or not isinstance(draw.output, int | float):
            self._redactor.read_environment()  # A fixture may have set a key.
        if draw.error:
            self.errors += 1
            self._last_error = draw.error
            line = error_line(draw.error) if self._keeps_text else type(draw.error).__name__
            return Sample(error=self._message(line, _ERROR_LENGTH), seconds=seconds, tokens=draw.tokens)
        if draw.kind:
            self._kinds[draw.kind] += 1
            self._has_reply_with_calls |= draw.kind == "trajectory" and is_reply_with_calls(draw.output)
        for spec in draw.scores:
            # A function that gives True, False and 0.5 gives scores.
            if spec.name not in self._specs or spec.kind == "score":
                self._specs[spec.name] = spec
        scores = {spec.name: value for spec, value in draw.scores.items()}
        is_unwritable = isinstance(draw.output, float) and not math.isfinite(draw.output)
        output = draw.output if self._keeps_text and not is_unwritable else None
        # The engine needs each output's time to tell today's date from a fixed one. Scores have no dates in
        # them, so there only the first sample is given its time.
        timed = self.calls == 1 or draw.kind not in (None, "rate", "score")
        at = datetime.now().astimezone().isoformat(timespec="seconds") if timed else ""
        output = with_strings(self._redactor.json(output), self._places.text)
        self.altered = self.altered or not draw.as_stored or output != draw.output
        return Sample(output, scores, None, seconds, at, self.storable_reasons(draw.reasons), draw.tokens)

    def _message(self, text: str, length: int) -> str:
        """Redacted before it is cut, since half of a secret would not be recognized."""
        text = self._places.relative(self._redactor.text(encodable(text)))
        return text if len(text) <= length else text[: length - 1] + "…"
