"""The container runs as root. What it leaves behind must be the runner's, or the next checkout fails."""

import os
from contextlib import suppress
from pathlib import Path


def hand_back(workspace: Path) -> None:
    """Give root's files in the workspace, and in the runner's HOME, to the workspace's owner."""
    owner = workspace.stat()
    if os.geteuid() != 0 or owner.st_uid == 0:
        return
    home = Path.home()
    for top in [workspace, home] if home.is_dir() and home.stat().st_uid == owner.st_uid else [workspace]:
        for folder, folders, files in os.walk(top):
            for path in (Path(folder, name) for name in (*folders, *files)):
                with suppress(OSError):  # A server that the tests started may still be tidying up.
                    if path.lstat().st_uid == 0:
                        os.lchown(path, owner.st_uid, owner.st_gid)
