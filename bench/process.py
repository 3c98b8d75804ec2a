"""Measures a command as a whole process. Linux only."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

# A small parent, since a child's peak starts at its parent's size. The cap is on writable memory.
PARENT = """
import resource, subprocess, sys, time
if cap := int(sys.argv[1]):
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
start = time.perf_counter()
subprocess.run(sys.argv[2:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def measure(*command: str | Path, cap_bytes: int = 0) -> list[float]:
    """Any numbers that the command prints, then its seconds and its peak in bytes."""
    # BLAS is not used, but reserves memory for each of its threads.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    parent = [sys.executable, "-c", PARENT, str(cap_bytes)]
    return list(map(float, subprocess.check_output([*parent, *command], env=environment).split()))
