import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roomprint.acoustics.parameters import room_parameters
from roomprint.arrays import decibels
from roomprint.simulation import degradations
from roomprint.simulation.mixer import SCENE, Mixer
from roomprint.simulation.rooms import LEAD, close_up, made_room
from roomprint.simulation.shaping import SHAPING_HZ, shape_bands
from roomprint.simulation.variations import Measured, random_response, varied

seeds = st.integers(0, 2**32).map(np.random.default_rng)


def mid_t60_s(response):
    return room_parameters(response, 16_000).t60_s[2:4].mean()


def test_gains_of_one_change_nothing(decaying_noise):
    signal = decaying_noise()
    np.testing.assert_allclose(shape_bands(signal, np.ones((len(SHAPING_HZ), 1))), signal, atol=1e-5)


@pytest.mark.parametrize("t60_s", [0.25, 1.0, 4.0])
def test_made_rooms_come_near_their_aim(t60_s):
    rng = np.random.default_rng(0)
    assert np.nanmedian([mid_t60_s(made_room(rng, t60_s)) for _ in range(9)]) == pytest.approx(
        t60_s, rel=0.15
    )


def test_close_ups_span_the_dry_end():
    rng = np.random.default_rng(0)
    c50_db = [room_parameters(close_up(rng), 16_000).c50_broadband_db for _ in range(40)]
    assert 8 < min(c50_db) < 25
    assert max(c50_db) == 60


def test_variations_stay_around_their_room(decaying_noise):
    rng, measured = np.random.default_rng(0), Measured.of(decaying_noise(t60_s=0.6))
    t60_s = [mid_t60_s(varied(rng, measured)) for _ in range(30)]
    assert 0.25 < np.nanmin(t60_s) < 0.5
    assert 0.7 < np.nanmax(t60_s) < 1.4


@given(rng=seeds)
def test_any_response_is_finite_and_starts_at_its_onset(rng, decaying_noise):
    response = random_response(rng, [Measured.of(decaying_noise())], np.ones(1))
    assert np.abs(response).max() == 1
    assert np.argmax(np.abs(response) >= 0.1) == LEAD


@given(rng=seeds, talker=st.sampled_from([0, 0, None]))
def test_any_scene_is_finite_and_labelled(rng, talker, dry_speech):
    first, second = Mixer([dry_speech]).scenes(rng, made_room(rng, 0.4), talker, count=2)
    assert first.samples.shape == (SCENE,)
    assert 0 < first.samples.std() < np.inf
    assert first.speaking.any() == (talker is not None)
    assert first.snr_db == second.snr_db
    assert (first.bands_present == second.bands_present).all()


def test_a_scene_holds_noise_at_its_stated_ratio():
    """Speech is a 1 kHz tone here, so that whatever lies elsewhere is noise."""
    mixer = Mixer([np.sin(np.pi / 8 * np.arange(SCENE)).astype(np.float32)])
    misses_db = []
    for seed in range(40):
        [scene] = mixer.scenes(np.random.default_rng(seed), np.ones(1, np.float32), 0)
        power = np.abs(np.fft.rfft(scene.samples * np.hanning(SCENE))) ** 2
        tone = power[power.argmax() - 30 : power.argmax() + 30].sum()
        if scene.snr_db < 30:
            misses_db.append(abs(decibels(tone / (power.sum() - tone)) - scene.snr_db))
    assert np.median(misses_db) < 1


def test_degradations_do_what_they_say(dry_speech):
    rng, speech = np.random.default_rng(1), dry_speech[:SCENE]

    def spread_db(samples):
        return np.ptp(np.percentile(decibels(np.mean(samples.reshape(-1, 512) ** 2, axis=1)), [40, 95]))

    assert np.abs(degradations.clipped(rng, speech)).max() < 0.8 * np.abs(speech).max()
    assert spread_db(degradations.compressed(rng, speech)) < spread_db(speech)
    assert np.corrcoef(degradations.coded(rng, speech), speech)[0, 1] > 0.8
    power = np.abs(np.fft.rfft(degradations.telephoned(rng, speech))) ** 2
    assert power[len(power) * 9 // 16 :].sum() < 1e-6 * power.sum()
    noisy = speech + 1e-4 * rng.standard_normal(SCENE, np.float32)
    assert np.percentile(np.abs(degradations.gated(rng, noisy)), 5) < 0.4 * np.percentile(np.abs(noisy), 5)
