"""Where a recording holds impulses: a measured response, or claps and balloon pops among other sounds.

An impulse rises at once, has no pitch, and only decays afterwards. Time counts in frames. The limits were
chosen on measured responses, which must all pass, against speech in rooms, which must not.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from roomprint.acoustics.bands import fast_length
from roomprint.acoustics.decay import block_energies, decay_curve, prepared
from roomprint.acoustics.decay_time import decay_time
from roomprint.arrays import FloatArray, decibels

LONGEST_RESPONSE_S = 60
FRAME_S = 0.005
QUIET_FRAMES = 10
BUILD_UP_FRAMES = 30
"""Reflections may take this long to reach their peak, and no other sound is looked for sooner."""
WEAKEST_DB = -25
RISES_DB = ((20, WEAKEST_DB), (10, -6))
"""An onset rises by the first figure above the quiet before it, to the second against the loudest sound."""
DIED_DOWN_DB, STRONGEST_ECHO_DB = 20, 6
INTRUSION_DB, INTRUSION_FRAMES = 10, 20
"""Another sound ends a decay when it lifts the median level over so many frames by so much."""
NEGLIGIBLE_DB = -70
NEIGHBOURHOOD_FRAMES = 600
"""An impulse is louder than any other sound this near. The clicks and plosives of speech are not."""
LONE_LEAD_DB = 3
"""A single impulse must be this much louder, or it may be just the loudest syllable."""
INSTANT_BLOCKS, QUICK_BLOCKS = 3, 15
"""Milliseconds to come within 3 dB of the peak. What is not instant must have a broad spectrum."""
MOST_TILT_DB = 18
"""How much denser the energy may be below 700 Hz than from 1.4 to 2.8 kHz. A vowel's is denser still."""
MOST_HOLD = 0.3
"""The time to lose 3 dB of the energy over that to lose 20 dB: 0.15 for a decay, 0.5 for a steady sound."""
MOST_PITCH = 0.36
PITCH_HZ, PITCH_WINDOW_S = (70, 500), 0.06
HARMONICS_BELOW_HZ, ENVELOPE_HZ = 4000, 500


@dataclass(frozen=True)
class Impulse:
    """A stretch of samples that begins just before an impulse and ends before the next sound."""

    start: int
    end: int


def find_impulses(samples: FloatArray, rate_hz: float) -> list[Impulse]:
    """The impulses in one channel, in order."""
    frame = round(FRAME_S * rate_hz)
    frames = np.zeros((-(-len(samples) // frame), frame), np.float32)
    frames.ravel()[: len(samples)] = samples / max(np.abs(samples).max(), 1e-30)
    levels_db = decibels(frames.var(axis=1))
    onsets = _onsets(levels_db)
    found: list[Impulse] = []
    for onset, lead in onsets:
        if found and onset * frame < found[-1].end:
            continue
        later = (other - other_lead for other, other_lead in onsets if _is_new_sound(levels_db, onset, other))
        end = _end(levels_db, onset, next(later, len(frames)))
        impulse = Impulse(max(onset - lead, 0) * frame, min(end * frame, len(samples)))
        alone = onset == onsets[0][0] and end == len(frames)
        if _is_impulsive(samples[impulse.start : impulse.end], rate_hz, alone):
            found.append(impulse)
    return _louder_than_other_sounds(found, np.abs(frames).max(axis=1), frame)


def _onsets(levels_db: FloatArray) -> list[tuple[int, int]]:
    """Each frame at which a sound begins, with how many frames before it may still belong to it."""
    padded = np.concatenate([np.full(QUIET_FRAMES, -300), levels_db, np.full(BUILD_UP_FRAMES, -300)])
    behind_db = sliding_window_view(padded, QUIET_FRAMES)[: len(levels_db)].max(axis=1)
    ahead_db = sliding_window_view(padded[QUIET_FRAMES:], BUILD_UP_FRAMES)[: len(levels_db)].max(axis=1)
    leads: dict[int, int] = {}
    for (rise_db, least_db), lead in zip(RISES_DB, (QUIET_FRAMES, 1), strict=True):
        crossing = (behind_db <= ahead_db - rise_db) & (levels_db > ahead_db - rise_db)
        for onset in np.flatnonzero(crossing & (ahead_db >= levels_db.max() + least_db)):
            leads.setdefault(int(onset), lead)
    return sorted(leads.items())


def _is_new_sound(levels_db: FloatArray, onset: int, later: int) -> bool:
    """Whether a later onset is more than a strong reflection within the reverberation of an earlier one."""
    if later <= onset + BUILD_UP_FRAMES:
        return False
    peak_db, later_db = (levels_db[first : first + BUILD_UP_FRAMES].max() for first in (onset, later))
    has_died_down = levels_db[later - QUIET_FRAMES : later].max() < peak_db - DIED_DOWN_DB
    return bool(has_died_down or later_db > peak_db + STRONGEST_ECHO_DB)


def _end(levels_db: FloatArray, onset: int, stop: int) -> int:
    """The frame before which the decay is undisturbed."""
    first = onset + BUILD_UP_FRAMES
    steps = (stop - first) // INTRUSION_FRAMES
    if steps < 2:
        return stop
    stretches = levels_db[first : first + steps * INTRUSION_FRAMES].reshape(steps, -1)
    medians_db = np.sort(stretches)[:, INTRUSION_FRAMES // 2]
    medians_db = np.maximum(medians_db, levels_db[onset:first].max() + NEGLIGIBLE_DB)
    risen = medians_db > np.minimum.accumulate(medians_db) + INTRUSION_DB
    return first + (int(risen.argmax()) - 1) * INTRUSION_FRAMES if risen.any() else stop


def _is_impulsive(samples: FloatArray, rate_hz: float, alone: bool) -> bool:
    """A sound that is `alone` in its recording may swell slowly, as a hall's response does at the back."""
    if samples.min() == samples.max():
        return False
    samples, zero = prepared(samples, rate_hz)
    energies = block_energies(samples, zero, rate_hz)
    early = np.convolve(energies[:200], np.ones(3))
    attack = np.argmax(early >= early.max() / 2)
    if attack > QUICK_BLOCKS and not alone:
        return False
    if attack > INSTANT_BLOCKS and _tilt_db(samples[zero:], rate_hz) > MOST_TILT_DB:
        return False
    curve = decay_curve(energies)
    if curve is None or curve.blocks_above(-3) > MOST_HOLD * curve.blocks_above(-20) + QUICK_BLOCKS:
        return False
    if alone and attack <= INSTANT_BLOCKS and (fit := decay_time(curve, 0, -20)) and fit.straight:
        return True  # a few strong modes may ring like a pitch
    return _pitch_strength(samples[zero:], rate_hz) <= MOST_PITCH


def _tilt_db(samples: FloatArray, rate_hz: float) -> float:
    length = fast_length(round(0.3 * rate_hz))
    power = np.abs(np.fft.rfft(samples, length)) ** 2
    low, high = (
        power[int(first_hz * length / rate_hz) : int(last_hz * length / rate_hz)].mean()
        for first_hz, last_hz in ((180, 700), (1400, 2800))
    )
    return float(decibels(low) - decibels(high))


def _pitch_strength(samples: FloatArray, rate_hz: float) -> float:
    """How periodic the start of a sound is, from 0 to 1, once its spectral envelope is taken out."""
    window = np.hanning(round(PITCH_WINDOW_S * rate_hz))
    length = fast_length(2 * len(window))
    bin_hz = rate_hz / length
    power = (
        np.abs(np.fft.rfft(samples[: len(window)] * window, length)[: int(HARMONICS_BELOW_HZ / bin_hz)]) ** 2
    )
    width = round(ENVELOPE_HZ / bin_hz)
    envelope = np.convolve(power, np.full(width, 1 / width), "same") + 1e-4 * power.max() + 1e-30
    correlation = np.fft.irfft(power / envelope, length)
    lowest_hz, highest_hz = PITCH_HZ
    return float(
        correlation[int(rate_hz / highest_hz) : int(rate_hz / lowest_hz)].max() / (correlation[0] + 1e-30)
    )


def _louder_than_other_sounds(impulses: list[Impulse], peaks: FloatArray, frame: int) -> list[Impulse]:
    spans = [(impulse.start // frame, -(-impulse.end // frame)) for impulse in impulses]
    others = peaks.copy()
    for start, end in spans:
        others[start:end] = 0
    leads_db = {}
    for impulse, (start, end) in zip(impulses, spans, strict=True):
        near = others[max(start - NEIGHBOURHOOD_FRAMES, 0) : start + NEIGHBOURHOOD_FRAMES]
        leads_db[impulse] = decibels(peaks[start:end].max() ** 2) - decibels(near.max() ** 2)
    louder = [impulse for impulse in impulses if leads_db[impulse] >= 0]
    return [] if len(louder) == 1 and leads_db[louder[0]] < LONE_LEAD_DB else louder
