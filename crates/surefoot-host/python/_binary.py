"""Finds the surefoot executable."""

import os
import shutil
import sysconfig
from pathlib import Path

from ._replies import Error


def find_binary() -> str:
    """The path of the executable: SUREFOOT_BIN, else the one that was installed with this package, else on PATH."""
    if given := os.environ.get("SUREFOOT_BIN"):
        if found := shutil.which(os.path.expanduser(given)):
            return os.path.abspath(found)
        raise Error(f"SUREFOOT_BIN is {given!r}, which is not an executable. Correct it, or unset it.")
    for folder in [*_script_folders(), None]:
        if found := shutil.which("surefoot", path=folder):
            return os.path.abspath(found)
    raise Error("There is no surefoot executable. Install it as its README says, or set SUREFOOT_BIN to its path.")


def _script_folders() -> list[str]:
    """Where pip put scripts when it put this package where it is. Such a folder need not be on PATH."""
    packages = Path(__file__).absolute().parent.parent
    folders = []
    for scheme in [sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user")]:
        if packages in [Path(sysconfig.get_path(kind, scheme)) for kind in ["purelib", "platlib"]]:
            folders.append(sysconfig.get_path("scripts", scheme))
    if packages.name in ["site-packages", "dist-packages"]:
        # Another prefix: lib/python3.N/site-packages, or Lib\site-packages.
        folders.append(os.path.normpath(packages / ("../../Scripts" if os.name == "nt" else "../../../bin")))
    # pip install --target
    return [*folders, str(packages / "bin")]
