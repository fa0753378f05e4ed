"""`roomprint train recognizer` and `roomprint train mask`."""

from pathlib import Path
from typing import Any

import click

from roomprint.cli import training

responses_option = training.material_option(
    "--responses", "Measured impulse responses, to use beside made rooms."
)


@click.command()
@click.argument(
    "manifests", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path), metavar="MANIFEST..."
)
@training.model_output_option
@click.option(
    "--words",
    default="",
    metavar="WORD,...",
    help="The vocabulary; other words are rejected.  [default: all in the transcripts]",
)
@responses_option
@training.noise_option
@click.option(
    "--steps",
    type=click.IntRange(min=0),
    default=600,
    show_default=True,
    help="Of the neural stream; 0 leaves it out.",
)
@training.batch_size_option("Word strings of 2.4 s per step.  [default: 24]")
@training.repeats_option
@training.width_option
@training.learning_rate_option
@training.init_option
@click.option(
    "--from-scratch", is_flag=True, help="Do not start from the shipped model, as is done without --init."
)
@training.seed_option
@training.run_options
def train_recognizer(
    manifests: tuple[Path, ...],
    output: Path,
    responses: tuple[Path, ...],
    noise: tuple[Path, ...],
    **given: Any,
) -> None:
    """Train a recogniser for your own words from dry speech, and write a model for `--model`.

    MANIFEST has the columns `path` and `text`, and may have `speaker`. A row with empty text is an example
    of sound that must give no words.
    """
    from roomprint.training.material import Sources
    from roomprint.training.recognizer.recipe import Recipe
    from roomprint.training.recognizer.run import train_recognizer

    settings, how = training.parted(given)
    recipe = Recipe.chosen(**settings)
    with training.watched(**how) as options:
        trained = train_recognizer(Sources(responses, manifests, noise), recipe, output, options)
    training.announce(trained, f"recognize INPUT --model {output}")


@click.command()
@training.material_option(
    "--speech", "Dry speech: a folder or a manifest. No transcripts are needed.", required=True
)
@training.model_output_option
@responses_option
@training.noise_option
@click.option("--steps", type=click.IntRange(min=1), default=2000, show_default=True)
@training.batch_size_option("Scenes of 2.8 s per step.  [default: 10]")
@training.width_option
@training.learning_rate_option
@training.init_option
@training.seed_option
@training.run_options
def train_mask(
    speech: tuple[Path, ...], output: Path, responses: tuple[Path, ...], noise: tuple[Path, ...], **given: Any
) -> None:
    """Train the network of `recognize --mask learned` against a priori masks, and write a model."""
    from roomprint.training.mask.run import Recipe, train_mask
    from roomprint.training.material import Sources

    settings, how = training.parted(given)
    recipe = Recipe(**settings)
    with training.watched(**how) as options:
        trained = train_mask(Sources(responses, speech, noise), recipe, output, options)
    training.announce(trained, f"recognize INPUT --model {output}")
