"""The row that `measure` gives."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from roomprint.acoustics.bands import OCTAVES, Bands, occupied
from roomprint.acoustics.decay import BLOCK_S, DecayCurve, block_energies, decay_curve, prepared
from roomprint.acoustics.parameters import room_parameters
from roomprint.arrays import BoolArray, FloatArray
from roomprint.rows import BANDS_HZ, PerBand, Row, figure, figures, unknown_bands

BAND_DIGITS = {
    **{"t60_s": 3, "t20_s": 3, "t30_s": 3, "edt_s": 3},
    **{"c50_db": 2, "c80_db": 2, "d50": 3, "ts_s": 4, "range_db": 1},
}
MID_HZ = (400, 1250)
"""The bands within the 500 Hz and 1 kHz octaves."""
AMPLE_S, AMPLE_DECAYS = 10, 5
"""Enough of a response for any band: this long, or so many times as long as its broadband decay."""


@dataclass(frozen=True, kw_only=True)
class Measurement(Row):
    """The ISO 3382 parameters of one impulse in one channel. `offset_s` is its time zero."""

    bands_hz: list[int] = field(default_factory=lambda: list(BANDS_HZ))
    t60_s: PerBand = field(default_factory=unknown_bands)
    t20_s: PerBand = field(default_factory=unknown_bands)
    t30_s: PerBand = field(default_factory=unknown_bands)
    edt_s: PerBand = field(default_factory=unknown_bands)
    c50_db: PerBand = field(default_factory=unknown_bands)
    c80_db: PerBand = field(default_factory=unknown_bands)
    d50: PerBand = field(default_factory=unknown_bands)
    ts_s: PerBand = field(default_factory=unknown_bands)
    range_db: PerBand = field(default_factory=unknown_bands)
    t60_mid_s: float | None = None
    c50_mid_db: float | None = None
    c50_broadband_db: float | None = None
    drr_db: float | None = None
    sti: float | None = None

    @classmethod
    def blank(cls, bands: Bands = OCTAVES) -> "Measurement":
        """A row for these bands with nothing known."""
        unknown: dict[str, Any] = {name: [None] * len(bands.nominal_hz) for name in BAND_DIGITS}
        return cls(bands_hz=list(bands.nominal_hz), **unknown)


@dataclass(frozen=True)
class MeasuredDecay:
    """A row, and the curve that each of its bands was read from."""

    row: Measurement
    curves: list[DecayCurve | None]


def measure_response(response: FloatArray, rate_hz: float, bands: Bands) -> MeasuredDecay:
    """One response as a row that says why any band is missing."""
    response = _without_long_silence(response, rate_hz)
    parameters = room_parameters(response, rate_hz, bands)
    present = occupied(prepared(response, rate_hz)[0], rate_hz, bands)
    values = {name: np.where(present, getattr(parameters, name), np.nan) for name in BAND_DIGITS}
    per_band: dict[str, Any] = {name: figures(values[name], digits) for name, digits in BAND_DIGITS.items()}
    bands_hz = np.array(bands.nominal_hz)
    mid = (MID_HZ[0] <= bands_hz) & (bands_hz <= MID_HZ[1])

    unexplained = present & np.isnan(parameters.t60_s)
    too_brief = unexplained & parameters.too_brief
    bent = unexplained & parameters.bent & ~too_brief
    gaps = {
        "narrowband": (~present, "the recording holds nothing at {}"),
        "low_range": (unexplained & ~bent & ~too_brief, "no T60 at {}: too little decay above the noise"),
        "bent_decay": (bent, "no T60 at {}: the decay is no straight line (a double slope, or faded noise)"),
        "dry": (too_brief, "no T60 at {}: the decay is too brief for the filters to follow"),
    }
    gaps = {flag: gap for flag, gap in gaps.items() if gap[0].any()}
    row = Measurement(
        flags=list(gaps),
        message="; ".join(text.format(_listed(bands, where)) for where, text in gaps.values()) or None,
        bands_hz=list(bands.nominal_hz),
        **per_band,
        t60_mid_s=figure(values["t60_s"][mid].mean()),
        c50_mid_db=figure(values["c50_db"][mid].mean(), 2),
        c50_broadband_db=figure(parameters.c50_broadband_db, 2),
        drr_db=figure(parameters.drr_db, 2),
        sti=figure(parameters.sti),
    )
    return MeasuredDecay(
        row, [curve if here else None for curve, here in zip(parameters.curves, present, strict=True)]
    )


def _without_long_silence(response: FloatArray, rate_hz: float) -> FloatArray:
    """Filtering a minute of noise behind a pop costs much, and tells no more than a few seconds of it."""
    if len(response) <= AMPLE_S * rate_hz:
        return response
    curve = decay_curve(block_energies(*prepared(response, rate_hz), rate_hz))
    if curve is None:
        return response
    length_s = max(AMPLE_S, AMPLE_DECAYS * len(curve.remaining) * BLOCK_S)
    return response[: round(length_s * rate_hz)]


def _listed(bands: Bands, where: BoolArray) -> str:
    if where.all():
        return "any frequency"
    return ", ".join(str(band_hz) for band_hz in np.array(bands.nominal_hz)[where]) + " Hz"
