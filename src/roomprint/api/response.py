"""Hear an estimated room: as an impulse response, or around other audio."""

import os
from dataclasses import replace

import numpy as np

from roomprint.api.analyze import embedded
from roomprint.api.models import Models, model_of
from roomprint.api.sound import Sound, delivered
from roomprint.arrays import FloatArray
from roomprint.audio import Source, open_audio
from roomprint.audio.filtering import convolved
from roomprint.audio.stream import is_array
from roomprint.audio.writing import check_audio_output
from roomprint.errors import UsageError
from roomprint.estimation.response import estimated_response
from roomprint.estimation.result import Analysis
from roomprint.rows import Row

PEAK = 0.9
SPEECH_BAND_HZ = (150, 3000)  # where `match` keeps the level


def response(
    source: Source | Analysis,
    *,
    sample_rate: float | None = None,
    output_rate_hz: int = 48_000,
    output: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    model: Models = None,
) -> Sound:
    """An impulse response of the room that `source` was spoken in, with its direct sound at the start.

    `source` may be a row of `analyze(..., embedding=True)`. Without speech there is no response,
    and `status` says so.
    """
    if not 8000 <= output_rate_hz <= 384_000:
        raise UsageError(f"the output's rate must lie between 8,000 and 384,000 Hz, not {output_rate_hz}")
    room_model = model_of("room", model)
    room = embedded(source, sample_rate=sample_rate, model=room_model)
    if output is not None:
        check_audio_output(output, overwrite=overwrite, inputs=[room.path])
    if room.embedding is None:
        return Sound.about(room)
    samples = np.add(*estimated_response(room_model, room.embedding, output_rate_hz))
    return delivered(
        room,
        [samples[None] * (PEAK / np.abs(samples).max())],
        rate_hz=output_rate_hz,
        output=output,
        overwrite=overwrite,
    )


def match(
    dry: Source,
    like: Source | Analysis,
    *,
    sample_rate: float | None = None,
    wet_only: bool = False,
    output: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    model: Models = None,
) -> Sound:
    """Put `dry` into the room that `like` was spoken in, at its own rate and about its own level.

    The result is aligned with `dry`, and longer by the room's tail. `wet_only` leaves out the direct sound.
    `like` may be a row of `analyze(..., embedding=True)`. `sample_rate` is that of any array.
    """
    room_model = model_of("room", model)
    room = embedded(like, sample_rate=sample_rate, model=room_model)
    with open_audio(dry, sample_rate=sample_rate if is_array(dry) else None) as stream:
        if output is not None:
            check_audio_output(output, overwrite=overwrite, inputs=[room.path, stream.path])
        if room.embedding is None:
            return Sound.about(room)
        direct, reverberation = estimated_response(room_model, room.embedding, stream.rate_hz)
        taps = (reverberation if wet_only else direct + reverberation) / _speech_gain(
            direct + reverberation, stream.rate_hz
        )
        sound = delivered(
            Row(path=stream.path, offset_s=0.0),
            convolved(stream.blocks(), taps),
            rate_hz=stream.rate_hz,
            output=output,
            overwrite=overwrite,
            like=stream,
        )
    return replace(sound, duration_s=stream.duration_s, flags=stream.flags, message=stream.message)


def _speech_gain(taps: FloatArray, rate_hz: int) -> float:
    """What the filter does to the level of pink noise in the speech band."""
    low, high = (round(edge_hz * len(taps) / rate_hz) for edge_hz in SPEECH_BAND_HZ)
    return float(
        np.sqrt(np.average(np.abs(np.fft.rfft(taps)[low:high]) ** 2, weights=1 / np.arange(low, high)))
    )
