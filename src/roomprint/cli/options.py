"""Options that several commands share, each group gathered into one object."""

import dataclasses
import functools
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal

import click

from roomprint.errors import UsageError

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def gathered(name: str, into: type, *options: Decorator) -> Decorator:
    """A decorator that adds `options`, and passes their values as one dataclass under `name`."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def run(**values: Any) -> Any:
            fields = [field.name for field in dataclasses.fields(into) if field.name in values]
            group = into(**{field: values.pop(field) for field in fields})
            return command(**values, **{name: group})

        return functools.reduce(lambda decorated, option: option(decorated), reversed(options), run)  # type: ignore[arg-type, return-value]

    return decorate


def _channel(
    _context: click.Context, _option: click.Parameter, text: str | None
) -> int | Literal["all"] | None:
    if text is None:
        return None
    if not re.fullmatch(r"all|[0-9]{1,2}", text):
        raise click.BadParameter("give a channel's number, counted from 0, or 'all'")
    return "all" if text == "all" else int(text)


def _shard(_context: click.Context, _option: click.Parameter, text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not match or int(match[1]) >= int(match[2]):
        raise click.BadParameter("give I/N with I from 0 to N-1, such as 0/8")
    return int(match[1]), int(match[2])


start_option = click.option(
    "--start", "start_s", type=float, default=0.0, metavar="SECONDS", help="Begin this far into the audio."
)
duration_option = click.option(
    "--duration", "duration_s", type=float, metavar="SECONDS", help="Use no more audio than this."
)
channel_option = click.option(
    "--channel", metavar="N|all", callback=_channel, help="The channel to use, counted from 0."
)
track_option = click.option(
    "--track",
    type=click.IntRange(min=0),
    metavar="N",
    help="The audio track to use, counted from 0, in a file with several.",
)
model_option = click.option(
    "--model",
    "models",
    multiple=True,
    metavar="FOLDER",
    help="Use this model in place of the shipped one of its kind.",
)
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace an output that exists.")
min_confidence_option = click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    help="Leave out less sure words. Higher gives fewer false words, and more misses.  "
    "[default: 0.4; amid sure words or without the neural stream, 0.1 to 0.2]",
)
jobs_option = click.option(
    "-j", "--jobs", type=click.IntRange(min=1), metavar="N", help="Worker processes.  [default: all cores]"
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address."
)
shard_option = click.option(
    "--shard",
    default="0/1",
    metavar="I/N",
    callback=_shard,
    help="Take every Nth input, starting at the Ith (from 0).",
)
keep_option = click.option(
    "--keep", multiple=True, metavar="COLUMN", help="Copy this manifest column into the results."
)
report_option = click.option(
    "--report",
    "report_path",
    type=click.Path(path_type=Path),
    metavar="PAGE.html",
    help="Also write an HTML page: plots for one file, histograms for many.",
)
resume_option = click.option("--resume", is_flag=True, help="Continue an interrupted job from FILE.partial.")
format_option = click.option(
    "--format",
    "format_name",
    type=click.Choice(["table", "jsonl", "csv", "parquet"]),
    help="[default: by the extension of -o, else table]",
)
output_option = click.option(
    "-o", "--output", "path", type=click.Path(path_type=Path), metavar="FILE", help="Write the results here."
)


def load_models(folders: Iterable[str]) -> dict[str, Any]:
    """The models that `--model` names, by kind: `room`, `recognizer` or `mask`."""
    models: dict[str, Any] = {}
    for folder in folders:
        from roomprint.api.models import load_model

        model = load_model(folder)
        if models.setdefault(model.kind, model) is not model:
            raise UsageError(f"--model names two {model.kind} models")
    return models
