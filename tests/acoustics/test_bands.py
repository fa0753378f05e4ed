import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from roomprint.acoustics.bands import OCTAVES, THIRDS, fast_length, octave_parts


def test_octave_gains_are_those_of_a_butterworth_band_pass():
    frequencies_hz = np.geomspace(20, 20_000, 200)
    for centre_hz, gains in zip(OCTAVES.nominal_hz, OCTAVES.gains(frequencies_hz), strict=True):
        design = signal.butter(4, [centre_hz / 2**0.5, centre_hz * 2**0.5], "band", analog=True, output="zpk")
        assert gains == pytest.approx(np.abs(signal.freqs_zpk(*design, frequencies_hz)[1]), rel=1e-6)


def test_thirds_lie_at_their_nominal_centres():
    assert THIRDS.centres_hz == pytest.approx(THIRDS.nominal_hz, rel=0.02)


def test_octave_parts_add_up_to_the_signal():
    samples = np.random.default_rng(0).normal(size=3000) + 1
    parts, lead = octave_parts(samples, 44_100)
    assert parts.sum(axis=0)[lead:] == pytest.approx(samples, abs=1e-4)


@given(st.integers(1, 10**7))
def test_fast_lengths_are_little_longer_and_have_small_factors(samples):
    length = fast_length(samples)
    assert samples <= length <= max(8, 1.25 * samples)
    assert 15 * 2**30 % length == 0
