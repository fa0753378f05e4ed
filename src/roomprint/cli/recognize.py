"""`roomprint recognize`."""

import click

from roomprint.api import recognize as api
from roomprint.cli.runner import Batch, batch_options
from roomprint.cli.table import Column, View, grid, printable

COLUMNS = (Column("Text", lambda row: printable(row.text), width=48, left=True),)


@click.command()
@click.option(
    "--mask",
    type=click.Choice(api.MASKS),
    default="auto",
    show_default=True,
    help="Which parts of the sound to trust. `auto` chooses by the estimated room.",
)
@batch_options
def recognize(batch: Batch, mask: str) -> None:
    """Recognise connected words in reverberant speech: digits, or the vocabulary of `--model`.

    INPUT is a file, a folder, a CSV or JSONL manifest, or - for standard input.
    """
    models = [model for kind in ("recognizer", "mask", "room") if (model := batch.model(kind))]
    batch.run(batch.call(api.recognize, mask=mask, model=models), api.Transcript(), View(COLUMNS, detail))


def detail(row: api.Transcript) -> str:
    lines = [[printable(word.word), f"{word.start_s:.2f}", f"{word.end_s:.2f}"] for word in row.words or ()]
    return (
        f"  {printable(row.text)}\n\n{grid(['Word', 'Start s', 'End s'], lines, left=1)}"
        if row.text
        else "  (no words)"
    )
