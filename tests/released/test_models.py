"""Model folders and unfinished runs of release 0.1.0."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch

import roomprint
from roomprint.enhancement.spectra import to_samples, to_spectrum
from roomprint.models.folder import read_folder, shipped
from roomprint.recognition.cepstra import mel_power
from roomprint.recognition.ratemap import rate_map
from roomprint.training.enhancer.network import EnhancerNetworks
from roomprint.training.mask.run import load_mask
from roomprint.training.recognizer.acoustic import load_acoustic
from roomprint.training.room.network import RoomNetwork

NETWORKS = {
    "room": lambda folder: RoomNetwork.load(folder.path).speech_encoder,
    "enhancer": lambda folder: EnhancerNetworks.load(folder).refiner,
    "mask": load_mask,
    "recognizer": load_acoustic,
}


@pytest.fixture
def samples(answers):
    return soundfile.read("brief.flac", dtype="float32")[0]


def test_a_room_model_answers_as_it_did(answers):
    row = roomprint.analyze("brief.flac", model="models/room", embedding=True)
    assert (row.status, row.model) == ("ok", answers["room"]["model"])
    for key, value in answers["room"].items():
        if key.endswith(("_s", "_db", "sti", "embedding")):
            np.testing.assert_allclose(*np.array([getattr(row, key), value], float), 2e-3, 2e-3, err_msg=key)
    other = roomprint.analyze("brief.flac", duration_s=1.024, model="models/room", embedding=True)
    comparison = roomprint.compare(row, other, model="models/room")
    assert comparison.probability == pytest.approx(answers["room_comparison"]["probability"], abs=1e-3)


def test_an_enhancer_answers_as_it_did(answers, samples):
    [speech], _ = roomprint.load_model("models/enhancer").dereverberated(
        [to_spectrum(samples / samples.std())], 0.9
    )
    enhanced = to_samples(speech, len(samples)) * samples.std()
    assert np.std(enhanced[::101] - answers["enhancer"]) < 0.01 * np.std(answers["enhancer"])


def test_an_enhancer_that_knows_no_background_keeps_room_tone_and_refuses_to_denoise(answers, spoken_in):
    speech = np.pad(spoken_in(1.0)[0][:64_000], (0, 48_000))
    heard = speech + np.random.default_rng(0).normal(0, 0.05 * speech.std(), len(speech))
    sound = roomprint.enhance(heard, sample_rate=16_000, model="models/enhancer")
    assert np.std((sound.samples - heard)[:64_000]) > 0.1 * np.std(heard)
    assert np.std(sound.samples[-40_000:]) == pytest.approx(np.std(heard[-40_000:]), rel=0.05)
    with pytest.raises(roomprint.UsageError, match="has not learnt to remove noise"):
        roomprint.enhance(heard, sample_rate=16_000, model="models/enhancer", denoise=True)


def test_a_mask_answers_as_it_did(answers, samples):
    mask = roomprint.load_model("models/mask").mask(rate_map(samples))
    np.testing.assert_allclose(mask[::31, ::5], answers["mask"], atol=1e-3)


def test_a_recogniser_answers_as_it_did(answers, samples):
    model = roomprint.load_model("models/recognizer")
    row = roomprint.recognize("digits.opus", model=model, mask="modulation", min_confidence=0)
    assert len(row.words) > 5
    for new, old in zip(row.to_dict()["words"], answers["recognizer"]["words"], strict=True):
        assert old.items() < new.items()
    np.testing.assert_allclose(
        model.neural_scores(mel_power(samples))[::31, ::31], answers["neural_stream"], atol=1e-3
    )


@pytest.mark.parametrize("kind", NETWORKS)
def test_a_folder_without_layers_loads_into_torch(answers, kind):
    folder = read_folder(Path("models", kind))
    assert (folder.format_version, folder.layers) == (1, {})
    assert has_the_pattern(NETWORKS[kind](folder))


@pytest.mark.parametrize("kind", ["enhancer", "mask", "recognizer"])
def test_a_shipped_model_describes_its_layers_and_its_origin(kind):
    folder = read_folder(shipped(kind))
    assert (folder.format_version, folder.recipe[0]["roomprint"]) == (2, "0.1.0")
    assert folder.layers
    assert not has_the_pattern(NETWORKS[kind](folder))


@pytest.mark.parametrize("name", ["room", "tuned-room", "enhancer", "mask", "recognizer"])
def test_an_unfinished_run_resumes_from_its_weights(cli, answers, monkeypatch, name):
    monkeypatch.setattr("roomprint.training.recognizer.run.MOST_COPIES", 4)
    command = "train", *answers["runs"][name].split(), "--batch-size", 2, "-o", f"runs/{name}", "--resume"
    assert "other settings: seed" in cli(*command, "--seed", 1).stderr
    assert cli(*command).exit_code == 0
    folder = read_folder(f"runs/{name}")
    assert has_the_pattern(NETWORKS[folder.kind](folder))
    assert not Path(f"runs/{name}.partial").exists()


def has_the_pattern(module):
    """Whether most weights repeat as `make.py` left them. A learning rate of 1e-6 keeps that."""
    weights = [tensor.flatten() for tensor in module.parameters() if tensor.numel() > 1000]
    return np.mean([torch.allclose(one[251:], one[:-251], atol=1e-4) for one in weights]) > 0.5
