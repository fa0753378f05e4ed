"""A whole training run: from the user's material to a model folder."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from roomprint.errors import UsageError
from roomprint.estimation.architecture import ARCHITECTURES
from roomprint.estimation.intervals import COVERAGE
from roomprint.estimation.model import FAST_ENCODER
from roomprint.estimation.spectrogram import GRIDS
from roomprint.models.folder import ModelFolder, read_folder, shipped
from roomprint.simulation.variations import Placement, at_the_mouth
from roomprint.training.material import Material, Sources, load_material
from roomprint.training.room.bank import Bank, made_bank
from roomprint.training.room.batches import Batches
from roomprint.training.room.calibration import FEWEST_TO_CALIBRATE, calibrate
from roomprint.training.room.estimates import Estimates, paired
from roomprint.training.room.network import RoomNetwork
from roomprint.training.room.quantisation import in_8_bits
from roomprint.training.room.recipe import Recipe
from roomprint.training.room.recordings import Studio, made_calls
from roomprint.training.room.stages import Fit, fit_comparer, stage_one, stage_three, stage_two
from roomprint.training.workspace import Options, Run, training_run

CLOSE_EVERY = 3  # of the held-out responses, every third is also heard with the microphone at the mouth
MOST_WATCHED_PAIRS = 100  # that are scored while stage II runs


@dataclass(frozen=True)
class Outcome:
    """The model, and its mean absolute errors on held-out rooms and talkers, degradations included."""

    model: ModelFolder
    held_out_responses: int
    held_out_talkers: int
    errors: dict[str, float]
    calibrated: bool  # else too little was held out, and the starting model's calibration is kept


def train_room(sources: Sources, recipe: Recipe, output: Path, options: Options) -> Outcome:
    """Train a room model and write it to the folder `output`."""
    if not (sources.responses and sources.speech):
        raise UsageError("a room model needs both responses and speech")
    with training_run("room", sources, recipe, output, options) as run:
        material, held_out = (load_material(sources, split, run.folder) for split in ("train", "valid"))
        calibrated = len(held_out.responses) >= FEWEST_TO_CALIBRATE
        if not calibrated and recipe.coverage != COVERAGE:
            raise UsageError(
                f"--coverage needs {FEWEST_TO_CALIBRATE} or more held-out responses to calibrate on"
            )
        trainer = _Trainer(run, recipe, material, held_out)
        trainer.train()
        network, valid = trainer.network, trainer.validated()

        inherited = (run.start or read_folder(shipped("room"))).settings["calibration"]
        settings = {
            "architecture": asdict(network.architecture),
            "calibration": asdict(calibrate(network, valid, recipe.coverage)) if calibrated else inherited,
            "ancestors": [*run.start.settings.get("ancestors", []), run.start.id] if run.start else [],
        }
        model = run.write_model(settings, trainer.files())
        return Outcome(
            model, len(held_out.responses), len(held_out.mixer.talkers), valid.mean_errors(), calibrated
        )


class _Trainer:
    def __init__(self, run: Run, recipe: Recipe, material: Material, held_out: Material) -> None:
        self.run, self.recipe = run, recipe
        if run.start:
            context = ARCHITECTURES["default"].context if recipe.grow else None
            self.network = RoomNetwork.load(run.start.path, context=context)
        else:
            self.network = RoomNetwork(recipe.architecture or ARCHITECTURES["default"])
        grid = GRIDS[self.network.architecture.grid]
        bank = made_bank(
            material.responses,
            material.response_shares,
            size=recipe.rooms,
            grid=grid,
            seed=recipe.seed,
            folder=run.folder / "bank",
            jobs=run.options.jobs,
            progress=run.options.progress,
        )
        self.batches = self._batches(Studio(bank, material), recipe.calls, "calls")
        self.held_out = self._batches(
            Studio(Bank.of(_with_close_ones(held_out), grid), held_out), recipe.calls // 12, "held-out-calls"
        )

    def train(self) -> None:
        network, steps, rate = self.network.to(self.run.device), self.recipe.steps, self.recipe.learning_rate
        # In the paper, stages I and II know nothing of T60 or C50.
        figure_weight = float(network.architecture.front_end != "paper")
        if self.run.start:  # Stored heads take the regressor's outputs, so it is part of the latent space.
            network.regressor.requires_grad_(False)
        else:
            first = self._fit("Stage I", min(3 * steps, 6000), 3e-3)
            stage_one(
                network, self.batches.studio.bank, first, figure_weight=figure_weight, seed=self.recipe.seed
            )

        watched = list(paired(self.held_out, min(2 + steps // 20, MOST_WATCHED_PAIRS)))
        second = partial(
            self._fit("Stage II", steps, rate),
            validate=lambda: Estimates.of(network, watched).mean_errors(),
            workers=self.run.options.jobs - 1,
            repeats=self.recipe.repeats,
        )
        stage_two(network, self.batches, second, figure_weight=figure_weight)

        data = self._estimates(self.batches, min(8 + steps // 6, 2000), "Embedding")
        if not figure_weight and not self.run.start:
            stage_three(
                network, data, self._fit("Stage III", min(steps, 1500), rate / 40), seed=self.recipe.seed
            )
        comparer = self._fit("Comparer", min(steps, 1500), rate / 10 if self.run.start else rate)
        fit_comparer(network, data, comparer, seed=self.recipe.seed)

    def validated(self) -> Estimates:
        pairs = min(20 * len(self.held_out.studio.bank), 8 + self.recipe.steps, 1200)
        valid = self._estimates(self.held_out, pairs, "Validating")
        self.network.cpu()
        return valid

    def files(self) -> dict[str, bytes]:
        files = self.network.files()
        if self.network.architecture.front_end == "multiresolution":
            examples = [batch["features"] for batch in paired(self.batches, min(2 + self.recipe.steps, 40))]
            files[FAST_ENCODER] = in_8_bits(files["speech_encoder.onnx"], np.concatenate(examples))
        return files

    def _batches(self, studio: Studio, calls: int, name: str) -> Batches:
        recipe, options = self.recipe, self.run.options
        made = made_calls(
            studio,
            size=calls,
            seed=recipe.seed,
            folder=self.run.folder / name,
            jobs=options.jobs,
            progress=options.progress,
        )
        # A later stage of one recipe keeps the rooms, but must not meet the same batches again.
        seed = recipe.seed, len(self.run.start.recipe) if self.run.start else 0
        return Batches(studio, made, self.network.architecture.front_end, seed, recipe.batch_size)

    def _estimates(self, batches: Batches, pairs: int, task: str) -> Estimates:
        def counted() -> Iterator[dict[str, Any]]:
            for done, batch in enumerate(paired(batches, pairs), 1):
                yield batch
                self.run.options.progress(task, done, pairs)

        return Estimates.of(self.network, counted())

    def _fit(self, task: str, steps: int, learning_rate: float) -> Fit:
        return partial(self.run.fit, task=task, steps=steps, learning_rate=learning_rate)


def _with_close_ones(held_out: Material) -> list[Placement]:
    rng = np.random.default_rng(0)
    close = [Placement(at_the_mouth(rng, one), one) for one in held_out.responses[::CLOSE_EVERY]]
    return [*map(Placement, held_out.responses), *close]
