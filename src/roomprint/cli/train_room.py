"""`roomprint train room`."""

from pathlib import Path
from typing import Any

import click

from roomprint.cli import training
from roomprint.estimation.architecture import ARCHITECTURES


@click.command()
@training.material_option("--responses", "Measured impulse responses: a folder or a manifest.", required=True)
@training.material_option("--speech", "Dry speech.", required=True)
@training.material_option("--noise", "Background noise.")
@training.material_option("--sounds", "Music and other sounds that must not count as speech.")
@training.model_output_option
@click.option(
    "--steps", type=click.IntRange(min=1), default=20_000, show_default=True, help="Of the speech encoder."
)
@click.option(
    "--rooms",
    type=click.IntRange(min=8),
    help="Responses to make and vary.  [default: as many as steps, 100 to 40,000]",
)
@click.option(
    "--calls",
    type=click.IntRange(min=0),
    help="Recordings to pass through noise suppressors.  [default: one for every 12 steps]",
)
@training.batch_size_option("Takes of 8 s per step.  [default: 16]")
@training.repeats_option
@click.option(
    "--learning-rate",
    type=click.FloatRange(0, 1, min_open=True),
    help="[default: 0.0014; with --init, 0.0005]",
)
@click.option(
    "--architecture",
    type=click.Choice(list(ARCHITECTURES)),
    default="default",
    show_default=True,
    help="`paper` has the paper's front end and encoder.",
)
@click.option("--dimensions", type=click.IntRange(1, 4096), help="Of the latent.  [default: 64; paper: 512]")
@click.option("--bits", type=click.IntRange(1, 16), help="Quantise the latent to this many bits.")
@click.option(
    "--coverage",
    type=click.FloatRange(0.5, 0.99),
    default=0.9,
    show_default=True,
    help="The share of held-out truths that the intervals must hold.",
)
@training.init_option
@click.option(
    "--grow", is_flag=True, help="Give a starting model the default's context path, if it lacks one."
)
@training.seed_option
@training.run_options
def train_room(
    responses: tuple[Path, ...],
    speech: tuple[Path, ...],
    noise: tuple[Path, ...],
    sounds: tuple[Path, ...],
    output: Path,
    **given: Any,
) -> None:
    """Train the blind room estimator's three stages, and write a model for `--model`."""
    from roomprint.training.material import Sources
    from roomprint.training.room.recipe import Recipe
    from roomprint.training.room.run import train_room

    settings, how = training.parted(given)
    recipe = Recipe.chosen(**settings)
    with training.watched(**how) as options:
        outcome = train_room(Sources(responses, speech, noise, sounds), recipe, output, options)
    click.echo(
        f"Held out: responses {outcome.held_out_responses}, talkers {outcome.held_out_talkers}. "
        f"Mean errors there, with degradations: T60 {outcome.errors['t60_error_s']:.3f} s, "
        f"C50 {outcome.errors['c50_error_db']:.1f} dB."
    )
    if not outcome.calibrated:
        click.echo(
            "Too few rooms were held out to calibrate on: the intervals and odds may be off.", err=True
        )
    click.echo(f"Wrote {outcome.model.id}. Use it with: roomprint analyze INPUT --model {output}", err=True)
