import csv
from itertools import product

import numpy as np
import pytest
import torch
from scipy import signal

import roomprint
from roomprint.audio import write_audio
from roomprint.corpora.inputs import read_inputs
from roomprint.models.folder import read_folder, shipped
from roomprint.recognition.grammar import Vocabulary
from roomprint.recognition.hmms import Hmms
from roomprint.recognition.ratemap import rate_map
from roomprint.simulation.conditions import ROOM_ALONE
from roomprint.simulation.mixer import Mixer
from roomprint.simulation.rooms import made_room
from roomprint.training.mask.run import load_mask
from roomprint.training.recognizer.acoustic import load_acoustic
from roomprint.training.recognizer.corpus import read_clips, split_transcripts
from roomprint.training.recognizer.gaussians import draw, fit_mixtures
from roomprint.training.recognizer.sequence import WordLoop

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


def in_a_room(rng, dry, t60_s):
    return Mixer(conditions=ROOM_ALONE).scene(rng, dry, made_room(rng, t60_s)).heard


def logged(model):
    with (model / "training.csv").open() as file:
        return {row["name"]: float(row["value"]) for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    folder, rng, lines = tmp_path_factory.mktemp("words"), np.random.default_rng(0), ["path,speaker,text"]
    for number in range(15):
        words = rng.choice(list(FORMANTS_HZ), rng.integers(1, 4))
        write_audio(folder / f"{number}.wav", say(rng, words)[0], rate_hz=16_000, overwrite=False)
        lines.append(f"{number}.wav,me,{' '.join(words).capitalize()}!")
    (folder / "words.csv").write_text("\n".join(lines), "utf-8")
    return folder / "words.csv"


@pytest.fixture(scope="module")
def own_model(cli, manifest):
    output = manifest.with_name("model")
    options = "--steps", 50, "--batch-size", 12, "--device", "cpu", "--jobs", 1
    result = cli("train", "recognizer", manifest, "-o", output, *options)
    assert (result.exit_code, result.stdout) == (0, "Held out: responses 0, talkers 0.\n")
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
    rng, words = np.random.default_rng(2), ["über", "stop", "да", "über"]
    samples = in_a_room(rng, say(rng, words)[0], 1.0)
    row = roomprint.recognize(
        samples, sample_rate=16_000, model=own_model, min_confidence=0
    )  # a buzz is no voice
    assert row.text.split() == words


def test_the_folder_says_how_the_model_was_made(own_model):
    folder = read_folder(own_model)
    assert folder.layers["acoustic"]["width"] == 192
    assert folder.recipe[-1]["init"] == roomprint.load_model(shipped("recognizer")).id
    assert (folder.recipe[-1]["steps"], folder.recipe[-1]["batch_size"]) == (50, 12)
    assert logged(own_model)["valid_state_error"] < 0.6


def test_held_out_recordings_are_scored(cli, manifest, tmp_path, monkeypatch):
    """The held-out row has one of its four words wrong."""
    monkeypatch.setattr("roomprint.training.recognizer.run.MOST_COPIES", 4)
    samples, _ = say(np.random.default_rng(1), ["stop", "да", "über", "stop"])
    write_audio(tmp_path / "a.wav", samples, rate_hz=16_000)
    (tmp_path / "a.csv").write_text("path,speaker,split,text\na.wav,you,valid,stop да да stop", "utf-8")
    options = "--steps", 1, "--batch-size", 1, "--jobs", 1, "-o", tmp_path / "model"
    result = cli("train", "recognizer", manifest, tmp_path / "a.csv", *options)
    assert result.stdout == "Held out: responses 0, talkers 1.\n"
    assert logged(tmp_path / "model")["valid_word_error"] == 0.25


def test_a_recogniser_of_a_second_size_loads_back_into_torch(cli, manifest, tmp_path, monkeypatch):
    monkeypatch.setattr("roomprint.training.recognizer.run.MOST_COPIES", 2)
    run = "train", "recognizer", manifest, "--steps", 1, "--batch-size", 1, "--jobs", 1, "--width", 0.25, "-o"
    assert "--from-scratch" in cli(*run, tmp_path / "small").stderr
    assert cli(*run, tmp_path / "small", "--from-scratch").exit_code == 0
    module = load_acoustic(read_folder(tmp_path / "small"))
    assert module.gather.out_features == 48
    assert module.onnx() == (tmp_path / "small" / "acoustic.onnx").read_bytes()


@pytest.mark.parametrize(
    ("speakers", "sayings", "stated", "held_out"),
    [(1, 200, 0, 0), (6, 30, 0, 0), (10, 6, 0, 0), (10, 7, 0, 14), (10, 2, 2, 2), (1, 5, 2, 2)],
)
def test_speech_is_held_out_where_it_can_be_spared(tmp_path, speakers, sayings, stated, held_out):
    rows = [f"{row}.wav,go,{row // sayings},{'valid' * (row < stated)}" for row in range(speakers * sayings)]
    (tmp_path / "go.csv").write_text("\n".join(["path,text,speaker,split", *rows]))
    train, valid = split_transcripts([tmp_path / "go.csv"], ())
    assert (len(train), len(valid)) == (len(rows) - held_out, held_out)
    assert speakers == 1 or not {i.text("speaker") for i in train} & {i.text("speaker") for i in valid}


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
        ("path,text,units\n0.wav,go,a b", (), "units must be whole numbers"),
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


def test_the_word_loops_posteriors_are_those_of_all_its_paths():
    rng, vocabulary = np.random.default_rng(0), Vocabulary(("a", "b"), (2, 1))
    loop = WordLoop.of(Hmms(vocabulary, rng.uniform(0.3, 0.9, 5), None, None))
    steps, likelihoods = loop.transitions.toarray(), rng.random((4, 5, 1))
    assert (steps[0] > 0).tolist() == [True, True, False, False, False]
    assert (steps[1] > 0).tolist() == [True, True, True, True, True]
    expected = np.zeros((4, 5))
    for path in product(range(5), repeat=4):
        expected[range(4), path] += steps[path[:-1], path[1:]].prod() * likelihoods[range(4), path].prod()
    posteriors, [log_total] = loop.occupancies(likelihoods)
    assert log_total == pytest.approx(np.log(expected[0].sum()))
    assert posteriors[..., 0] == pytest.approx(expected / expected[0].sum())


def test_the_sequence_loss_has_its_own_gradient_and_vanishes_for_sure_right_words():
    loop = WordLoop.of(Hmms(Vocabulary(("a", "b"), (2, 2)), np.full(6, 0.6), None, None))
    columns = torch.tensor([[4, 0, 1, 4]]).repeat_interleave(7, dim=1)
    scores = torch.randn(1, 28, 6, dtype=torch.double, generator=torch.Generator().manual_seed(0))
    assert torch.autograd.gradcheck(lambda values: loop.loss(values, columns), scores.requires_grad_())
    assert loop.loss(scores, columns) > 0.1
    assert loop.loss(100.0 * torch.eye(6)[columns], columns) < 1e-3


def test_units_follow_their_frames_through_the_cut(tmp_path):
    samples, [start_s] = say(np.random.default_rng(0), ["stop"])
    write_audio(tmp_path / "a.wav", np.pad(samples, (16_000, 0)), rate_hz=16_000)
    units = " ".join(map(str, range(len(samples) // 320 + 50)))
    (tmp_path / "a.csv").write_text(f"path,text,units\na.wav,,{units}\n")
    [clip] = read_clips(list(read_inputs(tmp_path / "a.csv")), tmp_path / "clips")
    onset = np.argmax(np.abs(clip.samples) > 0.05) // 160
    assert len(clip.units) == len(clip.samples) // 160
    assert clip.units[onset] == pytest.approx(50 * (1 + start_s), abs=1.5)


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
    options = "--steps", 100, "--batch-size", 4, "--width", 0.5, "--jobs", 1
    assert cli("train", "mask", "--speech", manifest, "-o", tmp_path / "mask", *options).exit_code == 0
    assert logged(tmp_path / "mask")["valid_cell_error"] < 0.3
    module = load_mask(read_folder(tmp_path / "mask"))
    assert module.gather.out_features == 44
    assert module.onnx() == (tmp_path / "mask" / "mask.onnx").read_bytes()
    rng = np.random.default_rng(1)
    samples, _ = say(rng, ["stop"])
    mask = roomprint.load_model(tmp_path / "mask").mask(rate_map(in_a_room(rng, samples, 1.2)))
    assert mask[27:40].mean() > mask[-20:].mean() + 0.15
    assert (
        cli("train", "recognizer", manifest, "-o", tmp_path / "x", "--init", tmp_path / "mask").exit_code == 2
    )
