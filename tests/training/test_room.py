import pickle

import numpy as np
import pytest
import soundfile
import torch

import roomprint
from roomprint.estimation.architecture import ARCHITECTURES
from roomprint.estimation.intervals import Calibration
from roomprint.models.folder import shipped, write_folder
from roomprint.simulation.rooms import made_room
from roomprint.training.room.autoencoder import quantised
from roomprint.training.room.calibration import calibrate
from roomprint.training.room.material import Sources, load_material, split_groups
from roomprint.training.room.network import RoomNetwork
from roomprint.training.room.stages import Embedded


@pytest.fixture(scope="module")
def material(tmp_path_factory, dry_speech):
    root, rng = tmp_path_factory.mktemp("material"), np.random.default_rng(0)
    for name in "abcd":
        (root / "rooms" / name).mkdir(parents=True)
        for seat in "12":
            soundfile.write(root / "rooms" / name / f"{seat}.wav", made_room(rng, 0.4), 16_000, "FLOAT")
    (root / "speech").mkdir()
    for name, half in zip("ab", np.array_split(dry_speech, 2), strict=True):
        soundfile.write(root / "speech" / f"{name}.flac", half, 16_000)
    return root


def train(cli, material, *arguments):
    sources = "--responses", material / "rooms", "--speech", material / "speech"
    return cli("train", "room", *sources, "--steps", 2, "--rooms", 12, "--jobs", 1, *arguments)


def test_no_room_or_talker_is_in_both_splits(material):
    sources = Sources([material / "rooms"], [material / "speech"])
    train_split, valid_split = load_material(sources, "train"), load_material(sources, "valid")
    assert (len(train_split.responses), len(valid_split.responses)) == (6, 2)
    assert len({response.tobytes() for response in train_split.responses + valid_split.responses}) == 8
    [first], [second] = train_split.mixer.talkers, valid_split.mixer.talkers
    assert not np.array_equal(first[:1000], second[:1000])


def test_a_manifests_splits_hold(material):
    rows = ["a/1.wav,a,train", "b/1.wav,b,valid", "b/2.wav,b,valid", "c/1.wav,c,test"]
    manifest = material / "rooms" / "rooms.csv"
    sources = Sources([manifest], [material / "speech"])
    manifest.write_text("\n".join(["path,room,split", *rows]))
    assert [len(load_material(sources, split).responses) for split in ("train", "valid")] == [1, 2]
    manifest.write_text("\n".join(["path,room,split", *rows, "a/2.wav,a,valid"]))
    with pytest.raises(roomprint.RoomprintError, match="'a' is in more than one split"):
        load_material(sources, "train")


def test_files_of_one_name_in_a_manifest_are_not_one_room(material):
    manifest = material / "rooms" / "seats.csv"
    manifest.write_text("path,split\na/1.wav,train\nb/1.wav,valid\nc/1.wav,train")
    assert [len(items) for items in split_groups([manifest], "room", "train")] == [1, 1]


def test_training_is_seeded_and_writes_a_model_that_analyze_loads(cli, material, tmp_path):
    for name in "ab":
        assert train(cli, material, "-o", tmp_path / name, "--bits", 4, "--dimensions", 8).exit_code == 0
    model = pickle.loads(pickle.dumps(roomprint.load_model(tmp_path / "a")))
    assert model.id == roomprint.load_model(tmp_path / "b").id
    assert (
        model.id
        in cli("analyze", material / "speech", "--model", tmp_path / "a", "--format", "csv", "-j", 1).stdout
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b"]
    assert train(cli, material, "-o", tmp_path / "a").exit_code == 2


def test_fine_tuning_keeps_the_latent_space_and_most_of_the_skill(cli, material, tmp_path, spoken_in):
    assert (
        train(cli, material, "-o", tmp_path / "m", "--init", "shipped", "--learning-rate", 1e-4).exit_code
        == 0
    )
    for name, same in ("decoder", True), ("speech_encoder", False):
        before, after = (
            RoomNetwork.load(path).get_submodule(name).state_dict() for path in (None, tmp_path / "m")
        )
        assert all(torch.equal(before[key], after[key]) for key in before) == same
    before, after = (
        roomprint.analyze(spoken_in()[0], sample_rate=16_000, model=m) for m in (None, tmp_path / "m")
    )
    here, there = (spoken_in(t60_s)[0] for t60_s in (0.3, 1.5))
    assert roomprint.compare(here, there, sample_rate=16_000, model=tmp_path / "m").probability < 0.05
    assert after.t60_mid_s == pytest.approx(before.t60_mid_s, rel=0.1)


def test_swapped_material_is_refused(cli, material, tmp_path):
    swapped = "--responses", material / "speech", "--speech", material / "rooms"
    result = cli("train", "room", *swapped, "-o", tmp_path / "m")
    assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])
    assert "not impulse responses" in result.stderr


def test_enough_held_out_rooms_calibrate_the_intervals():
    torch.manual_seed(0)
    network, count = RoomNetwork.load(), 4000
    latent, seconds = torch.randn(count, 64), torch.tensor([4.096, 32.8]).repeat(count // 2)
    truth = network.regressor(latent).detach() + 2 * torch.rand(count, 19) - 1
    recording = torch.arange(count) // 2
    found = calibrate(
        network,
        Embedded(latent, torch.zeros(count, 16), truth, seconds, seconds, recording // 2, recording),
        0.9,
    )
    assert [*found.t60_factors, *found.c50_factors] == pytest.approx([0.9] * 4, abs=0.02)
    assert abs(found.odds_scale) < 0.02  # these latents say nothing of the room


def test_the_papers_setting_trains(cli, material, tmp_path):
    assert train(cli, material, "-o", tmp_path / "m", "--architecture", "paper").exit_code == 0
    assert roomprint.load_model(tmp_path / "m").decode(np.zeros(512)).shape == (16, 1024)


@pytest.mark.parametrize("kind", ["shipped", "paper"])
@pytest.mark.parametrize("seconds", [1.024, 4.096])
@torch.no_grad()
def test_torch_and_onnx_runtime_agree(kind, seconds, spoken_in, tmp_path):
    path = shipped("room")
    if kind == "paper":
        settings = {
            "architecture": vars(ARCHITECTURES["paper"]),
            "calibration": vars(Calibration((1, 1), (1, 1), 1, 0)),
        }
        path = write_folder(tmp_path, "room", settings, RoomNetwork(ARCHITECTURES["paper"]).files()).path
    network, model = RoomNetwork.load(path), roomprint.load_model(path)
    samples = spoken_in()[0][: round(seconds * 16_000)]
    latent = network(network.features(samples[None]))
    ours = model.project(model.encode(samples)[0], seconds).latent
    np.testing.assert_allclose(ours, latent[0], atol=1e-3)
    np.testing.assert_allclose(model.figures(ours), network.regressor(latent)[0], atol=1e-2)
    np.testing.assert_allclose(model.decode(ours), network.decoder(latent)[0], atol=1e-2)


def test_quantisation_rounds_in_use_and_dithers_in_training():
    latent = torch.linspace(-3, 3, 1000)
    assert quantised(latent, 2).unique().tolist() == pytest.approx([-1, -1 / 3, 1 / 3, 1])
    assert (quantised(latent, 2, training=True) - latent.tanh()).abs().max() == pytest.approx(1 / 3, abs=0.01)
    assert quantised(latent, None) is latent
