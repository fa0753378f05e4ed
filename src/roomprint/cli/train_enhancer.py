"""`roomprint train enhancer`."""

from pathlib import Path

import click

from roomprint.cli import options, training


@click.command()
@training.material_option("--responses", "Measured impulse responses: a folder or a manifest.", required=True)
@training.material_option("--speech", "Dry speech.", required=True)
@training.noise_option
@training.model_output_option
@click.option(
    "--scale",
    type=click.FloatRange(0, 100, min_open=True),
    default=1.0,
    show_default=True,
    help="Multiply the examples, which take 2.5 GB of memory, and the steps.",
)
@training.learning_rate_option
@training.init_option
@training.seed_option
@training.resume_option
@options.overwrite_option
def train_enhancer(
    responses: tuple[Path, ...],
    speech: tuple[Path, ...],
    noise: tuple[Path, ...],
    output: Path,
    scale: float,
    learning_rate: float,
    init: Path | None,
    seed: int,
    resume: bool,
    overwrite: bool,
) -> None:
    """Train the two networks of `enhance`, and write a model for `--model`."""
    from roomprint.training.enhancer.run import Recipe, train_enhancer
    from roomprint.training.room.material import Sources

    start = training.starting_model(init, "enhancer")
    recipe = Recipe(Sources(responses, speech, noise), scale, learning_rate, seed, start)
    with training.progress_bars() as progress:
        model = train_enhancer(recipe, output, resume=resume, overwrite=overwrite, progress=progress)
    click.echo(f"Wrote {model.id}. Use it with: roomprint enhance INPUT -o OUT --model {output}", err=True)
