"""The room acoustic parameters of ISO 3382-1, annex A. NaN means that the response does not tell."""

import math
from dataclasses import dataclass

import numpy as np

from roomprint.acoustics.bands import OCTAVES, Bands
from roomprint.acoustics.decay import BLOCK_S, DecayCurve, band_curves, block_energies, decay_curve, prepared
from roomprint.acoustics.lundeby import fit_line
from roomprint.acoustics.sti import speech_transmission_index
from roomprint.arrays import BoolArray, FloatArray

MARGIN_DB = 5
"""A decay time needs a curve that goes on for this much below the end of its fit."""
LEAST_STRAIGHTNESS = 0.92
"""The r² below which a decay is no straight line: a double slope, or noise that was faded out."""
SHORTEST_DECAY_S = 0.02
LEAST_BANDWIDTH_TIME = 8
"""A decay time below this many periods of a band's width is the filter's own."""
DIRECT_S = 0.0025
"""The direct sound lasts until this long after its peak."""
HIGHEST_BAND_RATIO_DB = 90.0
HIGHEST_RATIO_DB = 60.0


@dataclass(frozen=True)
class Parameters:
    """Arrays hold a value per band."""

    t60_s: FloatArray
    t20_s: FloatArray
    t30_s: FloatArray
    edt_s: FloatArray
    c50_db: FloatArray
    c80_db: FloatArray
    d50: FloatArray
    ts_s: FloatArray
    range_db: FloatArray
    c50_broadband_db: float
    drr_db: float
    sti: float
    bent: BoolArray
    """Where T60 is unknown because the decay is no straight line."""
    curves: list[DecayCurve | None]


def decay_time(curve: DecayCurve, top_db: float, bottom_db: float) -> tuple[float, float]:
    """The time in seconds for 60 dB of decay, from a line fitted between two levels, and that line's r².

    Both are NaN where the curve ends too soon. r² is 0 where the curve jumps over the range.
    """
    if curve.range_db < MARGIN_DB - bottom_db:
        return math.nan, math.nan
    start = np.count_nonzero(curve.remaining > 10 ** (top_db / 10))
    end = np.count_nonzero(curve.remaining >= 10 ** (bottom_db / 10))
    if end - start < 3:
        return math.nan, 0.0
    levels_db = 10 * np.log10(curve.remaining[start:end])
    levels_db -= levels_db.sum() / len(levels_db)
    slope_db = fit_line(levels_db, 0).slope_db
    if slope_db > -1e-9:
        return math.nan, 0.0
    explained = slope_db**2 * len(levels_db) * (len(levels_db) ** 2 - 1) / 12
    return -60 * BLOCK_S / slope_db, explained / float(levels_db @ levels_db)


def early_to_late(late_share: float, highest_db: float) -> float:
    """The ratio in dB of the rest of the energy to its late share."""
    return min(10 * math.log10(max(1 - late_share, 1e-30) / max(late_share, 1e-30)), highest_db)


def clarity(curve: DecayCurve, *, limit_s: float = 0.05, highest_db: float = HIGHEST_BAND_RATIO_DB) -> float:
    """Early-to-late energy ratio in dB (A.2.3)."""
    return early_to_late(curve.after(limit_s), highest_db)


def centre_time(curve: DecayCurve) -> float:
    """The energy's centre of gravity in seconds (A.2.3)."""
    energies = curve.energies()
    return BLOCK_S * float(energies @ np.arange(0.5, len(energies)))


def direct_to_reverberant(samples: FloatArray, zero: int, rate_hz: float, curve: DecayCurve) -> float:
    """The ratio in dB of the direct sound's energy to all that follows, noise aside."""
    window = round(DIRECT_S * rate_hz)
    end = zero + int(np.abs(samples[zero : zero + window]).argmax()) + window
    # The curve knows whole blocks only; the samples say how the last block's energy is divided.
    blocks = int((end - zero) / rate_hz / BLOCK_S) + 1
    energies = np.square(samples[: zero + round(blocks * BLOCK_S * rate_hz)], dtype=float)
    direct_share = (1 - curve.after(blocks * BLOCK_S)) * energies[:end].sum() / energies.sum()
    return early_to_late(1 - direct_share, HIGHEST_RATIO_DB)


def _band_parameters(curve: DecayCurve | None, width_hz: float) -> tuple[float, ...]:
    """In the order of `Parameters`' arrays, and then whether the decay is bent."""
    if curve is None:
        return (math.nan,) * 9 + (False,)
    shortest_s = max(SHORTEST_DECAY_S, LEAST_BANDWIDTH_TIME / width_hz)
    t20_s, t20_straightness = decay_time(curve, -5, -25)
    t30_s, t30_straightness = decay_time(curve, -5, -35)
    edt_s, _ = decay_time(curve, 0, -10)
    bent = (t20_straightness if math.isnan(t30_straightness) else t30_straightness) < LEAST_STRAIGHTNESS
    if bent or t20_straightness < LEAST_STRAIGHTNESS or t20_s < shortest_s:
        t20_s = math.nan
    if bent or t30_s < shortest_s:
        t30_s = math.nan
    t60_s = t20_s if math.isnan(t30_straightness) else t30_s
    ratios = clarity(curve), clarity(curve, limit_s=0.08), 1 - curve.after(0.05)
    return t60_s, t20_s, t30_s, edt_s, *ratios, centre_time(curve), curve.range_db, bent


def room_parameters(response: FloatArray, rate_hz: float, bands: Bands = OCTAVES) -> Parameters:
    """Every parameter of a one-dimensional, finite response that is not all zero."""
    samples, zero = prepared(response, rate_hz)
    curves = band_curves(samples, zero, rate_hz, bands)
    octaves = curves if bands == OCTAVES else band_curves(samples, zero, rate_hz)
    broadband = decay_curve(block_energies(samples, zero, rate_hz))
    per_band = [_band_parameters(*band) for band in zip(curves, bands.widths_hz, strict=True)]
    t60_s, t20_s, t30_s, edt_s, c50_db, c80_db, d50, ts_s, range_db, bent = np.array(per_band).T
    return Parameters(
        *(t60_s, t20_s, t30_s, edt_s, c50_db, c80_db, d50, ts_s, range_db),
        c50_broadband_db=clarity(broadband, highest_db=HIGHEST_RATIO_DB) if broadband else math.nan,
        drr_db=direct_to_reverberant(samples, zero, rate_hz, broadband) if broadband else math.nan,
        sti=speech_transmission_index(octaves),
        bent=bent > 0,
        curves=curves,
    )
