"""The `vicini` command that was installed with the package, unless VICINI_COMMAND names another."""

import os
import sysconfig
from pathlib import Path

COMMAND = os.environ.get("VICINI_COMMAND") or str(Path(sysconfig.get_path("scripts")) / "vicini")
