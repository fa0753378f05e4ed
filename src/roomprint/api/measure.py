"""ISO 3382 parameters of measured responses, claps and balloon pops."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from roomprint.acoustics.bands import OCTAVES, THIRDS, Bands
from roomprint.acoustics.impulses import LONGEST_RESPONSE_S, WEAKEST_DB, find_impulses
from roomprint.acoustics.measurement import MeasuredDecay, Measurement, measure_response
from roomprint.acoustics.onset import find_onset
from roomprint.acoustics.sofa import is_sofa, read_sofa
from roomprint.arrays import FloatArray, amplitude
from roomprint.audio import AudioStream, Source, open_audio
from roomprint.errors import RoomprintError, UsageError

__all__ = ["BANDS", "Measurement", "measure", "measure_decays"]

BANDS = {"octave": OCTAVES, "third": THIRDS}
LONGEST_DELAY_S = 5
"""A file whose only impulse comes this early, and that holds nothing else, is a response."""
CONTEXT_S, TAIL_S = 5, 30
"""A long recording is searched a minute at a time, with this much before and after."""
CLIPPED_DB = -3
"""In a clipped recording, the impulses that come this close to its peak are the clipped ones."""
NO_DECAY = (
    "no impulse with a decay was found; `measure` takes a response of up to 60 s, claps or balloon pops,"
    " and `roomprint analyze` estimates a room from speech"
)


def measure(
    source: Source,
    *,
    sample_rate: float | None = None,
    bands: Literal["octave", "third"] = "octave",
    channel: int | None = None,
    start_s: float = 0.0,
    duration_s: float | None = None,
) -> list[Measurement]:
    """A row for each channel and impulse, in that order. A channel without one gets a `no_decay` row.

    `source` is a path, bytes, a binary file, or an array with `sample_rate`. The responses of a SOFA file
    count as its channels: receiver by receiver, for one measurement after the other.
    """
    decays = measure_decays(
        source, sample_rate=sample_rate, bands=bands, channel=channel, start_s=start_s, duration_s=duration_s
    )
    return [decay.row for decay in decays]


def measure_decays(
    source: Source,
    *,
    sample_rate: float | None = None,
    bands: str = "octave",
    channel: int | None = None,
    start_s: float = 0.0,
    duration_s: float | None = None,
) -> Iterator[MeasuredDecay]:
    """The rows of `measure`, each with its decay curves."""
    if bands not in BANDS:
        raise UsageError(f"bands must be 'octave' or 'third', not {bands!r}")
    path = os.fsdecode(source) if isinstance(source, str | os.PathLike) else None
    name = path or "the input"
    parts = read_sofa(source, name, LONGEST_RESPONSE_S) if is_sofa(source) else [(source, sample_rate)]
    channels = 0
    for part, rate_hz in parts:
        with open_audio(part, sample_rate=rate_hz, start_s=start_s, duration_s=duration_s) as stream:
            wanted = [n for n in range(stream.channels) if channel in (None, channels + n)]
            for number, decay in _measure_stream(stream, wanted, BANDS[bands], name):
                yield replace(decay, row=replace(decay.row, path=path, channel=channels + number))
            channels += stream.channels
    if channel is not None and not 0 <= channel < channels:
        raise RoomprintError(f"{name}: there is no channel {channel}; the last is {channels - 1}")


@dataclass(frozen=True)
class _Found:
    decay: MeasuredDecay
    onset_s: float
    end_s: float
    peak: float


def _measure_stream(
    stream: AudioStream, channels: list[int], bands: Bands, name: str
) -> Iterator[tuple[int, MeasuredDecay]]:
    if not channels:
        return
    found: dict[int, list[_Found]] = {channel: [] for channel in channels}
    loudest = 0.0
    for window, first, own in _windows(stream, channels):
        loudest = max(loudest, float(np.abs(window).max()))
        for channel, samples in zip(channels, window, strict=True):
            found[channel] += _measure_window(samples, first, own, stream.rate_hz, bands)
    start_s = stream.start / stream.rate_hz
    for channel, impulses in found.items():
        weakest = max((impulse.peak for impulse in impulses), default=0) * amplitude(WEAKEST_DB)
        impulses = [impulse for impulse in impulses if impulse.peak >= weakest]
        if (
            len(impulses) == 1
            and impulses[0].onset_s < LONGEST_DELAY_S < LONGEST_RESPONSE_S < impulses[0].end_s
        ):
            raise RoomprintError(
                f"{name}: a response may last {LONGEST_RESPONSE_S} s at most, and this one lasts"
                f" {stream.duration_s:.4g} s; take its start with --duration"
            )
        if not impulses:
            row = replace(Measurement.blank(bands), status="no_decay", message=NO_DECAY)
            yield channel, MeasuredDecay(_placed(row, stream, start_s, stream.duration_s, True), [])
        for impulse in impulses:
            is_loud = impulse.peak >= loudest * amplitude(CLIPPED_DB)
            length_s = impulse.end_s - impulse.onset_s
            row = _placed(impulse.decay.row, stream, start_s + impulse.onset_s, length_s, bool(is_loud))
            yield channel, replace(impulse.decay, row=row)


def _windows(stream: AudioStream, channels: list[int]) -> Iterator[tuple[FloatArray, int, range]]:
    """Overlapping windows, each with the index of its first sample and the samples that it answers for."""
    step, context, tail = (seconds * stream.rate_hz for seconds in (LONGEST_RESPONSE_S, CONTEXT_S, TAIL_S))
    held: list[FloatArray] = []
    first = done = read = 0
    for block in stream.blocks():
        held.append(block[channels])
        read += block.shape[1]
        if read > done + step + tail:
            window = np.concatenate(held, axis=1)
            yield window, first, range(done, done + step)
            done += step
            held, first = [window[:, done - context - first :].copy()], done - context
    yield np.concatenate(held, axis=1), first, range(done, read)


def _measure_window(samples: FloatArray, first: int, own: range, rate_hz: int, bands: Bands) -> list[_Found]:
    offset = np.median(samples[:: 1 + len(samples) // 1000])
    samples = samples - offset * (samples != 0)  # padding stays silent
    found = []
    for impulse in find_impulses(samples, rate_hz):
        if first + impulse.start in own:
            response = samples[impulse.start : impulse.end]
            onset, end = first + impulse.start + find_onset(response), first + impulse.end
            decay = measure_response(response, rate_hz, bands)
            found.append(_Found(decay, onset / rate_hz, end / rate_hz, float(np.abs(response).max())))
    return found


def _placed(
    row: Measurement, stream: AudioStream, offset_s: float, length_s: float, is_loud: bool
) -> Measurement:
    """The row with its place in the recording, and with what the reader found wrong there."""
    flags = [flag for flag in stream.flags if flag != "clipped" or is_loud]
    clipping = (
        "the impulse is clipped, which lowers its C50 and DRR"
        if "clipped" in flags and row.status == "ok"
        else None
    )
    return replace(
        row,
        offset_s=round(offset_s, 4),
        duration_s=round(length_s, 4),
        flags=flags + row.flags,
        message="; ".join(filter(None, [stream.message, clipping, row.message])) or None,
    )
