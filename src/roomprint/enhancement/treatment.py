"""Enhance the channels of one segment, at their own rate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roomprint.arrays import FloatArray
from roomprint.audio import resample
from roomprint.audio.tape import Tape
from roomprint.audio.writing import CEILING
from roomprint.enhancement.groups import Channel, grouped
from roomprint.enhancement.limiter import limiter_gains
from roomprint.enhancement.model import Enhancer
from roomprint.enhancement.plan import plan_for
from roomprint.enhancement.spectra import HOP_S, Spectrum, to_samples, to_spectrum
from roomprint.enhancement.talkers import Settings, Treatment
from roomprint.enhancement.treble import treble_gains, without_hiss
from roomprint.estimation.model import RoomModel
from roomprint.rows import RATE_HZ, Status

LEADING_CHANNELS = 4  # of a group decide its gains; the others need not be in memory meanwhile
SPREAD_SAMPLES = 1 << 16


@dataclass(frozen=True)
class Outcome:
    """Of one channel of a segment: its room estimate's status, and the mean strength over its speech."""

    status: Status
    speech_s: float
    strength: float


def enhance_segment(
    tape: Tape, room_model: RoomModel, enhancer: Enhancer, settings: Settings
) -> list[Outcome]:
    """Record the enhanced channels over the tape."""
    plans = [plan_for(tape.read(index), tape.rate_hz, room_model) for index in range(tape.channels)]
    strengths = [0.0] * len(plans)
    if any(map(settings.treats, plans)):
        wanted = [index for index, plan in enumerate(plans) if plan.speech or settings.denoise]
        channels = [Channel.of(index, plans[index], _low(tape, index)) for index in wanted]
        for group in grouped([channel for channel in channels if channel.level]):
            if settings.treats(group[0].plan):
                strength = _enhance_group(tape, group, enhancer, settings)
                for channel in group:
                    strengths[channel.index] = strength
    return [
        Outcome(plan.status, sum(end_s - start_s for start_s, end_s in plan.speech), strength)
        for plan, strength in zip(plans, strengths, strict=True)
    ]


def _enhance_group(tape: Tape, group: Sequence[Channel], enhancer: Enhancer, settings: Settings) -> float:
    """Gives the mean strength over the speech."""
    leaders = [_spectrum(tape, channel) for channel in group[:LEADING_CHANNELS]]
    treatment, results = Treatment.of(leaders, group[0].plan, enhancer, settings)
    treble = treble_gains(leaders, results, treatment.most_gain)

    peaks, ceiling = np.zeros(tape.length, np.float32), CEILING
    for rank, channel in enumerate(group):
        heard = leaders[rank] if rank < LEADING_CHANNELS else _spectrum(tape, channel)
        result = results[rank] if rank < LEADING_CHANNELS else treatment(heard)
        samples = tape.read(channel.index)
        ceiling = max(ceiling, float(samples.max()), -float(samples.min()))
        change = (channel.level * (result - treble * heard)).astype(np.complex64)
        wide = without_hiss(samples, tape.rate_hz, treble) if settings.denoise else samples
        samples = _changed(samples, wide, tape.rate_hz, change, treble, treatment.strengths)
        np.maximum(peaks, np.abs(samples), out=peaks)
        tape.replace(channel.index, samples)
    if peaks.max() > ceiling:
        limiting = limiter_gains(peaks, ceiling, tape.rate_hz)
        for channel in group:  # Only rounding is left to clip.
            tape.replace(channel.index, np.clip(tape.read(channel.index) * limiting, -ceiling, ceiling))
    return treatment.mean_strength


def _low(tape: Tape, channel: int) -> FloatArray:
    samples = tape.read(channel)
    return resample(samples - samples.mean(), tape.rate_hz, RATE_HZ)


def _spectrum(tape: Tape, channel: Channel) -> Spectrum:
    """At 16 kHz and unit level."""
    return to_spectrum(_low(tape, channel.index) / channel.level)


def _changed(
    heard: FloatArray,
    wide: FloatArray,
    rate_hz: int,
    change: Spectrum,
    treble: FloatArray,
    strengths: FloatArray,
) -> FloatArray:
    """From `heard` toward `wide` times `treble` plus `change`, as far as `strengths` say."""
    low = to_samples(change, len(heard) * RATE_HZ // rate_hz + 1)
    result = resample(np.pad(low, (0, 2)), RATE_HZ, rate_hz)[: len(heard)]
    offset, frames = heard.mean(), np.arange(len(treble))
    for start in range(0, len(heard), SPREAD_SAMPLES):
        stretch = slice(start, start + SPREAD_SAMPLES)
        own, part = heard[stretch], result[stretch]
        at = np.arange(start, start + len(own)) / (rate_hz * HOP_S)
        part += (wide[stretch] - offset) * np.interp(at, frames, treble).astype(np.float32) - (own - offset)
        part *= np.interp(at, frames, strengths).astype(np.float32)
        part += own
    return result
