"""`roomprint train room`."""

from dataclasses import replace
from pathlib import Path

import click

from roomprint.batch.job import usable_cores
from roomprint.cli import options, training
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
@training.seed_option
@training.resume_option
@options.overwrite_option
@options.jobs_option
def train_room(
    responses: tuple[Path, ...],
    speech: tuple[Path, ...],
    noise: tuple[Path, ...],
    sounds: tuple[Path, ...],
    output: Path,
    steps: int,
    rooms: int | None,
    learning_rate: float | None,
    architecture: str,
    dimensions: int | None,
    bits: int | None,
    coverage: float,
    init: Path | None,
    seed: int,
    resume: bool,
    overwrite: bool,
    jobs: int | None,
) -> None:
    """Train the blind room estimator's three stages, and write a model for `--model`."""
    if init and (architecture != "default" or dimensions or bits):
        raise click.UsageError("--init keeps its model's architecture, dimensions and bits")
    from roomprint.training.room.material import Sources
    from roomprint.training.room.run import Recipe, train_room

    chosen = ARCHITECTURES[architecture]
    recipe = Recipe(
        architecture=replace(chosen, dimensions=dimensions or chosen.dimensions, bits=bits),
        steps=steps,
        rooms=rooms or min(max(steps, 100), 40_000),
        learning_rate=learning_rate or (5e-4 if init else Recipe.learning_rate),
        figure_weight=0.0 if architecture == "paper" else 1.0,
        coverage=coverage,
        seed=seed,
        init=training.starting_model(init, "room"),
    )
    with training.progress_bars() as progress:
        outcome = train_room(
            Sources(responses, speech, noise, sounds),
            recipe,
            output,
            resume=resume,
            overwrite=overwrite,
            jobs=jobs or usable_cores(),
            progress=progress,
        )
    click.echo(
        f"Held out: responses {outcome.held_out_responses}, talkers {outcome.held_out_talkers}. "
        f"Mean errors there, with degradations: T60 {outcome.t60_error_s:.3f} s, "
        f"C50 {outcome.c50_error_db:.1f} dB."
    )
    if not outcome.calibrated:
        click.echo(
            "Too few rooms were held out to calibrate on: the intervals and odds may be off.", err=True
        )
    click.echo(f"Wrote {outcome.model.id}. Use it with: roomprint analyze INPUT --model {output}", err=True)
