"""A whole training run: the guide, then the refiner on what each pass of deconvolution leaves."""

import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from roomprint.enhancement.model import Enhancer
from roomprint.errors import UsageError
from roomprint.models.folder import ModelFolder, write_folder
from roomprint.training.enhancer.examples import SHARD, Batches, ExampleMaker
from roomprint.training.enhancer.losses import enhancer_loss
from roomprint.training.enhancer.network import WIDTHS, EnhancerNetworks, MaskModule
from roomprint.training.enhancer.stems import CONDITIONS
from roomprint.training.enhancer.whisper import WhisperDistance
from roomprint.training.material import Sources
from roomprint.training.scenes import SceneMaterial, Splits
from roomprint.training.store import Store, made_store
from roomprint.training.validation import Trained, validation
from roomprint.training.workspace import Options, Run, training_run


class Stage(NamedTuple):
    """What a stage trains, the scenes that it makes examples of, and its steps."""

    name: str
    deconvolutions: int
    scenes: int
    steps: int


STAGES = (
    Stage("the guide", 0, 2500, 2800),
    Stage("the first pass", 1, 600, 700),
    Stage("both passes", 2, 1200, 3700),
)
ROOMS = 2000
EXAMPLES_PER_HELD_OUT = 25
SETTINGS = {"denoises": True}


@dataclass(frozen=True)
class Recipe:
    """All that decides an enhancer, apart from its material."""

    scale: float = 1.0
    """Multiplies the rooms, the examples and the steps."""
    repeats: float = 1.0
    """Multiplies the steps alone."""
    whisper: str | None = None
    """A Whisper model whose encoder also judges the refiner."""
    batch_size: int = 8
    """Stretches of 4 s."""
    width: float | None = None
    """Multiplies the default widths of the layers. None keeps those of `init`."""
    learning_rate: float = 3e-3
    seed: int = 0
    init: Path | None = None

    def scaled(self, count: float) -> int:
        return math.ceil(count * self.scale)


def train_enhancer(sources: Sources, recipe: Recipe, output: Path, options: Options) -> Trained:
    """Train an enhancer model and write it to the folder `output`."""
    if not sources.speech:
        raise UsageError("an enhancer needs speech")
    with training_run("enhancer", sources, recipe, output, options) as run:
        networks = _networks(run, recipe)
        whisper = WhisperDistance.load(recipe.whisper).to(run.device) if recipe.whisper else None
        splits = Splits.of(run, sources, CONDITIONS, rooms=recipe.scaled(ROOMS))
        examples = held_out = Store()
        for stage in STAGES:
            if stage.deconvolutions < 2:  # One refiner serves both passes, so it keeps its examples.
                examples = held_out = Store()
            # Examples go through the networks as they are by now, by the code that `enhance` runs.
            so_far = write_folder(run.folder / "so-far", "enhancer", SETTINGS, networks.files())
            count = recipe.scaled(stage.scenes)
            examples += _examples(run, splits.train, so_far, stage, count, "examples")
            count = math.ceil(count / EXAMPLES_PER_HELD_OUT)
            held_out += _examples(run, splits.valid, so_far, stage, count, "held-out examples")
            module, judge = (networks.refiner, whisper) if stage.deconvolutions else (networks.guide, None)
            _fit(run, recipe, stage, module.to(run.device), judge, examples, held_out)
        model = run.write_model(SETTINGS, networks.files(), networks.layers())
        return Trained(model, splits.held_out_responses, splits.held_out_talkers)


def _networks(run: Run, recipe: Recipe) -> EnhancerNetworks:
    widths = {name: default.times(recipe.width or 1) for name, default in WIDTHS.items()}
    if run.start:
        return EnhancerNetworks.load(run.start, widths if recipe.width else None)
    return EnhancerNetworks.of(widths)


def _examples(
    run: Run, material: SceneMaterial, model: ModelFolder, stage: Stage, count: int, kind: str
) -> Store:
    name = f"{kind} for {stage.name}"
    (run.folder / name).mkdir(exist_ok=True)
    return made_store(
        [run.folder / name / str(start) for start in range(0, count, SHARD)],
        ExampleMaker(material, Enhancer(model), stage.deconvolutions, count, run.seed(name)).write_shard,
        jobs=run.options.jobs,
        done=lambda shards: run.options.progress(f"Making {name}", min(shards * SHARD, count), count),
    )


def _fit(
    run: Run,
    recipe: Recipe,
    stage: Stage,
    module: MaskModule,
    whisper: WhisperDistance | None,
    examples: Store,
    held_out: Store,
) -> None:
    batches = partial(Batches, views=module.views, size=recipe.batch_size, seed=run.seed(stage.name))
    loss, steps = partial(enhancer_loss, module, whisper=whisper), recipe.scaled(stage.steps * recipe.repeats)
    run.fit(
        module,
        batches(examples),
        loss,
        task=f"Training {stage.name}",
        steps=steps,
        learning_rate=recipe.learning_rate,
        validate=validation(batches(held_out), {"valid_loss": loss}, steps=steps, device=run.device),
        checkpoint=run.folder / f"stage-{stage.deconvolutions}.pt",
    )
