"""`roomprint recognize`."""

from typing import Any

import click

from roomprint.api import recognize as api
from roomprint.cli.options import min_confidence_option
from roomprint.cli.runner import Batch, batch_options
from roomprint.cli.table import Column, View, grid, printable

COLUMNS = (Column("Text", lambda row: printable(row.text), width=48, left=True),)


@click.command()
@click.option(
    "--mask",
    type=click.Choice(api.MASKS),
    default="auto",
    show_default=True,
    help="Which parts of the sound to trust. `auto` chooses by the estimated room and noise.",
)
@min_confidence_option
@batch_options
def recognize(batch: Batch, mask: str, min_confidence: float | None) -> None:
    """Recognise connected words in reverberant speech: digits, or the vocabulary of `--model`.

    INPUT is a file, a folder, a CSV or JSONL manifest, or - for standard input.
    """
    models = [model for kind in ("recognizer", "mask", "room") if (model := batch.model(kind))]
    given: dict[str, Any] = {} if min_confidence is None else {"min_confidence": min_confidence}
    call = batch.call(api.recognize, mask=mask, model=models, **given)
    batch.run(call, api.Transcript(), View(COLUMNS, detail))


def detail(row: api.Transcript) -> str:
    if not (row.text and row.words):
        return "  (no words)"
    lines = [
        [printable(word.word), *(f"{value:.2f}" for value in (word.start_s, word.end_s, word.confidence))]
        for word in row.words
    ]
    return f"  {printable(row.text)}\n\n{grid(['Word', 'Start s', 'End s', 'Confidence'], lines, left=1)}"
