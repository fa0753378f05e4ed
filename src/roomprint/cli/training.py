"""What the `train` commands share."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from roomprint.batch.job import usable_cores
from roomprint.cli import options
from roomprint.cli.options import Decorator

if TYPE_CHECKING:
    from roomprint.training.validation import Trained
    from roomprint.training.workspace import Options

LOG_EVERY_S = 60

model_output_option = click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="The model to write.",
)
init_option = click.option(
    "--init",
    type=click.Path(path_type=Path),
    metavar="MODEL",
    help="Start from this model's weights; `shipped` names the package's own.",
)
resume_option = click.option(
    "--resume", is_flag=True, help="Continue an interrupted run from FOLDER.partial."
)
seed_option = click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)


def material_option(name: str, text: str, *, required: bool = False) -> Decorator:
    return click.option(
        name,
        multiple=True,
        required=required,
        type=click.Path(exists=True, path_type=Path),
        metavar="INPUT",
        help=text,
    )


noise_option = material_option("--noise", "Background noise, to use beside made noise.")
learning_rate_option = click.option(
    "--learning-rate", type=click.FloatRange(0, 1, min_open=True), default=3e-3, show_default=True
)
repeats_option = click.option(
    "--repeats",
    type=click.IntRange(1, 64),
    help="Steps that each batch serves. More keep a GPU busy while the audio is mixed.  [default: 2]",
)
width_option = click.option(
    "--width",
    type=click.FloatRange(0, 16, min_open=True),
    help="Multiply the default widths of the layers, for a smaller or a larger model.",
)


def batch_size_option(text: str) -> Decorator:
    return click.option("--batch-size", type=click.IntRange(min=1), help=text)


def run_options(command: Any) -> Any:
    """The options that `watched` takes."""
    device_option = click.option(
        "--device", metavar="NAME", help="As torch names it, such as cpu or cuda:1.  [default: a GPU, if any]"
    )
    return resume_option(options.overwrite_option(options.jobs_option(device_option(command))))


def parted(given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options that go to a recipe, less those that were left to it, and the options of `watched`."""
    how = {name: given[name] for name in ("resume", "overwrite", "jobs", "device")}
    return {name: value for name, value in given.items() if name not in how and value is not None}, how


def announce(trained: "Trained", use: str) -> None:
    click.echo(f"Held out: responses {trained.held_out_responses}, talkers {trained.held_out_talkers}.")
    click.echo(f"Wrote {trained.model.id}. Use it with: roomprint {use}", err=True)


@contextmanager
def watched(*, resume: bool, overwrite: bool, jobs: int | None, device: str | None) -> Iterator["Options"]:
    """A run's options. Scores are printed, and progress is a bar or, in a log, a line now and then."""
    from rich.console import Console
    from rich.progress import Progress, TaskID

    from roomprint.training.workspace import Options

    console = Console(stderr=True)
    tasks: dict[str, TaskID] = {}
    shown_at = 0.0

    def show(task: str, done: int, total: int) -> None:
        nonlocal shown_at
        if done < total and time.monotonic() - shown_at < (0.25 if console.is_terminal else LOG_EVERY_S):
            return None
        shown_at = time.monotonic()
        if not console.is_terminal:
            return click.echo(f"{task}: {done:,} of {total:,}", err=True)
        if task not in tasks:
            tasks[task] = bars.add_task(task, total=total)
        return bars.update(tasks[task], completed=done, refresh=True)

    def log(task: str, step: int, scores: Mapping[str, float]) -> None:
        listed = ", ".join(f"{name} {value:.4g}" for name, value in scores.items())
        console.print(f"{task}, step {step:,}: {listed}", markup=False, highlight=False, soft_wrap=True)

    with Progress(console=console, auto_refresh=False, disable=not console.is_terminal) as bars:
        yield Options(resume, overwrite, jobs or usable_cores(), device, show, log)
