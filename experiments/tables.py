"""The command that prints an experiment's tables as Markdown."""

from collections.abc import Callable, Sequence
from pathlib import Path

import click

from experiments.room.bench import Bench, Table
from roomprint.api.models import model_of

Maker = Callable[[Bench], Table]


def command(tables: Sequence[Maker], on_request: Sequence[Maker] = ()) -> click.Command:
    """Those `on_request` take long, and are only made when they are named."""
    named = {table.__name__: table for table in (*tables, *on_request)}

    @click.command()
    @click.argument("clips", type=click.Path(exists=True, path_type=Path))
    @click.argument("corpus", type=click.Path(exists=True, path_type=Path))
    @click.argument("names", nargs=-1, type=click.Choice(list(named)), metavar="[NAMES]...")
    @click.option(
        "--split", default="test", show_default=True, help="The split that CLIPS was rendered from."
    )
    @click.option("--model", metavar="FOLDER", help="A room model.")
    def main(clips: Path, corpus: Path, names: tuple[str, ...], split: str, model: str | None) -> None:
        """Print the tables with these NAMES, or all quick ones. CLIPS has a folder for each condition."""
        bench = Bench(clips, corpus, split, model_of("room", model))
        for table in map(named.__getitem__, names) if names else tables:
            titles, *rows = table(bench)
            header, *lines = (f"| {' | '.join(map(str, row))} |" for row in (titles, *rows))
            print(f"{table.__name__}\n", header, "|---" * len(titles) + "|", *lines, "", sep="\n", flush=True)

    return main
