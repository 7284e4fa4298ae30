"""The container's command. It runs as a plain process too, given the runner's variables."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

    from entrypoint.credentials import take_token

    # This restarts the process, so it comes before any costly import.
    credentials = take_token()

    from entrypoint.action import run

    sys.exit(run(credentials))
