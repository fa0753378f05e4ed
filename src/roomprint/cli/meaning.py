"""What a room's figures mean for speech, in words."""

from bisect import bisect

from roomprint.cli.table import UNKNOWN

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
    return UNKNOWN if sti is None else STI_RATINGS[bisect(STI_STEPS, sti)]


def for_speech(t60_mid_s: float | None, sti: float | None) -> str:
    """One line, such as "Lively, as in a bare room. Speech intelligibility is good."."""
    sentences = [] if t60_mid_s is None else [f"{T60_WORDS[bisect(T60_STEPS_S, t60_mid_s)]}."]
    if sti is not None:
        sentences.append(f"Without noise, speech intelligibility is {rating(sti)}.")
    return " ".join(sentences)
