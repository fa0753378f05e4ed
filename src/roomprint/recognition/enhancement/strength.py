"""What the blind room estimate decides: where to work, how hard, and how far back to look."""

from dataclasses import dataclass

import numpy as np

from roomprint.arrays import FloatArray
from roomprint.estimation.evidence import Evidence
from roomprint.estimation.listener import Listener
from roomprint.estimation.model import RoomModel
from roomprint.estimation.verdict import verdict
from roomprint.rows import Status

FULL_BELOW_C50_DB, NONE_ABOVE_C50_DB = 16, 24
SWITCH_S = 0.2


@dataclass(frozen=True)
class Plan:
    """`strengths` go from 0, as heard, to 1, fully enhanced. They hold at `times_s`, and are linear in between."""

    status: Status
    t60_s: float = 0.0
    times_s: tuple[float, ...] = (0.0,)
    strengths: tuple[float, ...] = (0.0,)

    def strength_at(self, times_s: FloatArray) -> FloatArray:
        return np.interp(times_s, self.times_s, self.strengths).astype(np.float32)


def plan_for(samples: FloatArray, rate_hz: int, model: RoomModel) -> Plan:
    """The strength follows the room's clarity, and is 0 in those of the estimator's windows that hold no speech."""
    listener = Listener(model, rate_hz)
    windows = [*listener.push(samples), *listener.rest()]
    room = verdict(model, sum((window.evidence for window in windows), Evidence()), rate_hz)
    if room.c50_broadband_db is None:
        return Plan(room.status)
    strength = float(np.interp(room.c50_broadband_db, (FULL_BELOW_C50_DB, NONE_ABOVE_C50_DB), (1, 0)))
    stops_s = [window.stop_s for window in windows]
    edges_s = np.column_stack([np.add([0, *stops_s[:-1]], SWITCH_S), stops_s])
    strengths = np.repeat([strength * (window.evidence.heard_s > 0) for window in windows], 2)
    t60_s = max(filter(None, room.t60_s[2:5]), default=1.0)
    return Plan("ok", t60_s, tuple(edges_s.ravel()), tuple(strengths))
