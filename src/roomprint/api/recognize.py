"""Connected words from speech in a room."""

from dataclasses import replace
from typing import get_args

from roomprint.api.models import Models, model_of
from roomprint.api.tracks import speech_in
from roomprint.audio import Source, open_audio
from roomprint.errors import UsageError
from roomprint.recognition.rules import Mask
from roomprint.recognition.transcriber import Transcriber, Transcript, Word
from roomprint.threads import one_core

__all__ = ["MASKS", "Transcript", "Word", "recognize"]

MASKS = get_args(Mask)
NO_SPEECH = "no speech was found"
NO_WORDS = "no word of the vocabulary was heard"


@one_core
def recognize(
    source: Source,
    *,
    sample_rate: float | None = None,
    channel: int | None = None,
    track: int | None = None,
    start_s: float = 0.0,
    duration_s: float | None = None,
    model: Models = None,
    mask: Mask = "auto",
    min_confidence: float | None = None,
) -> Transcript:
    """The words of the recogniser's vocabulary in a recording of any length; the shipped one knows digits.

    The method is that of Brown, Palomäki and Barker, "Reverberation-robust automatic speech recognition
    using missing data techniques": a mask says which cells of the rate map the room has left reliable.

    Args:
        source: A path, a file's bytes, an open file or an array, as for `analyze`.
        sample_rate: Of an array, in hertz.
        channel: From 0. By default every channel is recognised, and the one with the clearest words returned.
        track: The audio track, from 0. By default the one with speech.
        start_s, duration_s: The stretch to recognise.
        model: A recogniser, a learned mask or a room model to use in place of the shipped one, or a list.
        mask: Which cells to trust: `"none"` all of them, `"modulation"` those that the modulation filter
            picks, `"learned"` those that a network picks. `"auto"` estimates the room, chooses to suit it,
            and adds the neural stream.
        min_confidence: Words that are less sure are left out. 0 keeps all, and 1 none. The default is 0.4,
            or 0.1 to 0.2 amid sure words and where the neural stream takes no part.

    Returns:
        The text, and each word's times and confidence. Speech outside the vocabulary gives an empty text.

    Raises:
        RoomprintError: The audio or a model cannot be read.
    """
    if mask not in MASKS:
        raise UsageError(f"mask must be one of {', '.join(MASKS)}, not {mask!r}")
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise UsageError(f"min_confidence must be from 0 to 1, not {min_confidence!r}")
    room_model = model_of("room", model)
    models = model_of("recognizer", model), model_of("mask", model), room_model
    with open_audio(
        source,
        sample_rate=sample_rate,
        track=track,
        start_s=start_s,
        duration_s=duration_s,
        prefer=speech_in(room_model, channel),
    ) as stream:
        channels = {index: Transcriber(stream.rate_hz, mask, *models) for index in stream.chosen(channel)}
        for block in stream.blocks():
            for index, transcriber in channels.items():
                transcriber.push(block[index])
    for transcriber in channels.values():
        transcriber.finish()
    channel, best = max(channels.items(), key=lambda pair: (pair[1].margin, pair[1].heard_speech))

    offset_s = stream.start / stream.rate_hz

    def in_file(time_s: float) -> float:
        return round(offset_s + min(max(time_s, 0), stream.duration_s), 3)

    words = [
        replace(word, start_s=in_file(word.start_s), end_s=in_file(word.end_s))
        for word in best.sure_words(min_confidence)
    ]
    has_speech = bool(words) or best.heard_speech
    cause = None if words else NO_WORDS if has_speech else NO_SPEECH
    return Transcript(
        path=stream.path,
        channel=channel,
        track=stream.track if stream.tracks > 1 else None,
        offset_s=round(offset_s, 6),
        duration_s=round(stream.duration_s, 6),
        status="ok" if has_speech else "no_speech",
        message="; ".join(filter(None, [cause, stream.message])) or None,
        flags=stream.flags,
        text=" ".join(word.word for word in words),
        words=words,
    )
