"""A whole training run: from the user's material to a model folder."""

from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import torch

from roomprint.estimation.architecture import Architecture
from roomprint.estimation.spectrogram import GRIDS
from roomprint.models.folder import ModelFolder, read_folder, shipped, write_folder
from roomprint.training.loop import Progress, best_device, fit, quietly
from roomprint.training.room.bank import Bank, made_bank
from roomprint.training.room.batches import Batches
from roomprint.training.room.calibration import FEWEST_TO_CALIBRATE, calibrate, mean_errors
from roomprint.training.room.material import Material, Sources, load_material
from roomprint.training.room.network import RoomNetwork
from roomprint.training.room.stages import Embedded, Fit, embedded, stage_one, stage_three, stage_two
from roomprint.training.workspace import workspace


@dataclass(frozen=True)
class Recipe:
    """`steps` are stage II's, of 131 s of audio each; the other stages take their shares of that."""

    architecture: Architecture = field(default_factory=Architecture)
    steps: int = 20_000
    rooms: int = 30_000
    learning_rate: float = 1.4e-3
    figure_weight: float = 1.0  # 0 is the paper's: stages I and II know nothing of T60 or C50
    coverage: float = 0.9  # of the held-out truths, by their intervals
    seed: int = 0
    init: Path | None = None  # a model to start from; it keeps its architecture and its latent space


@dataclass(frozen=True)
class Outcome:
    """The model, and its mean absolute errors on held-out rooms and talkers, degradations included."""

    model: ModelFolder
    held_out_responses: int
    held_out_talkers: int
    t60_error_s: float
    c50_error_db: float
    calibrated: bool  # else too little was held out, and the starting model's calibration is kept


def train_room(
    sources: Sources,
    recipe: Recipe,
    output: Path,
    *,
    resume: bool = False,
    overwrite: bool = False,
    jobs: int = 1,
    progress: Progress = quietly,
) -> Outcome:
    """Train a room model and write it to the folder `output`."""
    with workspace(output, asdict(sources) | asdict(recipe), resume=resume, overwrite=overwrite) as work:
        run = _Run(recipe, work, jobs, progress)
        material, held_out = load_material(sources, "train"), load_material(sources, "valid")
        run.train(material)
        valid = run.validate(held_out)

        calibrated = len(held_out.responses) >= FEWEST_TO_CALIBRATE
        inherited = read_folder(recipe.init or shipped("room")).settings["calibration"]
        settings = {
            "architecture": asdict(run.network.architecture),
            "calibration": asdict(calibrate(run.network, valid, recipe.coverage))
            if calibrated
            else inherited,
        }
        model = write_folder(output, "room", settings, run.network.files())
    return Outcome(
        model,
        len(held_out.responses),
        len(held_out.mixer.talkers),
        *mean_errors(run.network, valid),
        calibrated,
    )


class _Run:
    def __init__(self, recipe: Recipe, work: Path, jobs: int, progress: Progress) -> None:
        self.recipe, self.work, self.jobs, self.progress = recipe, work, jobs, progress
        torch.manual_seed(recipe.seed)
        self.network = RoomNetwork.load(recipe.init) if recipe.init else RoomNetwork(recipe.architecture)
        self.grid = GRIDS[self.network.architecture.grid]

    def train(self, material: Material) -> None:
        recipe, network = self.recipe, self.network
        steps, rate, weight = recipe.steps, recipe.learning_rate, recipe.figure_weight
        bank = made_bank(
            material.responses,
            material.response_shares,
            size=recipe.rooms,
            grid=self.grid,
            seed=recipe.seed,
            folder=self.work,
            jobs=self.jobs,
            progress=self.progress,
        )
        batches = self._batches(bank, material)
        network.to(best_device())

        if not recipe.init:
            first = self._fit("Stage I", min(3 * steps, 6000), 3e-3)
            stage_one(network, bank, first, figure_weight=weight, seed=recipe.seed)
        second = self._fit("Stage II", steps, rate, workers=self.jobs - 1, echo=True)
        stage_two(network, batches, second, figure_weight=weight)

        data = embedded(network, batches, 8 + steps // 6, "Embedding", self.progress)
        regressor = self._fit("Stage III", min(steps, 1500), rate / 40)
        comparer = self._fit("Comparer", min(steps, 1500), rate / 40 if recipe.init else rate)
        stage_three(network, data, regressor, comparer, seed=recipe.seed)

    def validate(self, held_out: Material) -> Embedded:
        batches = self._batches(Bank.of(held_out.responses, self.grid), held_out)
        valid = embedded(self.network, batches, min(15 * len(batches.bank), 700), "Validating", self.progress)
        self.network.cpu()
        return valid

    def _batches(self, bank: Bank, material: Material) -> Batches:
        front_end = self.network.architecture.front_end
        return Batches(
            bank, material.mixer, material.talker_shares, material.roomy, front_end, self.recipe.seed
        )

    def _fit(self, task: str, steps: int, learning_rate: float, **options: Any) -> Fit:
        options |= {"checkpoint": self.work / f"{task}.pt", "progress": self.progress}
        return partial(fit, task=task, steps=steps, learning_rate=learning_rate, **options)
