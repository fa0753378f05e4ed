import functools
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    path = Path(__file__).resolve().parents[2] / "shared" / "corpus"
    if not path.is_dir():
        pytest.skip("the corpus is not beside the checkout")
    return path


@pytest.fixture(scope="session")
def decaying_noise():
    def make(t60_s=0.5, seconds=1.5, rate_hz=16_000, seed=0):
        time_s = np.arange(round(seconds * rate_hz)) / rate_hz
        return 0.2 * np.random.default_rng(seed).normal(size=len(time_s)) * 10 ** (-3 * time_s / t60_s)

    return make


@pytest.fixture(scope="session")
def dry_speech():
    """Twenty seconds at 16 kHz: one synthetic voice, then another."""
    from roomprint.simulation.example import synthetic_speech

    return synthetic_speech()


@pytest.fixture(scope="session")
def spoken_in():
    """That speech in a made room of about this T60, and the room's response."""
    from roomprint.simulation.example import example_recording

    return functools.cache(lambda t60_s=0.7, seed=0: example_recording(seed, t60_s))


@pytest.fixture(scope="session")
def cli():
    """Run the command in this process."""
    from click.testing import CliRunner

    from roomprint.cli.main import cli

    return lambda *arguments, **options: CliRunner().invoke(
        cli, list(map(str, arguments)), catch_exceptions=False, **options
    )


@pytest.fixture(scope="session")
def digits():
    """Ten digits by a voice that no model was trained on: Piper's synthetic `en_US-ljspeech-medium`."""
    from types import SimpleNamespace

    from roomprint.audio import read_audio, resample

    audio = read_audio(Path(__file__).parent / "data" / "digits.opus")
    text = "four one five nine two six zero eight three seven"
    return SimpleNamespace(
        path=audio.path, text=text, samples=resample(audio.samples[0], audio.rate_hz, 16_000)
    )
