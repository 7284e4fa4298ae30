"""Programs that the development dependencies bring."""

import os
import shutil
import sysconfig


def program(name):
    """From this environment, whether or not it is activated."""
    return shutil.which(name, path=os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]))
