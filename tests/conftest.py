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
