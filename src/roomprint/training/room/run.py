"""A whole training run: from the user's material to a model folder."""

from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import torch

from roomprint.estimation.architecture import Architecture
from roomprint.estimation.intervals import Calibration
from roomprint.estimation.spectrogram import GRIDS
from roomprint.models.folder import ModelFolder, write_folder
from roomprint.training.loop import Progress, best_device, fit, quietly
from roomprint.training.room.bank import Bank, made_bank
from roomprint.training.room.batches import Batches
from roomprint.training.room.calibration import calibrate
from roomprint.training.room.material import Material, Sources, load_material
from roomprint.training.room.network import RoomNetwork
from roomprint.training.room.stages import Fit, embedded, stage_one, stage_three, stage_two
from roomprint.training.workspace import workspace


@dataclass(frozen=True)
class Recipe:
    """`steps` are stage II's, of 131 s of audio each; the other stages take their shares of that."""

    architecture: Architecture = field(default_factory=Architecture)
    steps: int = 20_000
    rooms: int = 30_000
    learning_rate: float = 1.4e-3
    figure_weight: float = 1.0  # 0 is the paper's: stages I and II know nothing of T60 or C50
    seed: int = 0
    init: Path | None = None  # a model to start from; it keeps its architecture and its latent space


def train_room(
    sources: Sources,
    recipe: Recipe,
    output: Path,
    *,
    resume: bool = False,
    overwrite: bool = False,
    jobs: int = 1,
    progress: Progress = quietly,
) -> ModelFolder:
    """Train a room model and write it to the folder `output`."""
    with workspace(output, asdict(sources) | asdict(recipe), resume=resume, overwrite=overwrite) as work:
        network, calibration = _trained(sources, recipe, work, jobs, progress)
        settings = {"architecture": asdict(network.architecture), "calibration": asdict(calibration)}
        return write_folder(output, "room", settings, network.files())


def _trained(
    sources: Sources, recipe: Recipe, work: Path, jobs: int, progress: Progress
) -> tuple[RoomNetwork, Calibration]:
    torch.manual_seed(recipe.seed)
    network = RoomNetwork.load(recipe.init) if recipe.init else RoomNetwork(recipe.architecture)
    grid = GRIDS[network.architecture.grid]
    material, held_out = load_material(sources, "train"), load_material(sources, "valid")
    bank = made_bank(
        material.responses,
        material.response_shares,
        size=recipe.rooms,
        grid=grid,
        seed=recipe.seed,
        folder=work,
        jobs=jobs,
        progress=progress,
    )
    network.to(best_device())

    def batches(bank: Bank, material: Material) -> Batches:
        return Batches(
            bank,
            material.mixer,
            material.talker_shares,
            material.roomy,
            network.architecture.front_end,
            recipe.seed,
        )

    def stage(task: str, steps: int, learning_rate: float, **options: Any) -> Fit:
        checkpoint = work / f"{task}.pt"
        return partial(
            fit,
            task=task,
            steps=steps,
            learning_rate=learning_rate,
            checkpoint=checkpoint,
            progress=progress,
            **options,
        )

    rate, weight = recipe.learning_rate, recipe.figure_weight
    if not recipe.init:
        stage_one(
            network,
            bank,
            stage("Stage I", min(3 * recipe.steps, 6000), 3e-3),
            figure_weight=weight,
            seed=recipe.seed,
        )
    stage_two(
        network,
        batches(bank, material),
        stage("Stage II", recipe.steps, rate, workers=jobs - 1, echo=True),
        figure_weight=weight,
    )
    data = embedded(network, batches(bank, material), 8 + recipe.steps // 6, "Embedding", progress)
    light_steps = min(recipe.steps, 1500)
    stage_three(
        network,
        data,
        stage("Stage III", light_steps, rate / 40),
        stage("Comparer", light_steps, rate),
        seed=recipe.seed,
    )
    valid = embedded(
        network,
        batches(Bank.of(held_out.responses, grid), held_out),
        8 + min(recipe.steps // 10, 700),
        "Calibrating",
        progress,
    )
    return network, calibrate(network, valid)
