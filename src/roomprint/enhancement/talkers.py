"""Treat each talker for their own room: their turns are joined, and enhanced as if they stood alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from roomprint.arrays import BoolArray, FloatArray
from roomprint.enhancement.background import Mixture, Powers, speech_alone, speech_in_background
from roomprint.enhancement.model import Enhancer
from roomprint.enhancement.passes import Gains, replayed
from roomprint.enhancement.plan import Plan, Talker
from roomprint.enhancement.spectra import HOP, HOP_S, Spectrum, band_power, to_samples, to_spectrum
from roomprint.enhancement.turns import owners
from roomprint.errors import UsageError

Strength = float | Literal["auto"]


@dataclass(frozen=True)
class Settings:
    """What the user has asked for."""

    strength: Strength = "auto"
    denoise: bool = False

    def __post_init__(self) -> None:
        is_number = not isinstance(self.strength, str | bool | None)
        if not (0 <= float(self.strength) <= 1 if is_number else self.strength == "auto"):
            raise UsageError(f"strength must be auto or a number from 0 to 1, not {self.strength!r}")

    @property
    def spares_dry_speech(self) -> bool:
        return self.strength == "auto" and not self.denoise

    def strength_for(self, talker: Talker) -> float:
        """From 0 for as heard to 1 for fully enhanced."""
        if self.strength != "auto":
            return self.strength
        return 1.0 if self.denoise else talker.need

    def treats(self, plan: Plan) -> bool:
        return bool(plan.speech or self.denoise) and any(map(self.strength_for, plan.talkers))


@dataclass(frozen=True)
class _Turns:
    """One talker's frames, and what was done to them."""

    frames: BoolArray
    t60_s: float
    gains: Sequence[Gains]
    mixture: Mixture


@dataclass(frozen=True)
class Treatment:
    """What a group's leading channels have decided. `strengths` is per frame."""

    talkers: Sequence[_Turns]
    strengths: FloatArray
    mean_strength: float

    @classmethod
    def of(
        cls, channels: Sequence[Spectrum], plan: Plan, enhancer: Enhancer, settings: Settings
    ) -> tuple["Treatment", list[Spectrum]]:
        """With these channels at full strength."""
        heard = _band_powers(channels)
        times_s = HOP_S * np.arange(heard.shape[1])
        speaking = plan.speaking_at(times_s)
        whose = owners(plan, heard, enhancer.guide, find_dry=settings.spares_dry_speech)
        talkers, results = [], [channel.copy() for channel in channels]
        strengths = np.zeros(len(times_s), np.float32)
        for index, talker in enumerate(plan.talkers):
            frames = whose == index
            sounding = plan.sounding_at(times_s[frames], talker.t60_s)
            strengths[frames] = settings.strength_for(talker) * (1 if settings.denoise else sounding)
            if not (strengths[frames].any() and heard[:, frames].any()):
                continue
            own = [channel.compress(frames, axis=1) for channel in channels]
            clear, gains = enhancer.dereverberated(own, talker.t60_s)
            powers = Powers(heard[:, frames], _audible_powers(clear), gains[-1].background)
            if settings.denoise:
                mixture = speech_alone(powers, speaking[frames], sounding)
            else:
                mixture = speech_in_background(powers, speaking[frames], strengths[frames], talker.t60_s)
            talkers.append(_Turns(frames, talker.t60_s, gains, mixture))
            for result, speech, spectrum in zip(results, clear, own, strict=True):
                result[:, frames] = mixture(speech, spectrum)
        mean_strength = strengths[speaking].mean() if speaking.any() else strengths.mean()
        return cls(talkers, strengths, float(mean_strength)), results

    @property
    def most_gain(self) -> float:
        return max((turns.mixture.gain for turns in self.talkers), default=1.0)

    def __call__(self, heard: Spectrum) -> Spectrum:
        """One more channel, at full strength."""
        result = heard.copy()
        for turns in self.talkers:
            own = heard.compress(turns.frames, axis=1)
            result[:, turns.frames] = turns.mixture(replayed(own, turns.t60_s, turns.gains), own)
        return result


def _band_powers(spectra: Sequence[Spectrum]) -> FloatArray:
    return np.sum([band_power(spectrum) for spectrum in spectra], axis=0)


def _audible_powers(spectra: Sequence[Spectrum]) -> FloatArray:
    """Overlapping frames cancel in part, so levels are taken from the samples that they make."""
    return _band_powers([to_spectrum(to_samples(one, HOP * (one.shape[1] - 1))) for one in spectra])
