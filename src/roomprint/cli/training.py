"""What the `train` commands share."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from roomprint.cli.options import Decorator
from roomprint.models.folder import shipped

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


def starting_model(init: Path | None, kind: str) -> Path | None:
    """The folder that `--init` names."""
    return shipped(kind) if init == Path("shipped") else init


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """A `training.loop.Progress`: a bar per task on a terminal, and a line now and then in a log."""
    from rich.console import Console
    from rich.progress import Progress, TaskID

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

    with Progress(console=console, auto_refresh=False, disable=not console.is_terminal) as bars:
        yield show
