import io
import pickle

import numpy as np
import pytest
import soundfile
from scipy.signal import butter, correlate, fftconvolve, sosfiltfilt, stft

import roomprint
from roomprint.audio import resample
from roomprint.models.folder import shipped

RATE = 16_000


def enhanced(samples, rate=RATE, **options):
    return roomprint.enhance(samples, sample_rate=rate, **options).samples


def level_db(samples):
    return 20 * np.log10(np.std(samples))


def distance(dry, samples):
    """Between compressed spectrograms, whatever the colour of the two."""
    a, b = (np.abs(stft(x, nperseg=400)[2][3:150]) ** 0.3 for x in (dry, samples))
    return np.std(a / a.mean(axis=1, keepdims=True) - b / b.mean(axis=1, keepdims=True))


@pytest.fixture(scope="module")
def in_room(decaying_noise):
    def make(dry, t60_s=1.2, seed=0):
        response = decaying_noise(t60_s, seed=seed)
        response *= 2 / np.linalg.norm(response)
        response[0] = 1
        samples = fftconvolve(dry, response)[: len(dry)]
        return (samples * 0.3 / np.abs(samples).max()).astype(np.float32)

    return make


@pytest.fixture(scope="module")
def dry(dry_speech):
    return dry_speech[: 7 * RATE + 77]


@pytest.fixture(scope="module")
def wet(in_room, dry):
    return in_room(dry)


@pytest.fixture(scope="module")
def clear(wet):
    return enhanced(wet)


def test_speech_comes_much_nearer_to_dry_at_the_same_length_level_and_time(dry, wet, clear):
    assert (clear.shape, clear.dtype) == (wet.shape, np.float32)
    assert distance(dry, clear) < 0.7 * distance(dry, wet)
    assert level_db(clear) == pytest.approx(level_db(wet), abs=0.1)
    assert correlate(clear, wet).argmax() == len(wet) - 1


def test_dry_speech_passes_and_the_row_says_why(dry):
    sound = roomprint.enhance(dry, sample_rate=RATE)
    assert np.array_equal(sound.samples, dry)
    assert (sound.status, sound.strength, "speech is dry" in sound.message) == ("ok", 0, True)


def test_a_strength_is_the_share_of_the_enhanced_sound(wet, clear):
    none, some = (roomprint.enhance(wet, sample_rate=RATE, strength=strength) for strength in (0, 0.25))
    assert np.array_equal(none.samples, wet)
    assert (none.strength, "strength is 0" in none.message) == (0, True)
    assert (some.strength, some.message) == (0.25, None)
    assert np.std(some.samples - (0.75 * wet + 0.25 * clear)) < 0.02 * np.std(wet)


@pytest.mark.parametrize("strength", [-0.1, 1.5, float("nan"), "full", "0.5", True, None])
def test_what_is_no_strength_is_refused(wet, strength):
    with pytest.raises(roomprint.UsageError, match="from 0 to 1"):
        enhanced(wet, strength=strength)


def test_a_number_takes_the_tail_from_a_close_microphone(dry, decaying_noise):
    tail = fftconvolve(dry, decaying_noise(1.0))[: len(dry)]
    close = (dry + 0.06 * tail * dry.std() / tail.std()).astype(np.float32)
    assert np.array_equal(enhanced(close), close)
    assert distance(dry, enhanced(close, strength=1)) < 0.75 * distance(dry, close)


def test_a_guest_is_enhanced_as_if_alone_and_the_dry_host_is_untouched(dry_speech, in_room):
    host, said = dry_speech[: 9 * RATE], dry_speech[-9 * RATE :]
    guest = in_room(said)
    host = host * (guest.std() / host.std())
    pause = np.zeros((2, RATE // 4), np.float32)
    call = np.hstack([pause, host.reshape(2, -1), pause, guest.reshape(2, -1)])
    sound = roomprint.enhance(call.ravel(), sample_rate=RATE)
    of_host, of_guest = np.split(sound.samples.reshape(2, 2, -1)[..., RATE // 4 :], 2, axis=1)
    assert np.std(of_host.ravel() - host) < 0.02 * np.std(host)
    before, alone, in_call = (distance(said, one) for one in (guest, enhanced(guest), of_guest.ravel()))
    assert before - in_call > 0.8 * (before - alone)
    assert sound.strength == pytest.approx(0.5, abs=0.12)


def test_two_guests_are_each_treated_for_their_own_room(dry_speech, in_room):
    said = dry_speech[: 8 * RATE], dry_speech[-8 * RATE :]
    heard = in_room(said[0], 0.5), in_room(said[1], 1.4, seed=1)
    result = enhanced(np.hstack([one.reshape(2, -1) for one in heard]).ravel()).reshape(2, 2, -1)
    for guest, (dry, wet) in enumerate(zip(said, heard, strict=True)):
        before, alone, in_call = (
            distance(dry, one) for one in (wet, enhanced(wet), result[:, guest].ravel())
        )
        assert before - in_call > 0.75 * (before - alone)


def test_music_under_speech_stays_and_denoising_takes_it_away(dry, wet):
    time_s = np.arange(len(wet)) / RATE
    chord = np.sin(2 * np.pi * np.outer((523, 659, 784), time_s)).sum(axis=0) * (1 + 0.3 * np.sin(3 * time_s))
    music = (0.3 * wet.std() * chord / chord.std()).astype(np.float32)

    def kept_db(result):
        return 20 * np.log10(abs(result @ music) / (music @ music))

    with_music, without = enhanced(wet + music), enhanced(wet + music, denoise=True)
    assert kept_db(with_music) == pytest.approx(0, abs=1.5)
    assert kept_db(without) < -10
    assert distance(dry, with_music - music) < 0.9 * distance(dry, wet)


@pytest.mark.parametrize("kind", ["dry", "wet"])
def test_denoising_removes_noise_and_room_and_keeps_the_speech_as_loud(dry, wet, kind):
    speech = {"dry": dry, "wet": wet}[kind]
    heard = speech + np.random.default_rng(0).normal(0, 0.2 * speech.std(), len(speech))
    sound = roomprint.enhance(heard, sample_rate=RATE, denoise=True)
    assert (sound.status, sound.strength) == ("ok", 1)
    assert distance(dry, sound.samples) < 0.75 * distance(dry, heard)
    assert level_db(sound.samples) == pytest.approx(level_db(speech), abs=1)


def test_denoising_covers_the_full_band(wet):
    speech = resample(wet, RATE, 48_000)
    whine = np.sin(2 * np.pi * 15_000 * np.arange(len(speech)) / 48_000)
    heard = speech + 0.1 * speech.std() * (whine + np.random.default_rng(0).normal(size=len(speech)))
    high_pass = butter(8, 9000, "high", fs=48_000, output="sos")
    before, after = (sosfiltfilt(high_pass, one) for one in (heard, enhanced(heard, 48_000, denoise=True)))
    assert level_db(after) < level_db(before) - 25


def test_denoising_empties_a_long_wait_for_the_speech_but_not_a_recording_without_any(wet):
    noise = np.random.default_rng(0).normal(0, 0.1 * wet.std(), 40 * RATE).astype(np.float32)
    sound = roomprint.enhance(noise, sample_rate=RATE, denoise=True)
    assert np.array_equal(sound.samples, noise)
    assert (sound.status, sound.strength) == ("no_speech", 0)
    result = enhanced(noise + np.pad(wet, (len(noise) - len(wet), 0)), denoise=True)
    assert level_db(result[: 30 * RATE]) < level_db(noise) - 20
    assert level_db(result[-len(wet) :]) == pytest.approx(level_db(wet), abs=1.5)


@pytest.mark.parametrize("kind", ["silence", "noise", "hum", "one sample", "half a second"])
def test_what_has_no_room_to_hear_is_unchanged_and_says_so(kind, wet):
    samples = {
        "silence": np.zeros(3 * RATE),
        "noise": np.random.default_rng(0).normal(0, 0.1, 3 * RATE),
        "hum": 0.3 * np.sin(2 * np.pi * 100 * np.arange(3 * RATE) / RATE),
        "one sample": np.ones(1),
        "half a second": wet[RATE : RATE + 8000],
    }[kind].astype(np.float32)
    sound = roomprint.enhance(samples, sample_rate=RATE)
    assert np.array_equal(sound.samples, samples)
    assert sound.status in ("no_speech", "too_short")
    assert "unchanged" in sound.message


def test_a_tone_before_the_speech_is_left_alone(wet):
    tone = 0.1 * np.sin(2 * np.pi * 440 * np.arange(10 * RATE, dtype=np.float32) / RATE)
    result = enhanced(np.concatenate([tone, wet, wet]))
    assert np.array_equal(result[: 8 * RATE], tone[: 8 * RATE])
    assert np.std(result[-len(wet) :] - wet) > 0.3 * np.std(wet)


@pytest.mark.parametrize("gain", [1e-6, 30_000])
def test_the_gain_makes_no_difference(wet, clear, gain):
    assert level_db(enhanced(wet * gain) / gain - clear) < level_db(clear) - 15


def test_an_offset_and_digital_silence_do_no_harm(dry, wet):
    result = enhanced(np.pad(wet, 3 * RATE) + np.float32(0.2)) - 0.2
    assert np.abs(result[: 2 * RATE]).max() < 1e-3
    assert distance(dry, result[3 * RATE : -3 * RATE]) < 0.7 * distance(dry, wet)


def test_a_recording_at_full_scale_keeps_its_level_and_does_not_clip(wet):
    loud = wet * (0.98 / np.abs(wet).max())
    result = enhanced(loud)
    assert np.abs(result).max() < 1
    assert level_db(result) == pytest.approx(level_db(loud), abs=1)


@pytest.mark.parametrize("rate", [8000, 22_050, 44_100, 96_000])
def test_any_rate_gives_the_same_speech(wet, clear, rate):
    samples = resample(wet, RATE, rate)
    result = enhanced(samples, rate)
    assert result.shape == samples.shape
    assert np.corrcoef(result, resample(clear, RATE, rate))[0, 1] > 0.95


def test_sound_above_8_khz_is_kept_and_loses_its_reverberation_too(dry, wet):
    def with_air(samples):
        """The top octave again, mirrored to between 16 and 20 kHz."""
        samples = resample(samples, RATE, 48_000)
        top = sosfiltfilt(butter(8, 4000, "high", fs=48_000, output="sos"), samples)
        return samples + top * (-1) ** np.arange(len(top))

    def air(samples):
        return np.sum(np.abs(stft(samples, nperseg=1024)[2][300:]) ** 2, axis=0)

    before, after, ideal = air(with_air(wet)), air(enhanced(with_air(wet), 48_000)), air(with_air(dry))
    assert 10 * np.log10(after.sum() / before.sum()) == pytest.approx(0, abs=4)
    pauses = ideal < np.median(ideal)
    assert after[pauses].sum() < 0.4 * before[pauses].sum()


def test_channels_are_never_mixed(dry, wet, clear):
    samples = np.stack([wet, -wet, 0 * wet])
    assert enhanced(samples) == pytest.approx(np.stack([clear, -clear, 0 * wet]), abs=1e-3)
    assert enhanced(samples, channel=1) == pytest.approx(-clear, abs=1e-3)
    with pytest.raises(roomprint.RoomprintError, match="no channel 3"):
        enhanced(samples, channel=3)


def test_channels_of_one_recording_share_their_gains(dry, in_room):
    """The talker stands to the left, and the reverberation comes from all round."""
    left, right = in_room(dry, seed=1), in_room(dry, seed=2)
    direct = np.dot(right, dry) / np.dot(dry, dry) * dry
    heard = np.stack([left, right - 0.5 * direct, left / 2, left / 4, left / 8, left / 16])
    result = enhanced(heard)

    def balance_db(pair):
        return 20 * np.log10(np.dot(pair[0], dry) / np.dot(pair[1], dry))

    assert balance_db(result) == pytest.approx(balance_db(heard), abs=1)
    assert result[5] == pytest.approx(result[0] / 16, abs=1e-4)
    assert distance(dry, result[0]) < 0.7 * distance(dry, left)


def test_channels_that_hear_other_things_are_treated_alone(dry, dry_speech, in_room, wet, clear):
    other = in_room(dry_speech[-len(dry) :], 0.6)
    result = enhanced(np.stack([wet, other, dry]))
    assert result[0] == pytest.approx(clear, abs=1e-3)
    assert np.std(result[2] - dry) < 0.02 * np.std(dry)


def test_room_tone_keeps_its_level_under_speech_in_pauses_and_over_joins(dry_speech, in_room):
    talk = dry_speech[: 11 * RATE]
    speech = in_room(np.concatenate([talk, np.zeros(6 * RATE), talk, np.zeros(5 * RATE)]), 0.8)
    speech = sosfiltfilt(butter(10, 4000, fs=RATE, output="sos"), speech)
    heard = speech + np.random.default_rng(0).normal(0, 0.05 * speech.std(), len(speech))
    result = enhanced(heard)

    def hiss_db(samples):
        hiss = sosfiltfilt(butter(10, 6000, "high", fs=RATE, output="sos"), samples)
        return 20 * np.log10(hiss.reshape(-1, RATE // 4).std(axis=1))

    assert np.abs(hiss_db(result) - hiss_db(heard)).max() < 1
    pause = slice(23 * RATE // 2, 17 * RATE)
    levels_db = [level_db(part) for part in result[pause].reshape(-1, RATE // 4)]
    assert np.ptp(levels_db) < 1
    assert distance(talk, result[: len(talk)]) < 0.9 * distance(talk, heard[: len(talk)])


def test_music_before_and_after_speech_is_untouched(wet):
    time_s = np.arange(RATE // 2) / RATE
    notes = [
        np.sin(2 * np.pi * np.outer((1, 1.25, 1.5, 2), hz * time_s)).sum(axis=0) for hz in (262, 349, 392) * 4
    ]
    music = (0.02 * np.exp(-3 * time_s) * notes).ravel().astype(np.float32)
    result = enhanced(np.concatenate([music, wet, music]))
    assert np.array_equal(result[: len(music) - RATE // 2], music[: -RATE // 2])
    assert np.std((result[-len(music) :] - music)[RATE:]) < 0.01 * np.std(music)


def test_many_channels_go_through_a_temporary_file_unchanged(wet, monkeypatch):
    pair = np.stack([wet, wet[::-1]])[:, : 3 * RATE]
    expected = enhanced(pair)
    monkeypatch.setattr("roomprint.audio.tape.MOST_IN_MEMORY", 1000)
    assert np.array_equal(enhanced(pair), expected)


def test_the_strength_follows_a_change_of_room(dry_speech, in_room):
    dry = np.resize(dry_speech, 26 * RATE)
    wet = in_room(dry)
    result = enhanced(np.concatenate([dry, wet]))
    assert np.std((result[: len(dry)] - dry)[: 25 * RATE]) < 0.02 * np.std(dry)
    assert distance(dry, result[len(dry) :]) < 0.8 * distance(dry, wet)


def test_a_file_keeps_its_depth_and_nothing_is_overwritten(wet, clear, tmp_path):
    source, output = tmp_path / "in.flac", tmp_path / "out.wav"
    soundfile.write(source, wet, RATE, "PCM_24")
    sound = roomprint.enhance(source, output=output)
    assert (sound.output, sound.samples, sound.duration_s) == (str(output), None, round(len(wet) / RATE, 6))
    assert soundfile.info(output).subtype == "PCM_24"
    assert level_db(soundfile.read(output)[0] - clear) < level_db(clear) - 30
    with pytest.raises(roomprint.UsageError, match="exists"):
        roomprint.enhance(source, output=output)
    with pytest.raises(roomprint.UsageError, match="also an input"):
        roomprint.enhance(source, output=source, overwrite=True)


def test_a_folder_is_resumed_only_by_its_own_job_in_python_or_the_command(wet, tmp_path, cli):
    takes, out = tmp_path / "takes", tmp_path / "out"
    takes.mkdir()
    for name in ("a.wav", "b.flac"):
        soundfile.write(takes / name, wet[: 2 * RATE], RATE)
    assert [row.output for row in roomprint.enhance_many(takes, out)] == [
        str(out / "a.wav"),
        str(out / "b.wav"),
    ]
    (out / "b.wav").unlink()
    assert [row.output for row in roomprint.enhance_many(takes, out, resume=True)] == [str(out / "b.wav")]
    assert "Nothing is left" in cli("enhance", takes, "-o", out, "--resume").output
    with pytest.raises(roomprint.UsageError, match="other options"):
        roomprint.enhance_many(takes, out, resume=True, start_s=0.5)


def test_damage_is_reported_and_does_not_spread(wet):
    damaged = wet.copy()
    damaged[5000:5010] = np.nan
    sound = roomprint.enhance(damaged, sample_rate=RATE)
    assert (sound.status, sound.flags) == ("ok", ["damaged"])
    assert np.isfinite(sound.samples).all()
    with pytest.raises(roomprint.RoomprintError):
        roomprint.enhance(io.BytesIO(b"some text"))


def test_a_model_survives_pickling(wet, clear):
    model = pickle.loads(pickle.dumps(roomprint.load_model(shipped("enhancer"))))
    assert np.array_equal(enhanced(wet, model=model), clear)
