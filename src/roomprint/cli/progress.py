"""What a job says on standard error: a bar on a terminal, a line now and then in a log, and a summary."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import click

from roomprint.batch.results import Checkpoint
from roomprint.cli.table import printable
from roomprint.rows import Row

REFRESH_S = 0.25
LOG_EVERY_S = 60
MAX_ERRORS_SHOWN = 20


class Progress:
    """Counts rows by status. `count` gives the number of inputs, and is called only if a bar is drawn."""

    def __init__(self, count: Callable[[], int], done: Checkpoint, *, rows_on_screen: bool) -> None:
        self.statuses = Counter(done.statuses)
        self._count, self._resumed, self._items = count, done.items, done.items
        self._rows_on_screen = rows_on_screen
        self._started_at = self._shown_at = time.monotonic()
        self._errors_shown = 0
        self._bar: Any = None

    def add(self, rows: Sequence[Row]) -> None:
        self._items += 1
        for row in rows:
            self.statuses[row.status] += 1
            if row.status == "error" and not self._rows_on_screen and self._errors_shown < MAX_ERRORS_SHOWN:
                self._errors_shown += 1
                self._say(f"Error: {printable(row.message or '')}")
        waited_s = time.monotonic() - self._shown_at
        if self._rows_on_screen or waited_s < REFRESH_S or self._items < 2:
            return
        if sys.stderr.isatty():
            self._draw()
        elif waited_s > LOG_EVERY_S:
            self._say(self.summary())
        else:
            return
        self._shown_at = time.monotonic()

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
        if self._items > 1:
            click.echo(self.summary(), err=True)

    def summary(self) -> str:
        elapsed_s = time.monotonic() - self._started_at
        counts = ", ".join(f"{n:,} {status.replace('_', ' ')}" for status, n in self.statuses.most_common())
        resumed = f" ({self._resumed:,} resumed)" if self._resumed else ""
        rate = (self._items - self._resumed) / elapsed_s
        return f"{self._items:,} inputs{resumed} in {elapsed_s:.1f} s, {rate:,.1f} a second. Rows: {counts}."

    def _say(self, line: str) -> None:
        if self._bar:
            self._bar.console.out(line, highlight=False)
        else:
            click.echo(line, err=True)

    def _draw(self) -> None:
        if self._bar is None:
            from rich import console, progress

            self._bar = progress.Progress(
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                progress.TimeRemainingColumn(),
                progress.TextColumn("{task.description}"),
                console=console.Console(stderr=True),
                auto_refresh=False,  # A refreshing thread would make it unsafe to fork another worker.
                redirect_stdout=False,
                transient=True,
            )
            self._task = self._bar.add_task("", total=self._count(), completed=self._items)
            self._bar.start()
        errors = f"{self.statuses['error']:,} errors" if self.statuses["error"] else ""
        self._bar.update(self._task, completed=self._items, description=errors, refresh=True)
