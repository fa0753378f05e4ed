"""`roomprint compare`."""

import click

from roomprint.api import compare as api
from roomprint.cli.output import Output, output_options
from roomprint.cli.stretch import Stretch, stretch_options
from roomprint.cli.table import View, grid, printable
from roomprint.errors import RoomprintError, UsageError
from roomprint.report.words import number
from roomprint.rows import BANDS_HZ


@click.command()
@click.argument("a")
@click.argument("b")
@stretch_options
@output_options
def compare(a: str, b: str, stretch: Stretch, output: Output) -> None:
    """Say whether A and B were recorded in the same room and placement, whoever speaks."""
    output.check([a, b])
    try:
        row = api.compare(stretch.analysed(a), stretch.analysed(b), model=stretch.models)
    except UsageError:
        raise
    except RoomprintError as error:
        row = api.Comparison(path_a=a, path_b=b, status="error", message=str(error))
    output.write([row], View(detail=detail))
    if row.status == "error":
        click.get_current_context().exit(1)


def detail(row: api.Comparison) -> str:
    names = f"A: {printable(row.path_a or '')}\nB: {printable(row.path_b or '')}\n\n"
    note = printable(row.message or "")
    if row.probability is None:
        return f"{names}{row.status.replace('_', ' ')}: {note}"
    bands = zip(BANDS_HZ, row.t60_difference_s, row.c50_difference_db, strict=True)
    differences = grid(
        ["Band Hz", "T60 s, B less A", "C50 dB, B less A"],
        ([str(band), number(t60), number(c50, 1)] for band, t60, c50 in bands),
    )
    answer = (
        "the same"
        if row.probability > 0.8
        else "different"
        if row.probability < 0.2
        else "hard to tell apart"
    )
    verdict = f"The settings sound {answer}: {row.probability:.1%} that they share room and placement."
    return f"{names}{differences}\n\n{verdict}\n{note}".rstrip()
