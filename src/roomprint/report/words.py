"""Figures as text, and what they mean for speech. Tables and reports share this wording."""

from bisect import bisect

UNKNOWN = "-"
# Each band figure's title and digits.
BAND_FIGURES = {
    "t60_s": ("T60 s", 2),
    "t20_s": ("T20 s", 2),
    "t30_s": ("T30 s", 2),
    "edt_s": ("EDT s", 2),
    "c50_db": ("C50 dB", 1),
    "c80_db": ("C80 dB", 1),
    "d50": ("D50", 2),
    "ts_s": ("Ts s", 3),
    "range_db": ("Range dB", 0),
}

# The customary ratings of the speech transmission index.
STI_STEPS = (0.3, 0.45, 0.6, 0.75)
STI_RATINGS = ("bad", "poor", "fair", "good", "excellent")
# The project's own wording for mid-band T60.
T60_STEPS_S = (0.2, 0.45, 0.7, 1.1, 2.0)
T60_WORDS = (
    "Dry, as in a studio",
    "Little reverberation, as in a furnished room",
    "Some reverberation, as in a classroom",
    "Lively, as in a bare room",
    "Reverberant, as in a hall",
    "Very reverberant, as in a church",
)

LEGEND = (
    "T60 is how long sound lingers (speech likes under 0.6 s), and C50 how clear it arrives (above 2 dB),\n"
    "both at 500 Hz and 1 kHz. STI rates the room's intelligibility from 0 to 1, without noise."
)


def rating(sti: float | None) -> str:
    return UNKNOWN if sti is None else STI_RATINGS[bisect(STI_STEPS, round(sti, 2))]


def for_speech(t60_mid_s: float | None, sti: float | None) -> str:
    """One line, such as "Lively, as in a bare room. Speech intelligibility is good."."""
    sentences = [] if t60_mid_s is None else [f"{T60_WORDS[bisect(T60_STEPS_S, t60_mid_s)]}."]
    if sti is not None:
        sentences.append(f"Without noise, speech intelligibility is {rating(sti)}.")
    return " ".join(sentences)


def number(value: float | None, digits: int = 2, unit: str = "") -> str:
    return UNKNOWN if value is None else f"{value:z.{digits}f}{unit}"


def span(low: float | None, high: float | None, digits: int = 2) -> str:
    return UNKNOWN if low is None else f"{number(low, digits)} to {number(high, digits)}"


def clock(time_s: float | None) -> str:
    """Seconds as h:mm:ss.s, without the hours where there are none."""
    minutes, tenths = divmod(round(10 * (time_s or 0)), 600)
    hours = f"{minutes // 60}:{minutes % 60:02d}" if minutes >= 60 else str(minutes)
    return f"{hours}:{tenths / 10:04.1f}"
