"""Shows on standard error that a long fit is still at work. A short one shows nothing."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

# Seconds before the first line: on a screen, where it is redrawn, and in a log, where it stays.
QUIET_ON_SCREEN, QUIET_IN_LOG = 2.0, 10.0
LONGEST_PAUSE = 300.0


@contextmanager
def progress(task: str, is_wanted: bool) -> Iterator[None]:
    """`task` is such as "tuning"."""
    if not is_wanted or sys.stderr is None:
        yield
        return
    display = _Display(task, sys.stderr)
    # The fit holds this thread, and releases the GIL. None can be started as Python shuts down.
    thread = threading.Thread(target=display.run, name="vicini progress", daemon=True)
    with suppress(RuntimeError):
        thread.start()
    try:
        yield
        display.ending = "took"
    finally:
        display.is_over.set()
        if thread.is_alive():
            thread.join()


class _Display:
    def __init__(self, task: str, stream: TextIO) -> None:
        self.task, self.stream, self.start = task, stream, time.monotonic()
        self.is_over, self.ending = threading.Event(), "stopped after"

    def run(self) -> None:
        # A closed or broken stream must not disturb the fit.
        with suppress(OSError, ValueError, AttributeError):
            # A notebook's stream may claim to be a terminal.
            if type(self.stream).__module__.startswith("ipykernel"):
                if self._redraw():
                    self._write(f"\r{self._summary()}\n")
            elif self.stream.isatty():
                if width := self._redraw():
                    self._write(f"\r{'':{width}}\r")
            elif self._log():
                self._write(f"{self._summary()}\n")

    def _redraw(self) -> int:
        """Returns the width of the line, if one was shown."""
        line, pause = "", QUIET_ON_SCREEN
        while not self.is_over.wait(pause):
            line, pause = self._status(), QUIET_ON_SCREEN / 2
            self._write(f"\r{line}")
        return len(line)

    def _log(self) -> bool:
        """The pauses double, so that an hour takes few lines. Returns whether any was written."""
        waited = 0.0
        while not self.is_over.wait(pause := min(waited or QUIET_IN_LOG, LONGEST_PAUSE)):
            waited += pause
            self._write(f"{self._status()}\n")
        return waited > 0

    def _status(self) -> str:
        return f"vicini: {self.task} ({self._elapsed()})"

    def _summary(self) -> str:
        return f"vicini: {self.task} {self.ending} {self._elapsed()}"

    def _elapsed(self) -> str:
        minutes, seconds = divmod(round(time.monotonic() - self.start), 60)
        return f"{minutes} min {seconds:02} s" if minutes else f"{seconds} s"

    def _write(self, text: str) -> None:
        self.stream.write(text)
        self.stream.flush()
