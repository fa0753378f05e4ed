import csv

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from roomprint.acoustics.decay import BLOCK_S, decay_curve
from roomprint.acoustics.decay_time import decay_time
from roomprint.acoustics.denoise import without_noise_floor
from roomprint.acoustics.onset import find_onset
from roomprint.acoustics.parameters import centre_time, clarity, room_parameters
from roomprint.acoustics.sti import MODULATIONS_HZ, modulation_transfer, speech_transmission_index
from roomprint.rows import BANDS_HZ

RATE_HZ = 16_000


def exact_curve(t60_s, noise_db=-300):
    time_s = np.arange(0, 3 * t60_s, BLOCK_S)
    return decay_curve(10 ** (-6 * time_s / t60_s) + 10 ** (noise_db / 10))


@pytest.mark.parametrize("t60_s", [0.15, 0.6, 2.0, 8.0])
@pytest.mark.parametrize("noise_db", [-300, -55])
def test_an_exact_exponential_gives_the_textbook_values(t60_s, noise_db):
    curve, decay_rate = exact_curve(t60_s, noise_db), 6 * np.log(10) / t60_s
    for levels_db in [(0, -10), (-5, -25), (-5, -35)]:
        assert decay_time(curve, *levels_db).seconds == pytest.approx(t60_s, rel=0.005)
    assert clarity(curve) == pytest.approx(10 * np.log10(np.expm1(0.05 * decay_rate)), abs=0.02)
    assert centre_time(curve) == pytest.approx(1 / decay_rate, rel=0.005)
    transfer = 1 / np.hypot(1, 2 * np.pi * MODULATIONS_HZ / decay_rate)
    assert modulation_transfer(curve) == pytest.approx(transfer, abs=0.002)


@pytest.mark.parametrize(("t60_s", "sti"), [(0.5, 0.74), (1, 0.59), (2, 0.44), (4, 0.31)])
def test_sti_of_exponential_decays(t60_s, sti):
    assert speech_transmission_index([exact_curve(t60_s)] * 7) == pytest.approx(sti, abs=0.01)


def test_sti_needs_the_inner_bands_only():
    curve = exact_curve(1)
    assert speech_transmission_index([None, *[curve] * 5, None]) == speech_transmission_index([curve] * 7)
    assert np.isnan(speech_transmission_index([curve] * 3 + [None] + [curve] * 3))


@pytest.mark.parametrize(
    ("noise_db", "has_t30", "has_t20"), [(-50, True, True), (-35, False, True), (-25, False, False)]
)
def test_a_decay_time_needs_its_range(noise_db, has_t30, has_t20):
    curve = exact_curve(1, noise_db)
    assert curve.range_db == pytest.approx(-noise_db, abs=1.5)
    assert (decay_time(curve, -5, -35) is not None) == has_t30
    assert (decay_time(curve, -5, -25) is not None) == has_t20


def test_the_onset_is_the_first_sample_within_20_db_of_the_peak():
    assert find_onset(np.array([0, 0.09, -0.11, 0, 1.0])) == 2


@pytest.mark.parametrize("drr_db", [-5, 0, 12])
def test_drr_of_a_direct_sound_and_a_tail(decaying_noise, drr_db):
    response = np.concatenate([np.zeros(100), decaying_noise()])
    response[20] = np.sqrt(np.sum(response**2)) * 10 ** (drr_db / 20)
    assert room_parameters(response, RATE_HZ).drr_db == pytest.approx(drr_db, abs=0.05)


@pytest.mark.parametrize("response", [[1.0], [0] * 50 + [0.2, 1, -0.5] + [0] * 5000])
def test_a_bare_impulse_is_as_clear_as_can_be_and_has_no_t60(response):
    found = room_parameters(np.array(response), RATE_HZ)
    assert np.isnan(found.t60_s).all()
    assert (found.c50_db > 45).all()
    assert (found.c50_broadband_db, found.drr_db, found.sti) == (60, 60, 1)


def test_pyrato_agrees(decaying_noise):
    import pyfar
    import pyrato

    response = decaying_noise(0.8, 2, 48_000) + 2e-4 * np.random.default_rng(1).normal(size=96_000)
    found = room_parameters(response, 48_000)
    bands = pyfar.dsp.filter.fractional_octave_bands(
        pyfar.Signal(response, 48_000), 1, frequency_range=(125, 8000), order=4
    )
    for band, centre_hz in enumerate(BANDS_HZ):
        curve = pyrato.edc.energy_decay_curve_lundeby(bands[band], centre_hz)
        t30_s = pyrato.parameters.reverberation_time_linear_regression(curve, "T30").item()
        assert found.t30_s[band] == pytest.approx(t30_s, rel=0.02)
        if centre_hz >= 1000:  # below, the delay of pyrato's causal filters lowers its clarity
            assert found.c50_db[band] == pytest.approx(pyrato.parameters.clarity(curve, 50).item(), abs=0.4)


def test_the_corpus_labels_agree(corpus):
    with (corpus / "rooms.csv").open() as file:
        rooms = [room for room in csv.DictReader(file) if room["split"] == "valid"]
    found = [room_parameters(*soundfile.read(corpus / room["path"])) for room in rooms]
    t60_s, c50_db = (
        np.array([[float(room[f"{key}_{band}"] or "nan") for band in BANDS_HZ] for room in rooms])
        for key in ("t60_s", "c50_db")
    )
    found_t60_s = np.array([one.t60_s for one in found])
    assert np.nanmedian(np.abs(found_t60_s / t60_s - 1), axis=0).max() < 0.005
    assert np.nanmedian(np.abs([one.c50_db for one in found] - c50_db), axis=0).max() < 0.01
    assert np.mean(np.isnan(found_t60_s) == np.isnan(t60_s)) > 0.9


def test_a_noise_floor_becomes_more_of_the_decay(decaying_noise):
    clean = decaying_noise(0.5, 2)
    noisy = np.concatenate([np.zeros(900), clean + 2e-3 * np.random.default_rng(1).normal(size=len(clean))])
    cleaned = without_noise_floor(noisy, RATE_HZ)[-len(clean) :]
    assert cleaned[:2000] == pytest.approx(noisy[900:2900], abs=1e-4)
    assert cleaned[8000:9000].std() == pytest.approx(clean[8000:9000].std(), rel=0.6)
    assert cleaned[16_000:].std() < 1e-5


@given(st.integers(0, 2**32), st.integers(1, 6000), st.floats(-1, 4), st.floats(-3, 0), st.floats(-30, 30))
def test_any_response_gives_parameters_in_range(seed, length, log_decay, log_density, log_gain):
    rng = np.random.default_rng(seed)
    response = rng.normal(size=length) * np.exp(-np.arange(length) / 10**log_decay)
    response[1:] *= rng.random(length - 1) < 10**log_density
    found = room_parameters(response * 10**log_gain, RATE_HZ)
    assert not (found.t60_s <= 0).any()
    assert not ((found.d50 < 0) | (found.d50 > 1)).any()
    assert not (found.c80_db < found.c50_db).any()
    assert not (found.sti < 0 or found.sti > 1)
    assert np.isfinite(without_noise_floor(response, RATE_HZ)).all()
