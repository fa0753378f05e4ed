"""Listen to one channel, block by block."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from roomprint.arrays import FloatArray
from roomprint.audio import resample
from roomprint.estimation.bandwidth import long_term_spectrum
from roomprint.estimation.evidence import Evidence, pooled
from roomprint.estimation.features import PIECE_STEPS, STEP
from roomprint.estimation.figures import figures_of, main_room
from roomprint.estimation.model import RoomModel, probability
from roomprint.estimation.result import Analysis
from roomprint.estimation.rooms import LEAST_SPEECH_S, Rooms
from roomprint.estimation.rumble import rumble_share
from roomprint.estimation.segments import Activity, Segment, speech_segments
from roomprint.estimation.turns import Pieces
from roomprint.estimation.windows import Window, Windower
from roomprint.rows import RATE_HZ

BRIEFEST_S = 0.15  # less sound than this is not even a syllable
SHARPNESS = 2  # of the odds of speech, so that slight doubts over a long pause do not add up to speech
STEP_S = STEP / RATE_HZ
# Counts of windows with speech: so many are split into turns at once, when a few more have come.
SPLIT_TOGETHER, HELD_BACK = 16, 3


@dataclass(frozen=True)
class Heard:
    """A window's evidence, and where in the recording it stops. With speech, it also has `pieces`."""

    evidence: Evidence
    stop_s: float
    pieces: Pieces | None = None
    activity: Activity | None = field(default=None, repr=False)


def hear(model: RoomModel, window: Window, *, segments: bool) -> Heard:
    """Run the encoder over one window. Only `segments` need its `activity`."""
    seconds, rate_hz = len(window.samples) / window.rate_hz, window.rate_hz
    if seconds < BRIEFEST_S:
        return Heard(Evidence(seconds), window.stop_s)
    samples = window.samples - window.samples.mean()
    peak = max(samples.max(), -samples.min())
    samples /= peak
    resampled = resample(samples, rate_hz, RATE_HZ)
    sums, log_odds, speaking = model.encode(resampled)
    if log_odds < 0:
        return Heard(Evidence(seconds), window.stop_s)

    firsts = PIECE_STEPS * np.arange(len(sums))
    speech_s = np.add.reduceat(probability(SHARPNESS * speaking), firsts, dtype=float) * STEP_S
    spectrum = long_term_spectrum(samples, rate_hz).astype(float) * float(peak) ** 2
    rumble_s = seconds * rumble_share(resampled)
    evidence = Evidence(
        seconds, seconds, float(speech_s.sum()), log_odds, sums.sum(axis=0), spectrum, rate_hz, rumble_s
    )
    activity = Activity.of(window.places, speaking, resampled) if segments else None
    shares = np.diff(firsts, append=len(speaking)) / len(speaking)
    return Heard(evidence, window.stop_s, Pieces(evidence, sums, shares, speech_s), activity)


def rooms_in(model: RoomModel, windows: Sequence[Heard]) -> Rooms:
    """Of consecutive windows."""
    speechless = pooled(window.evidence for window in windows if not window.pieces)
    return Rooms.of(model, [window.pieces for window in windows if window.pieces], speechless)


class Listener:
    """Pools all that it is given, in flat memory. With `segments` it also keeps when there was speech."""

    def __init__(self, model: RoomModel, rate_hz: int, *, segments: bool = False) -> None:
        self.model, self.rate_hz = model, rate_hz
        self._windower = Windower(rate_hz)
        self._rooms = Rooms()
        self._unsplit: list[Heard] = []
        self._activities: list[Activity] | None = [] if segments else None
        self._rest: list[Heard] | None = None

    @property
    def received_s(self) -> float:
        return self._windower.received / self.rate_hz

    def push(self, block: FloatArray) -> list[Heard]:
        """Take a block, and give the windows that it completes."""
        self._rest = None
        heard = [self._hear(window) for window in self._windower.push(block)]
        for window in heard:
            self._keep(window)
        return heard

    def rest(self) -> list[Heard]:
        """The last window, if the recording were to end here."""
        if self._rest is None:
            self._rest = [self._hear(window) for window in self._windower.rest()]
        return self._rest

    def evidence(self) -> Evidence:
        """Of everything so far, whichever room it came from."""
        return pooled([self._rooms.evidence(), *(window.evidence for window in self._unsplit + self.rest())])

    def rooms(self) -> Rooms:
        """Everything so far, with the rooms kept apart."""
        return self._rooms + rooms_in(self.model, self._unsplit + self.rest())

    def estimate(self) -> Analysis:
        """Of the room with the most speech so far."""
        evidence = self.evidence()
        if evidence.speech_s < 2 * LEAST_SPEECH_S:  # spares a short clip the search for turns
            return figures_of(self.model, evidence)
        return main_room(self.model, self.rooms())

    def segments(self) -> list[Segment] | None:
        """When there was speech so far, if that was asked for."""
        if self._activities is None:
            return None
        last = [window.activity for window in self.rest() if window.activity]
        return speech_segments(self._activities + last, self.received_s)

    def _hear(self, window: Window) -> Heard:
        return hear(self.model, window, segments=self._activities is not None)

    def _keep(self, window: Heard) -> None:
        if not window.pieces:
            self._rooms += Rooms(speechless=window.evidence)
            return
        if self._activities is not None and window.activity:
            self._activities.append(window.activity)
        self._unsplit.append(window)
        if len(self._unsplit) == SPLIT_TOGETHER + HELD_BACK:
            self._rooms += rooms_in(self.model, self._unsplit[:SPLIT_TOGETHER])
            self._unsplit = self._unsplit[SPLIT_TOGETHER:]
