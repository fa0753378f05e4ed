"""`roomprint evaluate`."""

from collections import deque
from contextlib import closing
from typing import Literal

import click

from roomprint.api import evaluate as api
from roomprint.batch.identity import shipped_models
from roomprint.batch.results import Checkpoint, apart_from
from roomprint.cli import options
from roomprint.cli.output import Output, output_options
from roomprint.cli.progress import Progress
from roomprint.cli.table import Column, View
from roomprint.corpora.inputs import scan_inputs
from roomprint.errors import RoomprintError, UsageError
from roomprint.metrics.scores import PER_BAND, Score
from roomprint.outputs import files_in
from roomprint.report.words import UNKNOWN, number, span

LEGEND = (
    "Error is the mean absolute error in the figure's unit, or for text the share of words that are wrong.\n"
    "Missing truths had no estimate: they are left out of the error, but count against coverage and words."
)


def _band(score: Score) -> str:
    return str(score.band_hz or ("all" if score.name in PER_BAND else ""))


COLUMNS = (
    Column("Figure", lambda score: score.name, width=16, left=True),
    Column("Band Hz", _band),
    Column("Truths", lambda score: str(score.count)),
    Column("Missing", lambda score: str(score.missing)),
    Column("Error", lambda score: number(score.error, 3), width=6),
    Column("90 % interval", lambda score: span(score.error_low, score.error_high, 3), width=16),
    Column("Pearson", lambda score: number(score.pearson)),
    Column("Bias", lambda score: number(score.bias, 3), width=7),
    Column("Coverage", lambda score: UNKNOWN if score.coverage is None else f"{100 * score.coverage:.0f} %"),
)


@click.command()
@click.argument("truth", metavar="TRUTH.csv")
@click.option(
    "--mask",
    type=click.Choice(["none", "modulation", "learned", "auto"]),
    help="The mask that `recognize` uses for a text column.",
)
@options.min_confidence_option
@options.channel_option
@options.track_option
@options.model_option
@options.jobs_option
@options.scheduler_option
@output_options
def evaluate(
    truth: str,
    mask: str | None,
    min_confidence: float | None,
    channel: int | Literal["all"] | None,
    track: int | None,
    models: tuple[str, ...],
    jobs: int | None,
    scheduler: str | None,
    output: Output,
) -> None:
    """Score roomprint on a manifest with truth columns.

    The columns are named as in the CSV that `analyze` writes (t60_s_500, c50_db_500, t60_mid_s, drr_db, ...),
    or `text` for word error. A `room` or `speaker` column groups the clips for the error's interval.
    """
    if channel == "all":
        raise UsageError("a truth belongs to one channel: give its number")
    output.check([truth, *files_in([*models, *shipped_models()])])
    if output.path and output.overwrite:
        deque(apart_from([output.path], scan_inputs(truth)), maxlen=0)
    loaded = list(options.load_models(models).values())
    with closing(Progress(lambda: scan_inputs(truth), Checkpoint(), rows_on_screen=False)) as progress:
        result = api.evaluate(
            truth,
            model=loaded,
            mask=mask,
            min_confidence=min_confidence,
            channel=channel,
            track=track,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress.add,
        )
    if set(result.statuses) == {"error"} and output.path and output.path.exists():
        raise RoomprintError(f"no input could be read, so {output.path} is left as it was")
    output.write(result.scores, View(COLUMNS, legend=LEGEND))
    if result.errors:
        click.get_current_context().exit(1)
