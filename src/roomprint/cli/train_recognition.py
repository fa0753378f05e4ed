"""`roomprint train recognizer` and `roomprint train mask`."""

from pathlib import Path

import click

from roomprint.batch.job import usable_cores
from roomprint.cli import options, training
from roomprint.models.folder import shipped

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
@training.learning_rate_option
@training.init_option
@click.option(
    "--from-scratch", is_flag=True, help="Do not start from the shipped model, as is done without --init."
)
@training.seed_option
@training.resume_option
@options.overwrite_option
@options.jobs_option
def train_recognizer(
    manifests: tuple[Path, ...],
    output: Path,
    words: str,
    responses: tuple[Path, ...],
    noise: tuple[Path, ...],
    steps: int,
    learning_rate: float,
    init: Path | None,
    from_scratch: bool,
    seed: int,
    resume: bool,
    overwrite: bool,
    jobs: int | None,
) -> None:
    """Train a recogniser for your own words from dry speech, and write a model for `--model`.

    MANIFEST has the columns `path` and `text`, and may have `speaker`. A row with empty text is an example
    of sound that must give no words.
    """
    if init and from_scratch:
        raise click.UsageError("--init and --from-scratch exclude each other")
    from roomprint.training.recognizer.corpus import transcript_words
    from roomprint.training.recognizer.run import Recipe, train_recognizer

    if init in (None, Path("shipped")) and not from_scratch:
        init = shipped("recognizer")
    vocabulary = transcript_words(words.replace(",", " "))
    recipe = Recipe(manifests, responses, noise, vocabulary, steps, learning_rate, seed, init)
    with training.progress_bars() as progress:
        model = train_recognizer(
            recipe,
            output,
            resume=resume,
            overwrite=overwrite,
            jobs=jobs or usable_cores(),
            progress=progress,
        )
    click.echo(f"Wrote {model.id}. Use it with: roomprint recognize INPUT --model {output}", err=True)


@click.command()
@training.material_option(
    "--speech", "Dry speech: a folder or a manifest. No transcripts are needed.", required=True
)
@training.model_output_option
@responses_option
@training.noise_option
@click.option("--steps", type=click.IntRange(min=1), default=2000, show_default=True)
@training.learning_rate_option
@training.init_option
@training.seed_option
@training.resume_option
@options.overwrite_option
@options.jobs_option
def train_mask(
    speech: tuple[Path, ...],
    output: Path,
    responses: tuple[Path, ...],
    noise: tuple[Path, ...],
    steps: int,
    learning_rate: float,
    init: Path | None,
    seed: int,
    resume: bool,
    overwrite: bool,
    jobs: int | None,
) -> None:
    """Train the network of `recognize --mask learned` against a priori masks, and write a model."""
    from roomprint.training.mask.run import Recipe, train_mask

    recipe = Recipe(
        speech,
        responses,
        noise,
        steps,
        learning_rate,
        seed,
        training.starting_model(init, "mask"),
    )
    with training.progress_bars() as progress:
        model = train_mask(
            recipe,
            output,
            resume=resume,
            overwrite=overwrite,
            jobs=jobs or usable_cores(),
            progress=progress,
        )
    click.echo(f"Wrote {model.id}. Use it with: roomprint recognize INPUT --model {output}", err=True)
