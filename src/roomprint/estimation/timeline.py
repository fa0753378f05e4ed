"""Estimates over time, and the points where the room changes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from roomprint.arrays import FloatArray
from roomprint.estimation.evidence import Evidence
from roomprint.estimation.listener import Heard, Listener
from roomprint.estimation.model import RoomModel
from roomprint.estimation.result import Analysis
from roomprint.estimation.verdict import verdict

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
        self.model, self.rate_hz = model, rate_hz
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
        last = self._waiting.pop().evidence if self._waiting else Evidence()
        self._waiting.append(Heard(last, self.listener.received_s))
        self._add_rows_until(self.listener.received_s)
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
            self._add_rows_until(before[-1].stop_s)
            self._speech, self._changed = after, True

    def _summary(self, windows: Sequence[Heard]) -> tuple[FloatArray, float]:
        """The latent of these windows, and their seconds of speech."""
        pooled = _pooled(windows)
        return self.model.project(np.asarray(pooled.sums), pooled.heard_s).latent, pooled.speech_s

    def _add_rows_until(self, stop_s: float) -> None:
        """Rows of about equal length, so that none is left with a scrap."""
        count = sum(window.stop_s <= stop_s for window in self._waiting)
        for part in np.array_split(np.arange(count), max(1, round(count / PER_ROW))):
            self._add_row(len(part))

    def _add_row(self, count: int) -> None:
        windows, self._waiting = self._waiting[:count], self._waiting[count:]
        row = verdict(self.model, _pooled(windows), self.rate_hz)
        flags = row.flags + ["room_change"] * self._changed
        start_s, self._stop_s, self._changed = self._stop_s, windows[-1].stop_s, False
        self._rows.append(replace(row, offset_s=start_s, duration_s=self._stop_s - start_s, flags=flags))


def _pooled(windows: Sequence[Heard]) -> Evidence:
    return sum((window.evidence for window in windows), Evidence())
