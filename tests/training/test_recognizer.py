import numpy as np
import pytest
from scipy import signal

import roomprint
from roomprint.audio import write_audio
from roomprint.recognition.ratemap import rate_map
from roomprint.simulation.rooms import made_room
from roomprint.training.recognizer.gaussians import draw, fit_mixtures
from roomprint.training.reverberation import convolved

# A language of three words: each is a buzz whose two formants glide through these frequencies.
FORMANTS_HZ = {
    "über": ([300, 700, 700], [2300, 1200, 1100]),
    "да": ([700, 300, 500], [1100, 2400, 900]),
    "stop": ([450, 450, 300], [800, 1900, 2500]),
}


def say(rng, words):
    """The samples, and when each word starts."""
    parts, starts_s = [np.zeros(4000)], []
    for word in words:
        count = rng.integers(4500, 6500)
        harmonics_hz = rng.uniform(100, 170) * np.arange(1, 25)[:, None]
        tracks_hz = [np.interp(np.linspace(0, 2, count), range(3), track) for track in FORMANTS_HZ[word]]
        gains = sum(1 / (1 + ((harmonics_hz - track_hz) / 130) ** 2) for track_hz in tracks_hz)
        buzz = np.sum(gains * np.sin(2 * np.pi * harmonics_hz * np.arange(count) / 16_000), axis=0)
        starts_s.append(sum(map(len, parts)) / 16_000)
        parts += [0.1 * buzz * signal.windows.tukey(count, 0.2), np.zeros(rng.integers(2500))]
    samples = np.concatenate([*parts, np.zeros(4000)])
    return (samples + rng.normal(0, 3e-4, len(samples))).astype(np.float32), starts_s


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    folder, rng, lines = tmp_path_factory.mktemp("words"), np.random.default_rng(0), ["path,text"]
    for number in range(15):
        words = rng.choice(list(FORMANTS_HZ), rng.integers(1, 4))
        write_audio(folder / f"{number}.wav", say(rng, words)[0], rate_hz=16_000, overwrite=False)
        lines.append(f"{number}.wav,{' '.join(words).capitalize()}!")
    (folder / "words.csv").write_text("\n".join(lines), "utf-8")
    return folder / "words.csv"


@pytest.fixture(scope="module")
def own_model(cli, manifest):
    output = manifest.with_name("model")
    assert cli("train", "recognizer", manifest, "-o", output, "--steps", 50, "--jobs", 1).exit_code == 0
    return output


@pytest.mark.parametrize("mask", ["none", "modulation", "learned", "auto"])
def test_a_new_vocabulary_is_learnt_from_transcripts_alone(own_model, digits, mask):
    words = ["stop", "да", "да", "über", "stop"]
    samples, starts_s = say(np.random.default_rng(1), words)
    row = roomprint.recognize(samples, sample_rate=16_000, model=own_model, mask=mask)
    assert row.text.split() == words
    assert [word.start_s for word in row.words] == pytest.approx(starts_s, abs=0.07)
    assert roomprint.recognize(digits.path, model=own_model, mask=mask).text == ""


def test_the_new_vocabulary_is_heard_in_a_room(own_model):
    assert not roomprint.load_model(own_model).network_rejects
    rng, words = np.random.default_rng(2), ["über", "stop", "да", "über"]
    samples = convolved(say(rng, words)[0], made_room(rng, 1.0))
    assert roomprint.recognize(samples, sample_rate=16_000, model=own_model).text.split() == words


def test_training_from_scratch_without_a_network_and_with_a_chosen_vocabulary(cli, manifest, tmp_path):
    options = "--steps", 0, "--from-scratch", "--words", "Stop,да"
    assert cli("train", "recognizer", manifest, "-o", tmp_path / "model", *options).exit_code == 0
    model = roomprint.load_model(tmp_path / "model")
    assert (model.vocabulary.words, model.has_network) == (("stop", "да"), False)
    samples, _ = say(np.random.default_rng(1), ["да", "stop", "stop"])
    assert roomprint.recognize(samples, sample_rate=16_000, model=model).text == "да stop stop"
    assert cli("train", "recognizer", manifest, "-o", tmp_path / "model", *options).exit_code == 2


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ("path\n0.wav", (), "text column"),
        ("path,text\n0.wav,", (), "no word of the vocabulary"),
        ("path,text\n0.wav,go", ("--words", "go,halt"), "'halt' occurs in no transcript"),
        ("path,text\n0.wav," + "go " * 200, (), "long enough"),
        ("path,text,duration_s\n0.wav,go,0.2", (), "no speech can be heard"),
        ("path,text\nmissing.wav,go", (), "missing.wav"),
    ],
)
def test_bad_manifests_name_their_fault(cli, manifest, tmp_path, rows, options, cause):
    manifest.with_name("bad.csv").write_text(rows)
    result = cli(
        "train", "recognizer", manifest.with_name("bad.csv"), "-o", tmp_path / "model", "--steps", 0, *options
    )
    assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])
    assert cause in result.stderr


def test_mixtures_recover_what_they_were_drawn_from():
    rng = np.random.default_rng(0)
    frames = np.concatenate(
        [rng.normal(-3, 1, (1000, 2)), rng.normal(3, 1, (3000, 2)), rng.normal(9, 2, (50, 2))]
    )
    mixtures = fit_mixtures(rng, frames, np.repeat([0, 1], [4000, 50]), components=2)
    order = mixtures.means[:, 0, 0].argsort()
    assert np.exp(mixtures.log_weights[order, 0]) == pytest.approx([0.25, 0.75], abs=0.01)
    assert mixtures.means[order, 0, 0] == pytest.approx([-3, 3], abs=0.1)
    assert mixtures.deviations[:, 0] == pytest.approx(1, abs=0.15)
    assert np.exp(mixtures.log_weights[:, 1]).tolist() == [1, 0]
    assert draw(rng, mixtures, np.zeros(5000, int)).mean() == pytest.approx(1.5, abs=0.15)


def test_a_trained_mask_tells_words_from_their_tails(cli, manifest, tmp_path):
    result = cli("train", "mask", "--speech", manifest, "-o", tmp_path / "mask", "--steps", 60, "--jobs", 1)
    assert result.exit_code == 0
    rng = np.random.default_rng(1)
    samples, _ = say(rng, ["stop"])
    mask = roomprint.load_model(tmp_path / "mask").mask(rate_map(convolved(samples, made_room(rng, 1.2))))
    assert mask[27:40].mean() > mask[-20:].mean() + 0.15
    assert (
        cli("train", "recognizer", manifest, "-o", tmp_path / "x", "--init", tmp_path / "mask").exit_code == 2
    )
