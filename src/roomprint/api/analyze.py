"""Blind estimates of a room from speech."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from roomprint.api.models import Models, model_of
from roomprint.arrays import FloatArray
from roomprint.audio import AudioStream, Source, open_audio, read_audio
from roomprint.audio.stream import is_array
from roomprint.errors import UsageError
from roomprint.estimation.evidence import most_speech
from roomprint.estimation.heads import Heads, load_heads
from roomprint.estimation.listener import Listener
from roomprint.estimation.model import RoomModel
from roomprint.estimation.result import Analysis
from roomprint.estimation.timeline import Timeline
from roomprint.estimation.verdict import verdict


def analyze(
    source: Source,
    *,
    sample_rate: float | None = None,
    channel: int | None = None,
    start_s: float = 0.0,
    duration_s: float | None = None,
    model: Models = None,
    embedding: bool = False,
    heads: Heads = (),
) -> Analysis:
    """Estimate the room that speech was recorded in, pooled over all of the speech.

    `source` is a path, bytes, a file object, or an array `(samples,)` or `(channels, samples)` with its
    `sample_rate`. Without `channel`, the one with the most speech is used. Input that cannot be read
    raises `RoomprintError`; a recording without speech is a result whose `status` says so.
    """
    reporter = _Reporter(model, embedding, heads)
    with open_audio(source, sample_rate=sample_rate, start_s=start_s, duration_s=duration_s) as stream:
        listeners = _listen(stream, channel, reporter.model)
    evidences = [listener.evidence() for listener in listeners.values()]
    best = most_speech(evidences)
    return reporter.row(
        verdict(reporter.model, evidences[best], stream.rate_hz), stream, list(listeners)[best]
    )


def analyze_channels(
    source: Source,
    *,
    sample_rate: float | None = None,
    start_s: float = 0.0,
    duration_s: float | None = None,
    model: Models = None,
    embedding: bool = False,
    heads: Heads = (),
) -> list[Analysis]:
    """`analyze` for every channel, in one pass over the audio."""
    reporter = _Reporter(model, embedding, heads)
    with open_audio(source, sample_rate=sample_rate, start_s=start_s, duration_s=duration_s) as stream:
        listeners = _listen(stream, None, reporter.model)
    return [
        reporter.row(verdict(reporter.model, listener.evidence(), stream.rate_hz), stream, channel)
        for channel, listener in listeners.items()
    ]


def timeline(
    source: Source,
    *,
    sample_rate: float | None = None,
    channel: int | None = None,
    start_s: float = 0.0,
    duration_s: float | None = None,
    model: Models = None,
    embedding: bool = False,
    heads: Heads = (),
) -> list[Analysis]:
    """`analyze` for stretch after stretch of about 16 s. A new room's first row is flagged `room_change`."""
    reporter = _Reporter(model, embedding, heads)
    with open_audio(source, sample_rate=sample_rate, start_s=start_s, duration_s=duration_s) as stream:
        lines = {index: Timeline(reporter.model, stream.rate_hz) for index in stream.chosen(channel)}
        for block in stream.blocks():
            for index, line in lines.items():
                line.push(block[index])
    best = list(lines)[most_speech([line.listener.evidence() for line in lines.values()])]
    return [reporter.row(row, stream, best) for row in lines[best].finish()]


def embed(
    source: Source,
    *,
    sample_rate: float | None = None,
    channel: int | None = None,
    start_s: float = 0.0,
    duration_s: float | None = None,
    model: Models = None,
) -> FloatArray | None:
    """The estimated stage I latent alone, or None where there is too little speech."""
    row = analyze(
        source,
        sample_rate=sample_rate,
        channel=channel,
        start_s=start_s,
        duration_s=duration_s,
        model=model,
        embedding=True,
    )
    return None if row.embedding is None else np.array(row.embedding, np.float32)


def embedded(source: Source | Analysis, *, sample_rate: float | None, model: RoomModel) -> Analysis:
    """A row with `model`'s embedding, for the functions that take either a recording or such a row."""
    if not isinstance(source, Analysis):
        if is_array(source) and sample_rate is None:
            raise UsageError("an array needs sample_rate=; for an embedding, pass its row from analyze")
        return analyze(
            source, sample_rate=sample_rate if is_array(source) else None, model=model, embedding=True
        )
    if source.status == "ok" and source.embedding is None:
        raise UsageError("this row has no embedding; analyse with embedding=True")
    if source.status == "ok" and source.model != model.id:
        raise UsageError(f"this embedding is from the model {source.model}, and means nothing to {model.id}")
    return source


class StreamingEstimator:
    """`analyze` for live audio: push mono blocks of any size, and ask for the estimate at any time."""

    def __init__(
        self, sample_rate: float, *, model: Models = None, embedding: bool = False, heads: Heads = ()
    ) -> None:
        self.rate_hz = read_audio(np.zeros(1), sample_rate=sample_rate).rate_hz
        self._reporter = _Reporter(model, embedding, heads)
        self.reset()

    def reset(self) -> None:
        """Forget what was heard, as when the microphone has moved."""
        self._listener = Listener(self._reporter.model, self.rate_hz)
        self._flags: dict[str, None] = {}

    def push(self, block: ArrayLike) -> None:
        """Take an array of one channel's samples, float or integer."""
        if np.size(block) not in np.shape(block):
            raise UsageError("push takes an array of one channel; make an estimator for each channel")
        # The leading zero makes a block that is empty or all NaN readable, as it is within a recording.
        audio = read_audio(np.insert(np.ravel(block), 0, 0), sample_rate=self.rate_hz)
        self._flags |= dict.fromkeys(audio.flags)
        self._listener.push(audio.samples[0, 1:])

    def estimate(self) -> Analysis:
        """What `analyze` gives for all that was pushed."""
        row = self._reporter.with_extras(
            verdict(self._reporter.model, self._listener.evidence(), self.rate_hz)
        )
        return replace(
            row,
            channel=0,
            offset_s=0.0,
            duration_s=round(self._listener.received_s, 6),
            flags=[*self._flags, *row.flags],
        )


class _Reporter:
    """Completes a verdict with what the caller asked for, and with what is known of the audio."""

    def __init__(self, model: Models, embedding: bool, heads: Heads) -> None:
        self.model: RoomModel = model_of("room", model)
        self.embedding = embedding
        self.heads = load_heads(heads, self.model)

    def with_extras(self, row: Analysis) -> Analysis:
        values = {head.name: head.apply(self.model, row.embedding) for head in self.heads}
        return replace(row, embedding=row.embedding if self.embedding else None, heads=values or None)

    def row(self, row: Analysis, stream: AudioStream, channel: int) -> Analysis:
        return replace(
            self.with_extras(row),
            path=stream.path,
            channel=channel,
            offset_s=round(stream.start / stream.rate_hz + (row.offset_s or 0), 6),
            duration_s=round(row.duration_s or stream.duration_s, 6),
            flags=[*stream.flags, *row.flags],
            message="; ".join(filter(None, [row.message, stream.message])) or None,
        )


def _listen(stream: AudioStream, channel: int | None, model: RoomModel) -> dict[int, Listener]:
    listeners = {index: Listener(model, stream.rate_hz) for index in stream.chosen(channel)}
    for block in stream.blocks():
        for index, listener in listeners.items():
            listener.push(block[index])
    return listeners
