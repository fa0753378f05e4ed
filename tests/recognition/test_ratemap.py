import numpy as np
import pytest
from scipy import signal

from roomprint.recognition.cepstra import POINTS_HZ, attenuated, cepstra, mel_power
from roomprint.recognition.deltas import delta_mask, deltas
from roomprint.recognition.normalisation import normalisation_factors, normalise
from roomprint.recognition.ratemap import centres_hz, rate_map

TIME_S = np.arange(16_000) / 16_000


def test_centres_are_even_on_the_erb_rate_scale():
    centres = centres_hz()
    assert (len(centres), centres[0], centres[-1]) == pytest.approx((32, 50, 3850))
    steps = np.diff(21.4 * np.log10(1 + 0.00437 * centres))
    assert steps == pytest.approx(steps[0])


@pytest.mark.parametrize("channel", [2, 10, 20, 29])
def test_a_sine_gives_the_cube_root_of_its_amplitude_in_its_channel(channel):
    rates = rate_map(0.125 * np.sin(2 * np.pi * centres_hz()[channel] * TIME_S))
    assert rates.shape == (100, 32)
    assert rates[50].argmax() == channel
    assert rates[50, channel] == pytest.approx(0.5, rel=0.01)


@pytest.mark.parametrize("channel", [3, 15, 27])
def test_it_agrees_with_scipys_gammatone_at_the_full_rate(channel, dry_speech):
    samples = dry_speech[:32_000]
    taps, _ = signal.gammatone(centres_hz()[channel], "fir", numtaps=1024, fs=16_000)
    envelope = np.abs(signal.hilbert(signal.lfilter(taps, 1, samples)))
    pole = np.exp(-1 / (0.008 * 16_000))
    expected = np.cbrt(signal.lfilter([1 - pole], [1, -pole], envelope)[159::160])
    assert np.abs(rate_map(samples)[:, channel] - expected).mean() < 0.02 * expected.mean()


def test_normalisation_takes_the_largest_fifth_of_the_reliable_cells():
    rates = np.arange(1.0, 11)[:, None] * [1, 2, 3]
    mask = np.ones(rates.shape, bool)
    assert normalisation_factors(rates, mask) == pytest.approx([9.5, 19, 28.5])
    mask[8:, 0] = mask[:, 1] = mask[1:, 2] = False
    assert normalisation_factors(rates, mask) == pytest.approx([7.5, (7.5 + 3) / 2, 3])
    assert normalise(rates, mask & False) == pytest.approx(normalise(rates))


def test_normalisation_undoes_a_colour():
    rng = np.random.default_rng(0)
    rates, mask = rng.random((50, 32)), rng.random((50, 32)) > 0.4
    assert normalise(rates * rng.uniform(0.1, 9, 32), mask) == pytest.approx(normalise(rates, mask), rel=1e-5)


def test_deltas_are_slopes_and_need_all_their_frames():
    assert deltas(np.arange(9.0)[:, None] * [1, -3])[2:-2] == pytest.approx(np.tile([1, -3], (5, 1)))
    assert delta_mask(np.arange(9)[:, None] != 5).ravel().tolist() == [1, 1, 1, 0, 0, 0, 0, 0, 1]


def test_cepstra_do_not_depend_on_the_level(dry_speech):
    loud, quiet = (cepstra(mel_power(gain * dry_speech[:32_000])) for gain in (1, 0.001))
    assert loud.shape == (200, 45)
    assert quiet == pytest.approx(loud, abs=1e-3)


def test_attenuation_follows_the_masks_frequencies():
    gains_db = 10 * np.log10(attenuated(np.ones((9, 40)), np.tile(centres_hz() < 1000, (9, 1))))
    assert gains_db[:, POINTS_HZ[1:-1] < 500] == pytest.approx(0, abs=0.01)
    assert gains_db[:, POINTS_HZ[1:-1] > 2000] == pytest.approx(-14, abs=0.01)
