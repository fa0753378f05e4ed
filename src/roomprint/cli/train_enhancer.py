"""`roomprint train enhancer`."""

from pathlib import Path
from typing import Any

import click

from roomprint.cli import training


@click.command()
@training.material_option("--responses", "Measured impulse responses: a folder or a manifest.", required=True)
@training.material_option("--speech", "Dry speech.", required=True)
@training.noise_option
@training.material_option("--sounds", "Music and other sounds that are not speech, to mix in as background.")
@training.model_output_option
@click.option(
    "--scale",
    type=click.FloatRange(0, 100, min_open=True),
    default=1.0,
    show_default=True,
    help="Multiply the examples, which take 5 GB of disk, and the steps.",
)
@click.option(
    "--repeats",
    type=click.FloatRange(0, 100, min_open=True),
    help="Multiply the steps alone, to learn longer from the same examples.  [default: 1]",
)
@click.option(
    "--whisper",
    metavar="MODEL",
    help="Also learn to please this Whisper model, a folder or a name such as openai/whisper-tiny.",
)
@training.batch_size_option("Stretches of 4 s per step.  [default: 8]")
@training.width_option
@training.learning_rate_option
@training.init_option
@training.seed_option
@training.run_options
def train_enhancer(
    responses: tuple[Path, ...],
    speech: tuple[Path, ...],
    noise: tuple[Path, ...],
    sounds: tuple[Path, ...],
    output: Path,
    **given: Any,
) -> None:
    """Train the two networks of `enhance`, and write a model for `--model`."""
    from roomprint.training.enhancer.run import Recipe, train_enhancer
    from roomprint.training.material import Sources

    settings, how = training.parted(given)
    recipe = Recipe(**settings)
    with training.watched(**how) as options:
        trained = train_enhancer(Sources(responses, speech, noise, sounds), recipe, output, options)
    training.announce(trained, f"enhance INPUT -o OUT --model {output}")
