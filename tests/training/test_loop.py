import csv
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch

from roomprint import RoomprintError, UsageError
from roomprint.training import loop, optimiser
from roomprint.training.material import Sources
from roomprint.training.workspace import Options, training_run


@dataclass(frozen=True)
class Recipe:
    seed: int = 0
    init: Path | None = None


def batch(step):
    return {"x": np.random.default_rng(step).standard_normal((16, 32), np.float32)}


def trained(**options):
    torch.manual_seed(0)
    module = torch.nn.Linear(32, 32)
    loop.fit(
        module,
        batch,
        lambda b: (module(b["x"]) - b["x"] - 0.01 * torch.randn(32)).square().mean(),
        task="",
        steps=150,
        learning_rate=0.1,
        **options,
    )
    return module.weight.detach()


def test_a_known_map_is_learned():
    np.testing.assert_allclose(trained(), np.eye(32), atol=0.1)


@pytest.mark.parametrize("repeats", [1, 2, 5])
def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path, monkeypatch, repeats):
    def interrupt(task, done, total):
        if done == 77:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_EVERY_S", 0)
    with pytest.raises(KeyboardInterrupt):
        trained(checkpoint=tmp_path / "c.pt", progress=interrupt, repeats=repeats)
    steps = []
    resumed = trained(
        checkpoint=tmp_path / "c.pt", progress=lambda *where: steps.append(where[1]), repeats=repeats
    )
    assert steps[0] == 78
    assert torch.equal(resumed, trained(repeats=repeats))


def test_a_repeated_batch_is_made_once_and_serves_steps_that_lie_apart(monkeypatch):
    monkeypatch.setattr(loop, "REPEAT_LAG", 2)
    module, made, served = torch.nn.Linear(1, 1), [], []

    def numbered(step):
        made.append(step)
        return {"x": np.float32([step])}

    def loss(batch):
        served.append(int(batch["x"]))
        return module(batch["x"]).sum()

    loop.fit(module, numbered, loss, task="", steps=30, learning_rate=0.1, repeats=3)
    assert made == list(range(10))
    assert [step for step, index in enumerate(served) if index == 5] == [15, 22, 29]


def test_seeds_differ_in_the_noise_that_the_loss_draws():
    assert torch.equal(trained(seed=1), trained(seed=1))
    assert not torch.equal(trained(seed=1), trained(seed=2))


def fit_with_factors(factors, **options):
    """The loss of each step is multiplied by its factor."""
    module = torch.nn.Linear(32, 32)
    loop.fit(
        module,
        lambda step: batch(step) | {"factor": np.float32([factors[step]])},
        lambda b: (b["factor"] * module(b["x"])).square().mean(),
        task="Test",
        steps=len(factors),
        learning_rate=0.01,
        **options,
    )
    return module


@pytest.mark.parametrize("factors", [[np.nan] * 50, [np.inf] * 3, [1] * 20 + [np.nan] * 30])
def test_a_loss_that_stays_not_finite_is_an_error(factors):
    with pytest.raises(RoomprintError, match=r"Test: .* not finite"):
        fit_with_factors(factors)


def test_a_lone_bad_batch_is_passed_over():
    assert fit_with_factors([1] * 10 + [np.nan] + [1] * 10).weight.isfinite().all()


def test_a_run_logs_its_loss_and_its_scores_to_the_caller_and_to_a_table(tmp_path):
    module, shown = torch.nn.Linear(32, 32), []

    def loss(arrays):
        return (module(torch.as_tensor(arrays["x"])) - torch.as_tensor(arrays["x"])).square().mean()

    options = Options(device="cpu", log=lambda *point: shown.append(point))
    with training_run("mask", Sources(), Recipe(), tmp_path / "model", options) as run:
        settings = {
            "steps": 120,
            "learning_rate": 0.02,
            "validate": lambda: {"valid": loss(batch(999)).item()},
        }
        run.fit(module, batch, loss, task="Test", **settings)
        run.write_model({}, {})
    with (tmp_path / "model" / "training.csv").open() as file:
        table = {
            (row["task"], int(row["step"]), row["name"]): float(row["value"]) for row in csv.DictReader(file)
        }
    assert list(table) == [("Test", step, name) for step in (50, 100, 120) for name in ("loss", "valid")]
    told = {(task, step, name): value for task, step, scores in shown for name, value in scores.items()}
    assert table == pytest.approx(told, rel=1e-4)
    assert table["Test", 120, "valid"] == pytest.approx(loss(batch(999)).item(), rel=1e-4)
    assert table["Test", 120, "loss"] < table["Test", 50, "loss"]


@pytest.mark.parametrize("shape", [(24, 40), (64, 32), (32, 8, 3, 3)])
def test_muon_in_float32_takes_the_steps_of_torchs_own(monkeypatch, shape):
    monkeypatch.setattr(optimiser, "has_bfloat16", lambda device: False)
    torch.manual_seed(0)
    start = torch.randn(shape)
    ours, theirs = torch.nn.Parameter(start.clone()), torch.nn.Parameter(start.flatten(1).clone())
    own = optimiser.Optimiser([ours, torch.nn.Parameter(torch.zeros(1))])
    oracle = torch.optim.Muon([theirs], lr=0.1, weight_decay=0.05, adjust_lr_fn="match_rms_adamw")
    for _ in range(5):
        ours.grad = torch.randn(shape) / 100
        theirs.grad = ours.grad.flatten(1).clone()
        own.step(0.1)
        oracle.step()
    # Torch's own rounds to bfloat16.
    assert (ours.flatten(1) - theirs).norm() < 0.03 * (theirs - start.flatten(1)).norm()


def interrupted(sources, output):
    with pytest.raises(KeyboardInterrupt), training_run("mask", sources, Recipe(), output, Options()) as run:
        (run.folder / "checkpoint").touch()
        raise KeyboardInterrupt


def resumes(sources, output, recipe=Recipe(), options=Options(resume=True)):  # noqa: B008
    with training_run("mask", sources, recipe, output, options) as run:
        return (run.folder / "checkpoint").exists()


def test_an_unfinished_run_is_kept_and_resumes_with_its_own_recipe_only(tmp_path):
    interrupted(Sources(), tmp_path / "model")
    with pytest.raises(UsageError, match="--resume"):
        resumes(Sources(), tmp_path / "model", options=Options())
    with pytest.raises(UsageError, match="other settings: seed"):
        resumes(Sources(), tmp_path / "model", Recipe(seed=1))
    assert resumes(Sources(), tmp_path / "model")
    assert list(tmp_path.iterdir()) == []


def test_resuming_compares_contents_and_not_paths(tmp_path):
    here, there, noise = tmp_path / "here", tmp_path / "there", np.random.default_rng(0).uniform(-1, 1, 800)
    here.mkdir()
    soundfile.write(here / "a.wav", noise, 16_000)
    (here / "a.csv").write_text("path,text\na.wav,go")
    interrupted(Sources(speech=[here / "a.csv"]), tmp_path / "model")
    shutil.copytree(here, there)

    (here / "a.csv").write_text("path,text\na.wav,stop")
    with pytest.raises(UsageError, match="other audio or labels"):
        resumes(Sources(speech=[here / "a.csv"]), tmp_path / "model")
    shutil.copy(there / "a.csv", here)
    soundfile.write(here / "a.wav", noise[::-1], 16_000)
    with pytest.raises(UsageError, match="other audio or labels"):
        resumes(Sources(speech=[here / "a.csv"]), tmp_path / "model")
    assert resumes(Sources(speech=[there / "a.csv"]), tmp_path / "model")


def test_a_folder_that_is_no_model_is_never_replaced(tmp_path):
    with pytest.raises(UsageError, match="not roomprint's"):
        resumes(Sources(), tmp_path, options=Options(overwrite=True))


def test_a_device_that_is_not_there_is_refused_before_any_work(tmp_path):
    with pytest.raises(UsageError, match="'abacus' cannot be used"):
        resumes(Sources(), tmp_path / "model", options=Options(device="abacus"))
    assert list(tmp_path.iterdir()) == []
