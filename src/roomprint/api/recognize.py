"""Connected words from speech in a room."""

from typing import get_args

from roomprint.api.models import Models, model_of
from roomprint.audio import Source, open_audio
from roomprint.errors import UsageError
from roomprint.recognition.rules import Mask
from roomprint.recognition.transcriber import Transcriber, Transcript, Word

__all__ = ["MASKS", "Transcript", "Word", "recognize"]

MASKS = get_args(Mask)
NO_SPEECH = "no speech was found"
NO_WORDS = "no word of the vocabulary was heard"


def recognize(
    source: Source,
    *,
    sample_rate: float | None = None,
    channel: int | None = None,
    start_s: float = 0.0,
    duration_s: float | None = None,
    model: Models = None,
    mask: Mask = "auto",
) -> Transcript:
    """The words of the recogniser's vocabulary in a recording of any length; the shipped one knows digits.

    `source` is as for `analyze`. `mask` says which cells of the rate map to trust: `"none"` all of them,
    `"modulation"` those that the modulation filter picks, `"learned"` those that a network picks.
    `"auto"` estimates the room, chooses to suit it, and adds the neural stream. Without `channel`, every
    channel is recognised and the one with the clearest words is returned.
    """
    if mask not in MASKS:
        raise UsageError(f"mask must be one of {', '.join(MASKS)}, not {mask!r}")
    models = model_of("recognizer", model), model_of("mask", model), model_of("room", model)
    with open_audio(source, sample_rate=sample_rate, start_s=start_s, duration_s=duration_s) as stream:
        channels = {index: Transcriber(stream.rate_hz, mask, *models) for index in stream.chosen(channel)}
        for block in stream.blocks():
            for index, transcriber in channels.items():
                transcriber.push(block[index])
    for transcriber in channels.values():
        transcriber.finish()
    channel, best = max(channels.items(), key=lambda pair: (pair[1].evidence, pair[1].heard_speech))

    offset_s = stream.start / stream.rate_hz

    def in_file(time_s: float) -> float:
        return round(offset_s + min(max(time_s, 0), stream.duration_s), 3)

    words = [Word(word.word, in_file(word.start_s), in_file(word.end_s)) for word in best.words]
    cause = None if words else NO_WORDS if best.heard_speech else NO_SPEECH
    return Transcript(
        path=stream.path,
        channel=channel,
        offset_s=round(offset_s, 6),
        duration_s=round(stream.duration_s, 6),
        status="ok" if best.heard_speech else "no_speech",
        message="; ".join(filter(None, [cause, stream.message])) or None,
        flags=stream.flags,
        text=" ".join(word.word for word in words),
        words=words,
    )
