"""Notes the lines of module-level code that asked a model. What they got is one answer, however often it is read."""

import sys
import threading
from traceback import walk_stack
from typing import NamedTuple


class ModuleLine(NamedTuple):
    file: str
    number: int


asking_lines: dict[ModuleLine, None] = {}  # In the order of their first requests.


def note_request() -> None:
    """Call it for a request that belongs to no case. A module may have handed that to other threads."""
    frame = sys._current_frames().get(threading.main_thread().ident or 0)
    for caller, number in walk_stack(frame):
        if caller.f_code.co_name == "<module>":
            asking_lines[ModuleLine(caller.f_code.co_filename, number)] = None
            return
