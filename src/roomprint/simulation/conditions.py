"""The settings of the mixer. A share is a chance from 0 to 1, and a pair is a range to draw from."""

from dataclasses import dataclass

Range = tuple[float, float]


@dataclass(frozen=True)
class SilentEnds:
    """Digital silence in place of a signal's first and last samples, each for a random time."""

    share: float = 0.0
    longest_start_s: float = 0.25
    longest_end_s: float = 0.25


@dataclass(frozen=True)
class Speech:
    """What the mixer does to the dry speech that it draws itself."""

    pause_share: float = 0.15
    """Of scenes in which the talker falls silent for a while."""
    second_voice_share: float = 0.03
    """Of recordings in which another talker speaks at the same time, from the same place."""
    silent_ends: SilentEnds = SilentEnds()
    """Of `Mixer.dry`: the talker starts late, and the room rings out."""


@dataclass(frozen=True)
class NoiseKinds:
    """How often each kind of background is drawn, relative to the others."""

    recorded: float = 0.48
    """The user's own noise. Without any, steady noise takes its place."""
    steady: float = 0.16
    """Anything from hiss to rumble."""
    gusts: float = 0.09
    """Noise whose level swells and falls, as that of wind and traffic does."""
    patter: float = 0.06
    """Countless small clicks, as of rain."""
    babble: float = 0.12
    """Several talkers elsewhere in the room."""
    sound: float = 0.09
    """Music, machines and animals."""


@dataclass(frozen=True)
class Noise:
    """The background. Its SNR is over the whole scene, pauses included."""

    share: float = 0.7
    snr_db: Range = (9, 50)
    loud_share: float = 0.3
    """Of the noisy recordings, those whose SNR is in `loud_snr_db` instead."""
    loud_snr_db: Range = (-1, 16)
    kinds: NoiseKinds = NoiseKinds()
    mixed_share: float = 0.25
    """Of backgrounds that hold two kinds."""
    reverberant_share: float = 0.3
    """Of noises that sound in the talker's room. Babble always does."""
    hiss_snr_db: Range = (58, 90)
    """Of the converter's own noise, which every recording has."""


@dataclass(frozen=True)
class Chain:
    """The recording chain, in the order in which sound passes through it."""

    colour_db: Range = (0, 3)
    """The spread of a smooth equaliser on the talker."""
    high_pass_share: float = 0.14
    low_pass_share: float = 0.05
    suppressors: tuple[tuple[str, float], ...] = ()
    """Keys of `suppressors.SUPPRESSORS`, with relative chances. If there are any, one always runs."""
    compressed_share: float = 0.07
    clipped_share: float = 0.03
    gated_share: float = 0.02
    coded_share: float = 0.06
    telephone_share: float = 0.06
    silent_ends: SilentEnds = SilentEnds()
    """Of what is heard, as when a tightly cut file has been padded."""


@dataclass(frozen=True)
class Early:
    """Which part of the response makes the `early` stem."""

    kept_s: float = 0.05
    fade_t60_s: float | None = None
    """What follows `kept_s` fades as in a room of this T60. None cuts it off."""


@dataclass(frozen=True)
class Conditions:
    """Everything that decides how scenes are drawn. The defaults are the room model's."""

    speech: Speech = Speech()
    noise: Noise = Noise()
    chain: Chain = Chain()
    early: Early = Early()


ONE_TALKER = Speech(pause_share=0, second_voice_share=0)
NO_CHAIN = Chain(
    colour_db=(0, 0),
    high_pass_share=0,
    low_pass_share=0,
    compressed_share=0,
    clipped_share=0,
    gated_share=0,
    coded_share=0,
    telephone_share=0,
)
ROOM_ALONE = Conditions(ONE_TALKER, Noise(share=0), NO_CHAIN)
"""The `reverberant` stem is the plain convolution, at unit power."""
