import csv
from itertools import product

import numpy as np
import pytest
import soundfile
import torch
import transformers
from scipy.signal import fftconvolve

import roomprint
from roomprint.enhancement.model import load_network
from roomprint.enhancement.passes import GUIDE_VIEWS
from roomprint.enhancement.spectra import BANDS, band_power, to_spectrum
from roomprint.models.folder import read_folder, shipped, write_folder
from roomprint.simulation.mixer import Mixer
from roomprint.simulation.rooms import made_room
from roomprint.training.enhancer import run
from roomprint.training.enhancer.examples import Batches, example
from roomprint.training.enhancer.losses import enhancer_loss
from roomprint.training.enhancer.network import EnhancerNetworks, MaskModule, Widths
from roomprint.training.enhancer.stems import CONDITIONS, direct_powers
from roomprint.training.enhancer.whisper import WhisperDistance


@pytest.fixture(scope="module")
def train(cli, dry_speech, tmp_path_factory):
    """The command, on the first of the two voices."""
    root = tmp_path_factory.mktemp("material")
    soundfile.write(root / "speech.wav", dry_speech[:128_000], 16_000, "FLOAT")
    soundfile.write(root / "room.wav", made_room(np.random.default_rng(0), 0.8), 16_000, "FLOAT")
    sources = "--responses", root / "room.wav", "--speech", root / "speech.wav"
    return lambda *options: cli("train", "enhancer", *sources, "--jobs", 1, *options)


def test_the_exported_network_agrees_with_torch_at_any_length(tmp_path):
    module = MaskModule(GUIDE_VIEWS, Widths(8, 16)).requires_grad_(False).half().float()
    (tmp_path / "net.onnx").write_bytes(module.onnx())
    for frames in (2, 131):
        features = np.random.default_rng(0).normal(size=(2, 96, frames)).astype(np.float32)
        exported = load_network(tmp_path / "net.onnx", "test")(features)
        np.testing.assert_allclose(exported, module(torch.tensor(features[None]))[0], atol=1e-4)


def test_the_loss_is_least_at_the_gains_that_give_the_targets():
    heard = np.random.default_rng(0).exponential(size=(96, 300))
    examples = [example(heard[None], 0.5**2 * heard, 0.7**2 * heard).ravel()]
    batch = Batches(examples, views=GUIDE_VIEWS, size=2, seed=[0])(0)
    module = MaskModule(GUIDE_VIEWS, Widths(8, 16)).requires_grad_(False)
    module.head.weight.zero_()

    def loss(gains):
        module.head.bias.copy_(torch.tensor(gains).logit().repeat_interleave(4))
        return enhancer_loss(module, {name: torch.tensor(array) for name, array in batch.items()}).item()

    assert min(product((0.4, 0.5, 0.6, 0.7, 0.8), repeat=2), key=loss) == (0.5, 0.7)


def test_the_target_rises_and_falls_as_the_dry_speech_does_at_the_level_of_the_early_sound(dry_speech):
    rng = np.random.default_rng(0)
    scene = Mixer(conditions=CONDITIONS).scene(rng, dry_speech[:64_000], made_room(rng, 1.0))
    np.testing.assert_array_equal(scene.heard, scene.reverberant + scene.noise)
    target, (dry, early) = (
        direct_powers(scene),
        (band_power(to_spectrum(x)) for x in (scene.dry, scene.early)),
    )
    np.testing.assert_allclose(
        target / target.sum(1, keepdims=True), dry / dry.sum(1, keepdims=True), atol=1e-5
    )
    assert target.sum() == pytest.approx(early.sum(), rel=0.2)


def test_a_wider_enhancer_starts_as_the_narrow_one(tmp_path):
    narrow = EnhancerNetworks.of({"guide": Widths(8, 16), "refiner": Widths(8, 16)})
    narrow.guide.half().float()  # as its file holds it
    folder = write_folder(tmp_path, "enhancer", {}, narrow.files(), layers=narrow.layers())
    wide = EnhancerNetworks.load(folder, {"guide": Widths(12, 24), "refiner": Widths(8, 20)})
    features = torch.randn(1, 2, 96, 30)
    torch.testing.assert_close(wide.guide(features), narrow.guide(features))


def test_training_makes_an_enhancer_better_for_another_voice_and_room(
    train, dry_speech, tmp_path, monkeypatch
):
    """The start is the shipped model with a refiner that colours the sound."""
    networks = EnhancerNetworks.load(read_folder(shipped("enhancer")))
    with torch.no_grad():
        networks.refiner.head.bias += torch.tensor([0.8, 0.8, -0.8, -0.8, 0, 0, 0, 0])
    write_folder(tmp_path / "start", "enhancer", run.SETTINGS, networks.files(), layers=networks.layers())
    monkeypatch.setattr(run, "ROOMS", 8)
    monkeypatch.setattr(run, "STAGES", [stage._replace(scenes=3, steps=10) for stage in run.STAGES])
    options = "--init", tmp_path / "start", "--learning-rate", 1e-3, "--batch-size", 1
    assert train(*options, "-o", tmp_path / "trained").exit_code == 0

    rng = np.random.default_rng(1)
    scene = Mixer(conditions=CONDITIONS).scene(rng, dry_speech[-80_000:], made_room(rng, 1.2))

    def error(samples):
        found, target = band_power(to_spectrum(samples)), direct_powers(scene)
        return np.std((found / found.mean()) ** 0.15 - (target / target.mean()) ** 0.15)

    before, after = (
        error(roomprint.enhance(scene.heard, sample_rate=16_000, model=tmp_path / name, denoise=True).samples)
        for name in ("start", "trained")
    )
    assert after < 0.9 * min(before, error(scene.heard))


def test_an_enhancer_of_a_second_size_is_validated_and_loads_back_into_torch(train, tmp_path):
    options = "--scale", 0.0002, "--width", 0.25, "--batch-size", 1, "--device", "cpu"
    assert train(*options, "--init", "shipped", "-o", tmp_path / "small").exit_code == 2
    assert train(*options, "-o", tmp_path / "small").exit_code == 0
    folder = read_folder(tmp_path / "small")
    assert folder.layers == {"guide": {"narrow": 8, "wide": 28}, "refiner": {"narrow": 12, "wide": 40}}
    assert EnhancerNetworks.load(folder).files() == {
        name: (folder.path / name).read_bytes() for name in folder.files
    }
    with (folder.path / "training.csv").open() as file:
        validated = [row["task"] for row in csv.DictReader(file) if row["name"] == "valid_loss"]
    assert validated == ["Training the guide", "Training the first pass", "Training both passes"]


@pytest.fixture(scope="module")
def whisper(tmp_path_factory):
    """The folder of a very small Whisper model, untrained."""
    torch.manual_seed(0)
    heads = {"encoder_attention_heads": 2, "decoder_attention_heads": 2}
    sizes = {"d_model": 16, "encoder_layers": 2, "decoder_layers": 1, "encoder_ffn_dim": 32, "init_std": 0.2}
    folder = tmp_path_factory.mktemp("whisper")
    transformers.WhisperModel(transformers.WhisperConfig(**heads, **sizes)).save_pretrained(folder)
    return folder


def test_whisper_is_shown_the_mel_spectrum_of_its_own_front_end(whisper, dry_speech):
    speech = 0.05 * dry_speech[:64_000] / dry_speech[:64_000].std()
    [theirs] = transformers.WhisperFeatureExtractor()(speech, sampling_rate=16_000).input_features
    powers = torch.tensor(band_power(to_spectrum(speech)))
    ours = WhisperDistance.load(str(whisper)).log_mel(powers[None] / powers.mean())[0, :, :400].numpy()
    audible = theirs[:, :400] > -0.2
    assert np.median(np.abs(ours - theirs[:, :400])[audible]) < 0.12  # of 40 dB


def test_whispers_distance_grows_with_the_room(whisper, dry_speech):
    distance, rng = WhisperDistance.load(str(whisper)), np.random.default_rng(0)
    dry = dry_speech[:64_000]
    sounds = dry, *(fftconvolve(dry, made_room(rng, t60_s))[: len(dry)] for t60_s in (0.2, 3))
    truth, *heard = (torch.tensor(p / p.mean())[None] for p in (band_power(to_spectrum(x)) for x in sounds))
    assert 0 == distance(truth, truth) < distance(heard[0], truth) < distance(heard[1], truth)


def test_whisper_changes_what_the_refiner_learns_and_not_the_guide(train, whisper, tmp_path):
    options = "--scale", 0.0002, "--width", 0.25, "--batch-size", 2, "--repeats", 3
    assert "cannot be loaded" in train(*options, "--whisper", tmp_path, "-o", tmp_path / "none").stderr
    for name, judge in ("plain", ()), ("judged", ("--whisper", whisper)):
        assert train(*options, *judge, "-o", tmp_path / name).exit_code == 0
    alike = [
        (tmp_path / "plain" / file).read_bytes() == (tmp_path / "judged" / file).read_bytes()
        for file in ("guide.onnx", "refiner.onnx")
    ]
    assert alike == [True, False]


@pytest.mark.parametrize("frames", [9, 64])
def test_learning_by_matrix_products_gives_the_gradients_of_the_convolutions(frames, monkeypatch):
    monkeypatch.setattr("roomprint.training.enhancer.layers.has_bfloat16", lambda device: False)
    torch.manual_seed(0)
    module, features = MaskModule(1, Widths(8, 12)).double(), torch.randn(2, 2, BANDS, frames).double()
    by_products, by_convolutions = (
        torch.autograd.grad(module.train(training)(features).square().sum(), list(module.parameters()))
        for training in (True, False)
    )
    torch.testing.assert_close(by_products, by_convolutions)
