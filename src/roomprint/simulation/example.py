"""A recording that the project made itself: synthetic speech in a simulated room."""

from pathlib import Path

import numpy as np

from roomprint.arrays import FloatArray, amplitude
from roomprint.audio import read_audio, resample
from roomprint.audio.filtering import convolved
from roomprint.rows import RATE_HZ
from roomprint.simulation.rooms import made_room
from roomprint.simulation.shaping import white_noise

SNR_DB = 45


def synthetic_speech() -> FloatArray:
    """Dry speech at 16 kHz: two voices of the Kokoro text-to-speech model, one after the other."""
    audio = read_audio(Path(__file__).with_name("synthetic_speech.opus"))
    return resample(audio.samples[0], audio.rate_hz, RATE_HZ)


def example_recording(seed: int = 0, t60_s: float = 0.7) -> tuple[FloatArray, FloatArray]:
    """That speech in a made room of about `t60_s` with a little noise, and the room's response."""
    rng = np.random.default_rng(seed)
    response = made_room(rng, t60_s)
    dry = synthetic_speech()
    samples = np.concatenate(list(convolved([dry[None]], response)), axis=1)[0, : len(dry)]
    samples += white_noise(rng, len(samples)) * np.float32(samples.std() * amplitude(-SNR_DB))
    return samples * np.float32(0.5 / np.abs(samples).max()), response
