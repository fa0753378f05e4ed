"""What the blind room estimate decides: who speaks when, how hard to work, and how far back to look."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from roomprint.arrays import BoolArray, FloatArray, IntArray
from roomprint.estimation import targets
from roomprint.estimation.evidence import Evidence, pooled
from roomprint.estimation.features import PIECE_STEPS
from roomprint.estimation.figures import figures_of
from roomprint.estimation.listener import STEP_S, Heard, Listener
from roomprint.estimation.model import Projection, RoomModel
from roomprint.estimation.segments import Segment
from roomprint.estimation.turns import turns
from roomprint.rows import Status

FULL_BELOW_C50_DB, NONE_ABOVE_C50_DB = 16, 24
UNKNOWN_T60_S = 0.5
EDGE_S = 0.1  # around speech: counts as speech, and then fades
TAIL_S = (0.5, 2.0)  # in which the last word rings on: the T60, within these limits
# Turns that differ by less are one talker's. Chosen on calls between `valid` rooms, and on single rooms.
LEAST_T60_RATIO, LEAST_C50_GAP_DB = 1.45, 6.0
LEAST_SPEECH_S = 1.0


@dataclass(frozen=True)
class Talker:
    """Speech from one place. `need` is the strength that its clarity calls for, from 0 to 1."""

    need: float = 0.0
    t60_s: float = UNKNOWN_T60_S
    speech_s: float = 0.0

    @classmethod
    def of(cls, found: Projection, speech_s: float) -> "Talker":
        need = np.interp(found.figures[targets.C50_BROADBAND], (FULL_BELOW_C50_DB, NONE_ABOVE_C50_DB), (1, 0))
        t60_s = UNKNOWN_T60_S if found.is_dry else np.exp(found.figures[targets.LOG_T60_MID])
        return cls(float(need), float(t60_s), speech_s)


@dataclass(frozen=True)
class Plan:
    """`speech` says when there is any. From each of `turns_s` on, the talker of that index in `order` speaks.

    Those times are good to about a second.
    """

    status: Status
    speech: Sequence[Segment] = ()
    talkers: Sequence[Talker] = (Talker(),)
    turns_s: Sequence[float] = (0.0,)
    order: Sequence[int] = (0,)

    @property
    def need(self) -> float:
        """The mean over the speech."""
        needs, weights = np.transpose([(talker.need, talker.speech_s + 1e-9) for talker in self.talkers])
        return float(np.average(needs, weights=weights))

    def talker_at(self, times_s: FloatArray) -> IntArray:
        return np.take(self.order, np.searchsorted(self.turns_s, times_s, "right") - 1)

    def speaking_at(self, times_s: FloatArray) -> BoolArray:
        return self._distance_s(times_s, 0) <= EDGE_S

    def sounding_at(self, times_s: FloatArray, t60_s: float) -> FloatArray:
        """1 where speech sounds or rings on, and 0 elsewhere."""
        distance_s = self._distance_s(times_s, float(np.clip(t60_s, *TAIL_S)))
        return np.interp(distance_s, (EDGE_S, 2 * EDGE_S), (1, 0)).astype(np.float32)

    def _distance_s(self, times_s: FloatArray, tail_s: float) -> FloatArray:
        """From each time to the nearest speech, of which each stretch lasts `tail_s` longer."""
        starts_s, ends_s = np.reshape(self.speech, (-1, 2, 1)).transpose(1, 0, 2)
        return np.maximum(starts_s - times_s, times_s - ends_s - tail_s).min(axis=0, initial=np.inf)


def plan_for(samples: FloatArray, rate_hz: int, model: RoomModel) -> Plan:
    """Of one channel."""
    listener = Listener(model, rate_hz, segments=True)
    windows = listener.push(samples) + listener.rest()
    status = figures_of(model, listener.evidence()).status
    if status == "no_speech":
        return Plan(status)
    speech = listener.segments() or ()
    if status != "ok":
        return Plan(status, speech)

    found = turns(model, [window.pieces for window in windows if window.pieces])
    starts_s = np.concatenate([_piece_starts_s(window) for window in windows])
    evidences, order = _by_talker(model, [turn.evidence for turn in found])
    rooms = model.project_each(evidences)
    talkers = [Talker.of(rooms[index], evidence.speech_s) for index, evidence in enumerate(evidences)]
    return Plan(status, speech, talkers, [0.0, *(starts_s[turn.first] for turn in found[1:])], order)


def _piece_starts_s(window: Heard) -> FloatArray:
    if not (window.pieces and window.activity):
        return np.empty(0)
    return window.activity.places.times_s(PIECE_STEPS * STEP_S * np.arange(len(window.pieces.shares)))


def _by_talker(model: RoomModel, evidences: Sequence[Evidence]) -> tuple[list[Evidence], list[int]]:
    """Join the likest turns until all differ. Gives each talker's evidence, and each turn's talker."""
    groups = [[index] for index in range(len(evidences))]
    while True:
        pools = [pooled(evidences[index] for index in group) for group in groups]
        rooms = model.project_each(pools)
        gaps = [
            (_gap(rooms[a], rooms[b]), min(pools[a].speech_s, pools[b].speech_s), a, b)
            for a, b in combinations(range(len(groups)), 2)
        ]
        joinable = [(gap, a, b) for gap, speech_s, a, b in gaps if gap < 1 or speech_s < LEAST_SPEECH_S]
        if not joinable:
            talkers = {index: talker for talker, group in enumerate(groups) for index in group}
            return pools, [talkers[index] for index in range(len(evidences))]
        _, a, b = min(joinable)
        groups[a] += groups.pop(b)


def _gap(a: Projection, b: Projection) -> float:
    """1 where two places just differ enough. Those that need no help are all alike."""
    clarity_db = [min(one.figures[targets.C50_BROADBAND], NONE_ABOVE_C50_DB) for one in (a, b)]
    decay = (a.figures - b.figures)[targets.LOG_T60_MID] if max(clarity_db) < NONE_ABOVE_C50_DB else 0
    return float(np.hypot(decay / np.log(LEAST_T60_RATIO), np.ptp(clarity_db) / LEAST_C50_GAP_DB))
