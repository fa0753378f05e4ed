"""The row that `analyze` gives."""

from dataclasses import dataclass, field

from roomprint.rows import BANDS_HZ, PerBand, Row, unknown_bands


@dataclass(frozen=True, kw_only=True)
class Analysis(Row):
    """A blind estimate of a room. `_low_` and `_high_` bound a 90 % interval; None means no evidence."""

    bands_hz: list[int] = field(default_factory=lambda: list(BANDS_HZ))
    t60_s: PerBand = field(default_factory=unknown_bands)
    t60_low_s: PerBand = field(default_factory=unknown_bands)
    t60_high_s: PerBand = field(default_factory=unknown_bands)
    c50_db: PerBand = field(default_factory=unknown_bands)
    c50_low_db: PerBand = field(default_factory=unknown_bands)
    c50_high_db: PerBand = field(default_factory=unknown_bands)
    t60_mid_s: float | None = None
    t60_mid_low_s: float | None = None
    t60_mid_high_s: float | None = None
    c50_mid_db: float | None = None
    c50_mid_low_db: float | None = None
    c50_mid_high_db: float | None = None
    c50_broadband_db: float | None = None
    drr_db: float | None = None
    sti: float | None = None
    snr_db: float | None = None
    speech_s: float | None = None
    bandwidth_hz: float | None = None
    model: str | None = None
    embedding: list[float] | None = None
    heads: dict[str, float | str | None] | None = None
