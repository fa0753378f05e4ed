from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import butter, fftconvolve, sosfilt

from roomprint.audio.stft import power_of
from roomprint.enhancement.background import Powers, speech_alone
from roomprint.enhancement.deconvolution import Separation, deconvolved
from roomprint.enhancement.features import network_input
from roomprint.enhancement.limiter import limiter_gains
from roomprint.enhancement.passes import PASSES
from roomprint.enhancement.segments import by_segments
from roomprint.enhancement.spectra import BINS, TO_BINS, band_power, to_samples, to_spectrum
from roomprint.enhancement.treble import without_hiss
from roomprint.enhancement.turns import cheapest_path


def complex_noise(rng, *shape):
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)).astype(np.complex64) / 2**0.5


def test_denoising_empties_a_pause_of_noise_that_passed_for_speech_but_keeps_an_unnoticed_word():
    speech, noise, word = np.s_[:100], np.s_[120:220], np.s_[300:320]
    heard = complex_noise(np.random.default_rng(0), BINS, 400)
    heard[:, speech] *= 10
    heard[:, word] *= 10
    powers, speaking = band_power(heard), np.arange(400) < 100
    result = speech_alone(Powers(powers, powers, 0 * powers), speaking, 1.0 * speaking)(heard, heard)
    kept = [
        power_of(result[:, part]).sum() / power_of(heard[:, part]).sum() for part in (speech, word, noise)
    ]
    assert kept == pytest.approx([1, 1, 0], abs=0.003)


def error_db(reference, estimate):
    return 10 * np.log10(power_of(estimate - reference).sum() / power_of(reference).sum())


@given(st.integers(1, 3000))
def test_the_transform_inverts_exactly(count):
    samples = np.random.default_rng(count).normal(size=count).astype(np.float32)
    assert to_samples(to_spectrum(samples), count) == pytest.approx(samples, abs=1e-5)


def test_equal_gains_in_all_bands_are_that_gain_in_every_bin():
    assert TO_BINS.sum(axis=1) == pytest.approx(1)


def test_a_network_sees_the_same_at_any_gain():
    views = np.random.default_rng(0).exponential(size=(3, 96, 50))
    assert network_input(views * 1e-8) == pytest.approx(network_input(views), abs=1e-6)


def test_deconvolution_finds_a_known_response_and_beats_the_best_mask():
    rng = np.random.default_rng(0)
    expected = np.repeat(10 ** rng.uniform(-3, 0, (BINS, 200)), 4, axis=1).astype(np.float32)
    speech = complex_noise(rng, *expected.shape) * np.sqrt(expected)
    response = complex_noise(rng, BINS, 20) * 0.4 * 0.85 ** np.arange(20, dtype=np.float32)
    response[:, 0] = 1
    heard = fftconvolve(speech, response, axes=1)[:, :800]
    masked = heard * expected / fftconvolve(expected, power_of(response), axes=1)[:, :800]

    found = Separation.without_a_room(masked, 0.5)
    for _ in range(PASSES):
        found = deconvolved(heard, found, expected)
    bass = slice(128)
    assert error_db(response[bass, 1:], found.response[bass, 1:]) < -10
    assert error_db(speech[bass], found.speech[bass]) < error_db(speech[bass], masked[bass]) - 5


def test_reverberation_is_the_response_without_its_first_tap():
    speech, response = np.eye(1, 5, 1, dtype=np.complex64) * 2, np.array([[1, 0.5j, -0.25]], np.complex64)
    separation = Separation(speech, response)
    assert separation.reverberation()[0] == pytest.approx([0, 0, 1j, -0.5, 0], abs=1e-6)
    assert separation.reverberation_power()[0] == pytest.approx([0, 0, 1, 0.25, 0], abs=1e-6)


def test_empty_bins_stay_empty():
    heard = complex_noise(np.random.default_rng(0), BINS, 100)
    heard[100:] = 0
    speech = deconvolved(heard, Separation.without_a_room(heard / 2, 1), power_of(heard) / 4).speech
    assert np.isfinite(speech).all()
    assert not speech[100:].any()


@given(st.integers(1, 20_000), st.integers(50, 9000))
def test_segments_join_without_a_seam_and_stay_short(count, block):
    samples = np.random.default_rng(0).normal(size=(2, count)).astype(np.float32)
    lengths = []

    def work(segment):
        lengths.append(segment.length)
        for channel in range(segment.channels):
            segment.replace(channel, 2 * segment.read(channel))

    blocks = (samples[:, start : start + block] for start in range(0, count, block))
    assert np.array_equal(np.concatenate(list(by_segments(blocks, 100, work)), axis=1), 2 * samples)
    assert max(lengths) <= 3200


def test_one_segment_fades_into_the_next():
    levels = iter([0.0, 1.0])
    parts = by_segments(
        [np.ones((1, 4000), np.float32)], 100, lambda tape: tape.replace(0, tape.read(0) * next(levels))
    )
    [joined] = np.concatenate(list(parts), axis=1)
    assert (joined[0], joined[-1]) == (0, 1)
    assert np.abs(np.diff(joined)).max() < 0.05


@given(st.integers(0, 1000), st.floats(0, 3))
def test_the_path_of_turns_is_the_cheapest_of_all(seed, change_cost):
    costs = np.random.default_rng(seed).exponential(size=(6, 3))

    def total(path):
        return costs[range(6), path].sum() + change_cost * np.count_nonzero(np.diff(path))

    assert total(cheapest_path(costs, change_cost)) == pytest.approx(
        min(map(total, product(range(3), repeat=6)))
    )


def test_hiss_above_8_khz_goes_and_the_sound_that_stands_above_it_stays():
    rng, time_s = np.random.default_rng(0), np.arange(96_000) / 48_000
    tones = np.sin(2 * np.pi * np.outer((1000, 12_000), time_s)).sum(axis=0) * (time_s > 1)
    hiss = sosfilt(butter(12, 10_000, "high", fs=48_000, output="sos"), rng.normal(0, 0.1, len(time_s)))
    result = without_hiss((tones + hiss).astype(np.float32), 48_000, np.repeat([0.0, 1.0], 63))
    assert np.std(result - tones) < 0.25 * np.std(hiss)


def test_the_limiter_turns_a_peak_down_without_bending_it_and_leaves_the_rest():
    tone = np.sin(2 * np.pi * 200 * np.arange(16_000) / 16_000).astype(np.float32)
    loud = tone * np.repeat(np.float32([0.3, 0.3, 2, 0.3]), 4000)
    result = loud * limiter_gains(np.abs(loud), 0.99, 16_000)
    assert np.abs(result).max() <= 0.9901
    assert result[8400:11_600] == pytest.approx(0.99 * tone[8400:11_600], abs=1e-3)
    assert result[:7600] == pytest.approx(loud[:7600], abs=1e-6)
