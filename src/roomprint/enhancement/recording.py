"""Enhance a whole recording, segment by segment, and keep count of what was done."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain

from roomprint.arrays import FloatArray
from roomprint.audio.tape import Tape
from roomprint.enhancement.model import Enhancer
from roomprint.enhancement.segments import by_segments
from roomprint.enhancement.talkers import Settings
from roomprint.enhancement.treatment import Outcome, enhance_segment
from roomprint.estimation.figures import holds_speech
from roomprint.estimation.listener import Listener
from roomprint.estimation.model import RoomModel
from roomprint.rows import Status
from roomprint.threads import one_core


@dataclass
class Summary:
    """Of all channels and segments so far."""

    statuses: set[Status] = field(default_factory=set)
    speech_s: float = 0.0
    treated_s: float = 0.0  # each second of speech counts by its strength

    def add(self, outcome: Outcome) -> None:
        self.statuses.add(outcome.status)
        self.speech_s += outcome.speech_s
        self.treated_s += outcome.speech_s * outcome.strength

    @property
    def strength(self) -> float:
        return max(round(self.treated_s / self.speech_s, 2), 0.01) if self.treated_s else 0.0

    @property
    def status(self) -> Status:
        """The best that any part reaches."""
        if self.treated_s or "ok" in self.statuses:
            return "ok"
        return "too_short" if "too_short" in self.statuses else "no_speech"

    def why_unchanged(self, settings: Settings) -> str | None:
        if self.treated_s:
            return None
        if self.status == "no_speech":
            return "no speech was found, so the audio is unchanged"
        if settings.strength == 0:
            return "the strength is 0, so the audio is unchanged"
        if self.status == "too_short":
            return "there is too little speech to hear the room in, so the audio is unchanged"
        return "the speech is dry, so the audio is unchanged; --strength or --denoise treats it all the same"


def enhanced(
    blocks: Iterator[FloatArray],
    rate_hz: int,
    room_model: RoomModel,
    enhancer: Enhancer,
    settings: Settings,
    summary: Summary,
) -> Iterator[FloatArray]:
    """Blocks of `(channels, time)`, as they are done. A recording without any speech stays as it is."""

    @one_core
    def work(segment: Tape) -> None:
        for outcome in enhance_segment(segment, room_model, enhancer, settings):
            summary.add(outcome)

    if not settings.denoise:
        yield from by_segments(blocks, rate_hz, work)
        return
    # Denoising also empties the segments that have no speech, so it waits until there is some.
    with closing(Tape(rate_hz)) as opening:
        has_speech = _finds_speech(blocks, opening, room_model)
        waiting = opening.blocks(0, opening.length)
        yield from by_segments(chain(waiting, blocks), rate_hz, work) if has_speech else waiting


@one_core
def _finds_speech(blocks: Iterator[FloatArray], tape: Tape, model: RoomModel) -> bool:
    """Move blocks to the tape until a channel has speech."""
    listeners: list[Listener] = []
    for block in blocks:
        tape.append(block)
        listeners = listeners or [Listener(model, tape.rate_hz) for _ in block]
        for listener, samples in zip(listeners, block, strict=True):
            if any(window.pieces for window in listener.push(samples)) and holds_speech(listener.evidence()):
                return True
    return any(holds_speech(listener.evidence()) for listener in listeners)
