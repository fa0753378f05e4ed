import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import fftconvolve

from roomprint.audio.filtering import convolved, minimum_phase


@given(st.integers(1, 700), st.lists(st.integers(0, 3000), max_size=8))
def test_a_stream_is_convolved_as_the_whole_is(length, cuts):
    rng = np.random.default_rng(length)
    samples, taps = rng.standard_normal((2, 3000), np.float32), rng.standard_normal(length, np.float32)
    ours = np.concatenate(list(convolved(np.split(samples, sorted(cuts), axis=1), taps)), axis=1)
    np.testing.assert_allclose(ours, fftconvolve(samples, taps[None]), atol=1e-3)


def test_minimum_phase_moves_a_zero_inside_the_unit_circle():
    taps = minimum_phase(np.abs(np.fft.rfft([0.5, 1], 256)), 256)
    np.testing.assert_allclose(taps[:4], [1, 0.5, 0, 0], atol=1e-6)
