import io
import json
import pickle
import shutil

import av
import numpy as np
import pytest
from scipy.signal import fftconvolve, lfilter

import roomprint
from roomprint.api.recognize import MASKS
from roomprint.audio import resample, write_audio
from roomprint.corpora.inputs import read_inputs
from roomprint.estimation.result import Analysis
from roomprint.metrics.words import word_error_rate, word_errors
from roomprint.models.folder import shipped
from roomprint.recognition.confidence import MIN_CONFIDENCE
from roomprint.recognition.rules import rule_for
from roomprint.simulation import sounds


def recognize(samples, rate_hz=16_000, **options):
    return roomprint.recognize(samples, sample_rate=rate_hz, **options)


@pytest.mark.parametrize("mask", MASKS)
def test_an_unknown_voice_is_recognised_with_its_word_times(digits, mask):
    row = roomprint.recognize(digits.path, mask=mask)
    assert (row.status, row.text, row.channel, row.message) == ("ok", digits.text, 0, None)
    times_s = [time_s for word in row.words for time_s in (word.start_s, word.end_s)]
    assert times_s == sorted(times_s)
    loud = np.flatnonzero(np.abs(digits.samples) > 0.05 * np.abs(digits.samples).max()) / 16_000
    assert (times_s[0], times_s[-1]) == pytest.approx((loud[0], loud[-1]), abs=0.15)


def test_masks_and_the_network_help_in_halls(digits, decaying_noise):
    halls = [
        fftconvolve(digits.samples, decaying_noise(1.1, seed=seed))[32 : 32 + len(digits.samples)]
        for seed in range(8)
    ]
    errors = {
        mask: sum(word_errors(digits.text, recognize(x, mask=mask).text) for x in halls) for mask in MASKS
    }
    assert max(errors["auto"], errors["modulation"], errors["learned"]) <= min(4, errors["none"] - 1)


@pytest.mark.parametrize("mask", ["modulation", "auto"])
@pytest.mark.parametrize(("rate_hz", "gain", "dc"), [(8000, 1, 0), (44_100, 1e-4, 0), (96_000, 0.1, 0.3)])
def test_rate_level_and_dc_do_not_matter(digits, mask, rate_hz, gain, dc):
    assert (
        recognize(gain * resample(digits.samples, 16_000, rate_hz) + dc, rate_hz, mask=mask).text
        == digits.text
    )


@pytest.mark.parametrize("mask", MASKS)
def test_lone_digits_are_found(digits, mask):
    words = roomprint.recognize(digits.path).words
    alone = [np.pad(digits.samples[int(w.start_s * 16_000) : int(w.end_s * 16_000)], 6000) for w in words]
    assert (
        sum(recognize(one, mask=mask).text != word.word for one, word in zip(alone, words, strict=True)) <= 1
    )


@pytest.mark.parametrize("mask", ["modulation", "auto"])
def test_other_speech_gives_no_words_in_a_room_or_in_scraps(dry_speech, spoken_in, mask):
    scraps = [*np.array_split(dry_speech, 16), *np.array_split(spoken_in(1.3)[0], 4)]
    assert sum(len(recognize(scrap, mask=mask).words) for scrap in scraps) <= (mask != "auto")


def test_digits_are_heard_through_noise_in_a_room(digits, decaying_noise):
    errors = dict.fromkeys(MASKS, 0)
    for seed in range(5):
        heard = fftconvolve(digits.samples, decaying_noise(0.5, seed=seed))[: len(digits.samples)]
        noise = lfilter([1], [1, -0.9], np.random.default_rng(seed).normal(size=len(heard)))
        for mask in MASKS:
            text = recognize(heard + 0.5 * heard.std() / noise.std() * noise, mask=mask).text
            errors[mask] += word_errors(digits.text, text)
    assert errors["auto"] <= 3
    assert errors["modulation"] <= min(8, errors["none"] - 1)


def test_hiss_does_not_hide_where_the_words_are(digits):
    hiss = np.random.default_rng(0).normal(0, 0.7 * digits.samples.std(), len(digits.samples))
    assert word_errors(digits.text, recognize(digits.samples + hiss).text) <= 1


def test_confidence_falls_with_the_evidence_and_a_limit_drops_the_unsure_words(digits):
    noise = np.random.default_rng(0).normal(0, digits.samples.std(), len(digits.samples))
    clear, masked = (recognize(digits.samples + level * noise, min_confidence=0).words for level in (0, 2.5))
    assert 1 >= min(word.confidence for word in clear) > 0.9 > min(word.confidence for word in masked) >= 0
    limit = float(np.median([word.confidence for word in masked]))
    row = recognize(digits.samples + 2.5 * noise, min_confidence=limit)
    assert row.words == [word for word in masked if word.confidence >= limit]
    assert row.text.split() == [word.word for word in row.words]
    for wrong in -0.1, 50, float("nan"):
        with pytest.raises(roomprint.UsageError, match="from 0 to 1"):
            recognize(digits.samples, min_confidence=wrong)


@pytest.mark.parametrize(
    ("sure", "doubtful", "kept"), [(0.9, 0.2, np.s_[:]), (0.9, 0.05, np.s_[1:]), (0.45, 0.2, np.s_[1:])]
)
def test_by_default_a_doubtful_word_stays_only_amid_sure_ones(digits, monkeypatch, sure, doubtful, kept):
    def first_in_doubt(cues, scorer):
        return np.append(doubtful, np.full(len(cues) - 1, sure))

    monkeypatch.setattr("roomprint.recognition.transcriber.confidences", first_in_doubt)
    assert recognize(digits.samples).text.split() == digits.text.split()[kept]
    assert recognize(digits.samples, min_confidence=0.4).text.split() == digits.text.split()[1:]


def test_a_long_recording_keeps_every_word_and_its_time(digits):
    period_s = 7.3
    once = np.pad(digits.samples, (0, round(period_s * 16_000) - len(digits.samples)))
    samples = resample(np.concatenate([gain * once for gain in (1, 0.1, 1) * 5]), 16_000, 44_100)
    row, first = recognize(samples, 44_100), recognize(once).words
    assert row.text == " ".join([digits.text] * 15)
    assert row.words[-len(first)].start_s == pytest.approx(14 * period_s + first[0].start_s, abs=0.04)
    stretch = recognize(samples, 44_100, start_s=3 * period_s, duration_s=period_s)
    assert stretch.text == digits.text
    assert stretch.words[0].start_s == pytest.approx(3 * period_s + first[0].start_s, abs=0.04)


def test_the_channel_with_the_words_is_chosen_and_nothing_is_mixed_down(digits):
    noise = np.random.default_rng(0).normal(size=len(digits.samples))
    channels = np.stack([0 * noise, noise, digits.samples, -digits.samples])
    row = recognize(channels)
    assert (row.text, row.channel) == (digits.text, 2)
    assert recognize(channels, channel=0).status == "no_speech"


def test_the_track_with_speech_is_chosen_unless_one_is_named(digits):
    file = io.BytesIO()
    with av.open(file, "w", format="matroska") as container:
        streams = [container.add_stream("pcm_f32le", 16_000, layout="mono") for _ in range(2)]
        for stream, samples in zip(
            streams, (sounds.hum(np.random.default_rng(0), 64_000), digits.samples), strict=True
        ):
            frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
            frame.sample_rate, frame.pts = 16_000, 0
            container.mux(stream.encode(frame) + stream.encode(None))
    found, named = (roomprint.recognize(file.getvalue(), track=track) for track in (None, 0))
    assert (found.text, found.track, "other_tracks" in found.flags) == (digits.text, 1, True)
    assert (named.text, named.track) == ("", 0)
    assert roomprint.recognize(digits.path).track is None


@pytest.mark.parametrize("mask", MASKS)
def test_silence_noise_and_music_give_no_words(mask):
    rng = np.random.default_rng(0)
    noise = rng.normal(size=48_000)
    for steady in np.zeros(48_000), np.ones(10), noise:
        row = recognize(steady, mask=mask)
        assert (row.status, row.text, row.words) == ("no_speech", "", [])
    for other in (
        np.pad(noise, 8000),
        sounds.hum(rng, 64_000),
        sounds.notes(rng, 64_000),
        sounds.bursts(rng, 64_000),
    ):
        assert recognize(other, mask=mask).text == ""


@pytest.mark.parametrize(("mask", "most_errors"), [("modulation", 0.12), ("auto", 0.03)])
def test_real_speakers_and_real_sentences(corpus, mask, most_errors):
    def heard(table):
        items = [item for item in read_inputs(corpus / table) if item.text("split") == "valid"]
        return [item.text("text") for item in items], [
            roomprint.recognize(i.path, mask=mask).text for i in items
        ]

    assert word_error_rate(*heard("digits.csv")) <= most_errors
    spoken, invented = (len(" ".join(texts).split()) for texts in heard("sentences.csv"))
    assert invented <= 0.02 * spoken


@pytest.mark.parametrize("has_network", [True, False])
def test_the_room_chooses_the_rule(has_network):
    studio, hall = Analysis(t60_mid_s=0.15, c50_mid_db=35), Analysis(t60_mid_s=1.8, c50_mid_db=-1)
    rules = [rule_for(room, has_network=has_network) for room in (studio, hall, None, Analysis())]
    assert (rules[0].mask, rules[1].mask) == ("none", "learned")
    assert rules[2] == rules[3]
    assert {rule.neural_weight > 0 for rule in rules} == {has_network}


def test_a_room_without_a_t60_is_dry_or_unknown():
    def rule(**figures):
        return rule_for(Analysis(**figures), has_network=True)

    studio, hall = rule(t60_mid_s=0.15, c50_mid_db=35), rule(t60_mid_s=1.8, c50_mid_db=-1)
    assert rule(c50_mid_db=45, flags=["dry"]) == rule(c50_mid_db=16, flags=["dry"]) == studio
    assert rule(c50_mid_db=10, flags=["suppressed"]) == hall != studio


def test_models_survive_pickling_and_damage_is_reported(digits, tmp_path):
    models = pickle.loads(
        pickle.dumps([roomprint.load_model(shipped(kind)) for kind in ("recognizer", "mask")])
    )
    assert recognize(digits.samples, model=models).text == digits.text
    damaged = shutil.copytree(shipped("recognizer"), tmp_path / "damaged")
    (damaged / "hmms.npz").write_bytes((damaged / "hmms.npz").read_bytes()[:999])
    with pytest.raises(roomprint.RoomprintError, match="have changed"):
        recognize(digits.samples, model=damaged)
    with pytest.raises(roomprint.UsageError, match="mask must be"):
        recognize(digits.samples, mask="best")


def test_the_commands(cli, digits, tmp_path):
    write_audio(tmp_path / "a.wav", digits.samples, rate_hz=16_000, overwrite=False)
    (tmp_path / "b.wav").write_text("no audio")
    result = cli("recognize", tmp_path, "--format", "jsonl", "--jobs", 1, "--mask", "modulation")
    good, bad = map(json.loads, result.stdout.splitlines())
    assert (result.exit_code, good["text"], bad["status"], bad["text"]) == (1, digits.text, "error", None)
    assert list(good) == list(bad)
    assert list(good["words"][0]) == ["word", "start_s", "end_s", "confidence"]
    assert digits.text in cli("recognize", tmp_path / "a.wav").stdout
    assert "(no words)" in cli("recognize", tmp_path / "a.wav", "--min-confidence", 1).stdout
    wording = "[default: {network}; amid sure words or without the neural stream, {masked} to {dry}]"
    defaults = wording.format_map(MIN_CONFIDENCE)
    assert defaults in " ".join(cli("recognize", "--help").stdout.split())

    (tmp_path / "truth.csv").write_text(f"path,text\na.wav,{digits.text} one\n")
    [score] = roomprint.evaluate(tmp_path / "truth.csv").scores
    assert score.error == pytest.approx(1 / (len(digits.text.split()) + 1), abs=1e-3)
    assert roomprint.evaluate(tmp_path / "truth.csv", min_confidence=1).scores[0].error == 1
