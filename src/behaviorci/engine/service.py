"""Everything that the front doors ask of the engine. Run as a program, it answers them through a pipe."""

import os
import pickle
import signal
import sys
import traceback
from collections.abc import Sequence

from behaviorci.core.claims import Claim
from behaviorci.core.errors import BehaviorError
from behaviorci.core.samples import Sample, SignalSpec, valid
from behaviorci.core.settings import Settings
from behaviorci.core.verdicts import Verdict
from behaviorci.engine.assess import assess
from behaviorci.engine.compare_baselines import what_changed
from behaviorci.engine.gate import settle
from behaviorci.engine.prices import cost, priced
from behaviorci.engine.replayed import assess_replayed, with_odd_answer
from behaviorci.engine.rulings import allowed_by_its_test, carried_over, overruled_by_pytest
from behaviorci.engine.signals import timed_texts

__all__ = [
    "allowed_by_its_test",
    "assess",
    "assess_replayed",
    "carried_over",
    "centroid",
    "compare",
    "cost",
    "find_claims",
    "overruled_by_pytest",
    "priced",
    "review_texts",
    "settle",
    "what_changed",
    "with_odd_answer",
]


# These load their modules late, since most runs need none of them.
def compare(
    case_id: str,
    old: Sequence[float],
    new: Sequence[float],
    spec: SignalSpec,
    settings: Settings,
    *,
    paired: bool,
) -> Verdict:
    from behaviorci.engine import compare

    return compare.compare(case_id, old, new, spec, settings, paired=paired)


def centroid(samples: Sequence[Sample], settings: Settings) -> tuple[float, ...]:
    from behaviorci.engine import masking
    from behaviorci.engine.models import embedding

    texts, _ = masking.mask_samples(timed_texts(valid(samples)), [], settings.ignore)
    return tuple(round(value, 6) for value in embedding.centroid(texts, settings.embedding_model))


def find_claims(samples: Sequence[Sample], settings: Settings) -> tuple[Claim, ...]:
    from behaviorci.engine.text import recording

    return recording.find_claims(samples, settings)


def review_texts(samples: Sequence[Sample], settings: Settings, reference: str = "") -> tuple[str, ...]:
    from behaviorci.engine.text import recording

    return recording.review_texts(samples, settings, reference)


def serve() -> None:
    """Answer (function name, arguments, keywords) with (error, result) until the caller hangs up."""
    # The caller still needs answers while it winds up an interrupted run.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Whatever a library prints must not land in the pipe.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    while True:
        try:
            name, arguments, keywords = pickle.load(sys.stdin.buffer)
        except (EOFError, pickle.UnpicklingError):
            return
        try:
            reply = None, globals()[name](*arguments, **keywords)
        except BehaviorError as error:
            reply = error, None  # type: ignore[assignment]
        except Exception:
            reply = RuntimeError(traceback.format_exc()), None  # type: ignore[assignment]
        pickle.dump(reply, replies, protocol=5)
        replies.flush()


if __name__ == "__main__":
    serve()
