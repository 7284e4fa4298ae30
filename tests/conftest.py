import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from behaviorci.sampling.ci import CI_VARIABLES

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would the processes that some tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def developer_machine():
    """Tests and their fixtures start outside CI, wherever they run, and opt in to it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name in CI_VARIABLES or name.startswith(("GITHUB_", "PYTEST_XDIST")):
                patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def recorded_data():
    """The recorded model output that docs/benchmarks.md describes. It is not part of the project."""
    folder = Path(os.environ.get("BEHAVIORCI_DATA", "missing"))
    if not folder.is_dir():
        pytest.skip("set BEHAVIORCI_DATA to the folder of recorded data")
    return folder.resolve()
