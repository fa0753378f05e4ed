"""Keep the rooms of a recording apart, so that its figures are never a blend of several.

Rooms are told apart by their T60 alone, for clarity changes with the talker's place. Each turn is filed
under its T60, in narrow classes. That takes flat memory, and adds up across recordings.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from roomprint.estimation import targets
from roomprint.estimation.evidence import Evidence, pooled
from roomprint.estimation.model import RoomModel
from roomprint.estimation.turns import Pieces, turns

CLASS_WIDTH = 0.08  # of the logarithm of T60
DRY_CLASS = -1000

# Tuned on calls between `valid` rooms, and on single rooms with talkers at several places.
LEAST_SPEECH_S = 2.2  # of a room
LEAST_RATIO = 1.36  # between two rooms' T60s
LEAST_ERRORS = 3.6  # that T60s must lie apart, in the expected errors of their turns
ERRORS_PER_LOG_SHARE = 0.5  # and more for a small share of the speech: a long recording has many odd turns
LEAST_CLARITY_GAP_DB = 10.0  # between speech that is dry and speech in a room


@dataclass(frozen=True)
class Turns:
    """Pooled turns. `uncertainty` sums each one's expected error of log T60, times its seconds of speech."""

    evidence: Evidence = field(default_factory=Evidence)
    uncertainty: float = 0.0

    def __add__(self, other: "Turns") -> "Turns":
        return Turns(self.evidence + other.evidence, self.uncertainty + other.uncertainty)


@dataclass(frozen=True)
class Rooms:
    """Turns by their class of T60, and the windows without speech."""

    classes: Mapping[int, Turns] = field(default_factory=dict)
    speechless: Evidence = field(default_factory=Evidence)

    @classmethod
    def of(cls, model: RoomModel, windows: Sequence[Pieces], speechless: Evidence) -> "Rooms":
        rooms = cls(speechless=speechless)
        if not windows:
            return rooms
        evidences = [turn.evidence for turn in turns(model, windows)]
        found = model.project_each(evidences)
        keys = np.where(found.is_dry, DRY_CLASS, found.figures[:, targets.LOG_T60_MID] // CLASS_WIDTH)
        for key, evidence, error in zip(
            keys, evidences, found.expected_errors[:, targets.LOG_T60_MID], strict=True
        ):
            rooms += cls({int(key): Turns(evidence, float(error) * evidence.speech_s)})
        return rooms

    def __add__(self, other: "Rooms") -> "Rooms":
        both = {
            key: self.classes[key] + other.classes[key] for key in self.classes.keys() & other.classes.keys()
        }
        return Rooms({**self.classes, **other.classes, **both}, self.speechless + other.speechless)

    def evidence(self) -> Evidence:
        """Of all rooms together."""
        return pooled([self.speechless, *(turns.evidence for turns in self.classes.values())])

    def each(self, model: RoomModel) -> list[Evidence]:
        """The evidence of each room, the one with the most speech first."""
        rooms = _divided(model, [self.classes[key] for key in sorted(self.classes)])
        return sorted(rooms, key=lambda evidence: -evidence.speech_s)


def _divided(model: RoomModel, classes: list[Turns]) -> list[Evidence]:
    """Cut ordered classes where the two sides differ most clearly; and so on, on each side."""
    drier, livelier = list(accumulate(classes[:-1])), list(accumulate(classes[:0:-1]))[::-1]
    cuts = [
        cut
        for cut, sides in enumerate(zip(drier, livelier, strict=True))
        if min(side.evidence.speech_s for side in sides) >= LEAST_SPEECH_S
    ]
    if cuts:
        clearness = _clearness(model, [drier[cut] for cut in cuts], [livelier[cut] for cut in cuts])
        if clearness.any():
            edge = cuts[int(clearness.argmax())] + 1
            return _divided(model, classes[:edge]) + _divided(model, classes[edge:])
    return [pooled(turns.evidence for turns in classes)]


def _clearness(model: RoomModel, drier: list[Turns], livelier: list[Turns]) -> np.ndarray:
    """For each pair of sides: zero if they may be one room, else how much spread their gap explains."""
    sides = drier + livelier
    found = model.project_each([side.evidence for side in sides])
    speech_s = np.reshape([side.evidence.speech_s for side in sides], (2, -1))
    errors = np.reshape([side.uncertainty for side in sides], (2, -1)) / speech_s
    dry = found.is_dry.reshape(2, -1)
    figures = found.figures.reshape(2, -1, targets.COUNT)
    gap, clarity_gap_db = (figures[1] - figures[0])[:, [targets.LOG_T60_MID, targets.C50_MID]].T

    needed = LEAST_ERRORS + ERRORS_PER_LOG_SHARE * np.log(speech_s.sum(axis=0) / speech_s.min(axis=0) / 2)
    decays_differ = gap > np.maximum(np.log(LEAST_RATIO), needed * np.sqrt(np.mean(errors**2, axis=0)))
    one_is_dry = dry[0] & ~dry[1] & (-clarity_gap_db > LEAST_CLARITY_GAP_DB)
    squared_gap = np.where(dry.any(axis=0), one_is_dry * 100.0, decays_differ * gap**2)
    return squared_gap * speech_s.prod(axis=0) / speech_s.sum(axis=0)
