from behaviorci.core.settings import Settings
from behaviorci.engine.signal import Sizing
from behaviorci.engine.text.signal import TextSignal

LEVEL = 0.0003


def text_signal(old, new, **options):
    return TextSignal("output", old, new, Sizing(Settings().updated(options), LEVEL, 42))


def fails(signal):
    return not signal.settled() and (signal.pvalue() or 1) <= LEVEL and signal.change().severity >= 1
