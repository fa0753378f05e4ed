"""The row that `analyze` gives."""

from dataclasses import dataclass, field

from roomprint.estimation.targets import DRY_C50_DB
from roomprint.rows import BANDS_HZ, PerBand, Row, unknown_bands

FLAGS = (
    *("clipped", "damaged", "truncated", "other_tracks"),  # of the file
    *("narrowband", "suppressed", "dry", "mixed_rooms"),  # of the speech
    *("room_change", "left_out"),  # of a timeline, and of a group
)


@dataclass(frozen=True, kw_only=True)
class Analysis(Row):
    """A blind estimate of a room. None means that the speech does not tell.

    T60 is the room's. C50, DRR, STI and SNR describe the recording as it is heard, with its microphone's
    place and any processing. `_low_` and `_high_` bound a 90 % interval. `_mid_` is the mean of the bands
    at 500 Hz and 1 kHz.

    Attributes:
        bands_hz: The centres of the octave bands that the lists follow.
        t60_s: Reverberation time: how long sound takes to decay by 60 dB (ISO 3382).
        c50_db: Clarity: the energy of the first 50 ms over all that follows (ISO 3382-1).
        drr_db: The energy of the direct sound over all that follows.
        sti: Speech transmission index, from 0 to 1, without noise.
        snr_db: Reverberant speech over everything else, the source's own floor included; at most 60.
        speech_s: How much speech the figures rest on.
        bandwidth_hz: How far up the recording reaches.
        model: The id of the model.
        embedding: The estimated latent of the room's impulse response, if asked for.
        heads: The value of each head, by its name.
        speech: Each stretch of speech as `[start_s, end_s]` from the start of the file, if asked for.
    """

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
    speech: list[list[float]] | None = None


def is_dry(row: Analysis) -> bool:
    """Whether speech has no room in it. An earlier model sets no `dry` flag, so clarity must tell too."""
    return "dry" in row.flags or (row.c50_mid_db or 0) > DRY_C50_DB
