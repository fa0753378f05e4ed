"""Estimates over time, and the points where the room changes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from roomprint.arrays import FloatArray
from roomprint.estimation.evidence import Evidence, pooled
from roomprint.estimation.figures import main_room
from roomprint.estimation.intervals import ONE_WINDOW_S
from roomprint.estimation.listener import Heard, Listener, rooms_in
from roomprint.estimation.model import RoomModel
from roomprint.estimation.result import Analysis

# Counts of 4 s windows.
PER_ROW = 4
FEWEST = 2  # that make a room
CONFIRMING = 4  # of a new room, before the change is called
UNDECIDED = 6  # the latest ones, before any of which a change may yet be placed
REMEMBERED = 14

CHANGE_LOG_ODDS = -3.0  # tuned on joined recordings of `valid` rooms


class Timeline:
    """Turns one channel into rows that tile it. A new room's first row is flagged `room_change`."""

    def __init__(self, model: RoomModel, rate_hz: int) -> None:
        self.model = model
        self.listener = Listener(model, rate_hz)
        self._rows: list[Analysis] = []
        self._speech: list[Heard] = []  # the latest windows of speech in the current room
        self._waiting: list[Heard] = []  # windows that are in no row yet
        self._stop_s = 0.0
        self._changed = False

    def push(self, block: FloatArray) -> None:
        self._extend(self.listener.push(block))

    def finish(self) -> list[Analysis]:
        self._extend(self.listener.rest())
        self._look_for_change(FEWEST)
        self._waiting = self._waiting or [Heard(Evidence(), 0.0)]
        self._add_rows_until(np.inf, self.listener.received_s)
        return self._rows

    def _extend(self, windows: Iterable[Heard]) -> None:
        for window in windows:
            self._waiting.append(window)
            if window.evidence.heard_s:
                self._speech = [*self._speech[1 - REMEMBERED :], window]
                self._look_for_change(CONFIRMING)
                settled_s = self._speech[-UNDECIDED - 1].stop_s if len(self._speech) > UNDECIDED else 0
                while len(self._waiting) > PER_ROW + 1 and self._waiting[PER_ROW + 1].stop_s <= settled_s:
                    self._add_row(PER_ROW)

    def _look_for_change(self, confirming: int) -> None:
        speech = self._speech
        first = max(FEWEST, len(speech) - UNDECIDED)
        if len(speech) - first < confirming:
            return
        old, new = self._summary(speech[:first]), self._summary(speech[-FEWEST:])
        if self.model.same_room_log_odds(*old, *new) > 0:
            return
        between = [self._summary([window]) for window in speech[first:-FEWEST]]
        leanings = [
            self.model.same_room_log_odds(*old, *one) - self.model.same_room_log_odds(*new, *one)
            for one in between
        ]
        split = first + int(np.argmax(np.cumsum([0, *leanings])))
        before, after = speech[:split], speech[split:]
        if (
            len(after) >= confirming
            and self.model.same_room_log_odds(*self._summary(before), *self._summary(after)) < CHANGE_LOG_ODDS
        ):
            self._add_rows_until(before[-1].stop_s, self._moment(before, after))
            self._speech, self._changed = after, True

    def _moment(self, before: Sequence[Heard], after: Sequence[Heard]) -> float:
        """When the room changed. A window that holds some of each room has a latent between theirs."""
        old, last, first, new = (
            self._summary(part)[0] for part in (before[:-1], before[-1:], after[:1], after[1:])
        )
        newness = np.clip((np.array([last, first]) - old) @ (new - old) / np.sum((new - old) ** 2), 0, 1)
        return before[-1].stop_s + float(np.clip(1 - newness.sum(), -0.5, 0.5)) * ONE_WINDOW_S

    def _summary(self, windows: Sequence[Heard]) -> tuple[FloatArray, float]:
        """The latent of these windows, and their seconds of speech."""
        evidence = _pooled(windows)
        return self.model.project_each([evidence]).latent[0], evidence.speech_s

    def _add_rows_until(self, last_stop_s: float, end_s: float) -> None:
        """Rows of about equal length, up to the window with `last_stop_s`. The last row ends at `end_s`."""
        count = sum(window.stop_s <= last_stop_s for window in self._waiting)
        self._waiting[count - 1] = replace(self._waiting[count - 1], stop_s=end_s)
        for part in np.array_split(np.arange(count), max(1, round(count / PER_ROW))):
            self._add_row(len(part))

    def _add_row(self, count: int) -> None:
        windows, self._waiting = self._waiting[:count], self._waiting[count:]
        row = main_room(self.model, rooms_in(self.model, windows))
        flags = row.flags + ["room_change"] * self._changed
        start_s, self._stop_s, self._changed = self._stop_s, windows[-1].stop_s, False
        self._rows.append(replace(row, offset_s=start_s, duration_s=self._stop_s - start_s, flags=flags))


def _pooled(windows: Sequence[Heard]) -> Evidence:
    return pooled(window.evidence for window in windows)
