import numpy as np
import pytest

from roomprint.estimation.bandwidth import bandwidth_hz, long_term_spectrum


def noise(rate_hz, gains):
    frequencies_hz = np.fft.rfftfreq(2 * rate_hz, 1 / rate_hz)
    return np.fft.irfft(
        np.fft.rfft(np.random.default_rng(0).standard_normal(2 * rate_hz)) * gains(frequencies_hz)
    )


@pytest.mark.parametrize(
    ("rate_hz", "cutoff_hz"), [(16_000, 3400), (48_000, 4000), (44_100, 16_000), (8000, 2000)]
)
def test_a_cliff_is_found_above_a_noise_floor(rate_hz, cutoff_hz):
    samples = noise(rate_hz, lambda f: np.where(f < cutoff_hz, 1, 0.01))
    assert bandwidth_hz(long_term_spectrum(samples, rate_hz), rate_hz) == pytest.approx(cutoff_hz, abs=200)


def test_a_dark_voice_is_no_cliff():
    samples = noise(16_000, lambda f: 1 / (1 + (f / 400) ** 2))
    assert bandwidth_hz(long_term_spectrum(samples, 16_000), 16_000) == 8000
