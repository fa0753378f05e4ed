import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roomprint.audio import Resampler, read_audio, resample
from roomprint.audio.codec import transcode
from roomprint.errors import RoomprintError, UsageError


@pytest.mark.parametrize(
    ("dtype", "values"),
    [
        ("int16", [-32768, 0, 16384]),
        ("int32", [-(2**31), 0, 2**30]),
        ("uint8", [0, 128, 192]),
        (">f8", [-1, 0, 0.5]),
    ],
)
def test_full_scale_is_one(dtype, values):
    samples = read_audio(np.array(values, dtype), sample_rate=16_000).samples
    assert samples.dtype == np.float32
    assert samples.tolist() == [[-1, 0, 0.5]]


def test_a_tensor_works_as_an_array():
    torch = pytest.importorskip("torch")
    tensor = torch.full((2, 100), 0.25, requires_grad=True)
    np.testing.assert_array_equal(read_audio(tensor, sample_rate=8000).samples, np.full((2, 100), 0.25))


def test_invalid_samples_become_silence_in_a_copy():
    samples = np.array([0.1, np.nan, np.inf, 1e30, 0.2], np.float32)
    audio = read_audio(samples, sample_rate=8000)
    np.testing.assert_allclose(audio.samples[0], [0.1, 0, 0, 0, 0.2])
    assert audio.flags == ["damaged"]
    assert audio.message.startswith("3 NaN")
    assert np.isnan(samples[1])


@pytest.mark.parametrize(
    ("source", "rate_hz", "error", "cause"),
    [
        (np.zeros((16_000, 2)), 16_000, UsageError, "looks transposed"),
        (np.zeros((1, 2, 100)), 16_000, UsageError, "must be"),
        (np.zeros(100, complex), 16_000, UsageError, "real numbers"),
        (None, 16_000, UsageError, "NoneType"),
        (np.zeros(100), None, UsageError, "sample_rate="),
        ("talk.wav", 16_000, UsageError, "is for arrays"),
        (np.zeros(0), 16_000, RoomprintError, "no samples"),
        (np.zeros(100), 16, RoomprintError, "outside 8 to 384 kHz"),
        (np.zeros((65, 1000)), 16_000, RoomprintError, "65 channels"),
    ],
)
def test_wrong_arrays_get_a_clear_error(source, rate_hz, error, cause):
    with pytest.raises(error, match=cause):
        read_audio(source, sample_rate=rate_hz)


def test_arrays_do_not_load_the_decoder():
    code = (
        "import sys, roomprint.audio as a; a.read_audio([0.1], sample_rate=8000); print('av' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize("gain", [1, 0.1, 1e-4, 1000])
def test_clipping_is_flagged_at_any_later_gain(chirp, gain):
    assert read_audio(gain * np.clip(3 * chirp(16_000, 1), -1, 1), sample_rate=16_000).flags == ["clipped"]
    assert read_audio(gain * 2.5 * chirp(16_000, 1), sample_rate=16_000).flags == []


def test_flat_crests_of_quantised_signals_are_not_clipping():
    hum = np.sin(2 * np.pi * 50 * np.arange(96_000) / 96_000)
    dither = np.random.default_rng(0).integers(-1, 2, 96_000)
    for samples in (3000 * hum, 3 * hum, 0 * hum, dither, 0 * hum + 9000):
        assert read_audio(np.round(samples).astype(np.int16), sample_rate=96_000).flags == []


def test_resampling_keeps_a_tone_in_place():
    def tone(rate_hz):
        return np.sin(2 * np.pi * 1000 * np.arange(rate_hz) / rate_hz)

    converted = resample(np.stack([tone(44_100)] * 2), 44_100, 16_000)
    np.testing.assert_allclose(converted[1, 500:-500], tone(16_000)[500:-500], atol=1e-4)


@given(st.lists(st.integers(0, 9000), max_size=5), st.sampled_from([8000, 16_000, 44_100]))
def test_streamed_resampling_equals_whole(cuts, rate_hz):
    noise = np.random.default_rng(0).normal(size=9000).astype(np.float32)
    resampler = Resampler(rate_hz, 16_000)
    blocks = [*map(resampler.push, np.split(noise, sorted(cuts))), resampler.finish()]
    np.testing.assert_allclose(np.concatenate(blocks), resample(noise, rate_hz, 16_000), atol=1e-6)


@pytest.mark.parametrize("codec", ["opus", "mp3", "aac"])
@pytest.mark.parametrize("rate_hz", [16_000, 44_100])
def test_a_codec_round_trip_is_lossy_but_aligned(chirp, codec, rate_hz):
    signal = chirp(rate_hz, 1)
    decoded = transcode(signal, rate_hz, codec, 48_000)
    errors = [np.std(np.roll(decoded, shift) - signal) for shift in (-1, 0, 1)]
    assert 1e-5 < errors[1] == min(errors) < 0.05
