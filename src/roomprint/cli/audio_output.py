"""The output of a command that writes audio: a file for one input, or a folder for any."""

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from roomprint.audio import check_audio_output
from roomprint.batch.results import Checkpoint
from roomprint.batch.sounds import AudioJob
from roomprint.cli import options
from roomprint.cli.progress import Progress
from roomprint.cli.table import printable
from roomprint.corpora.inputs import holds_many
from roomprint.corpora.item import Item
from roomprint.corpora.sources import File
from roomprint.errors import UsageError
from roomprint.rows import Row


@dataclass(frozen=True)
class AudioOutput:
    path: Path
    overwrite: bool = False
    resume: bool = False
    remark: Callable[[Any], str] = lambda row: ""
    """What to add to "Wrote FILE" about its row."""

    def write(self, job: AudioJob, inputs: Sequence[str], piped: File | None) -> None:
        """Run the job, say what its rows say, and exit with 1 if any is an error."""
        planned = [1]
        progress = Progress(lambda: planned[-1], Checkpoint(), rows_on_screen=False)
        is_file = self._is_file(inputs, piped)
        if is_file:
            rows = self._to_file(job, Item(inputs[0], source=piped))
        else:
            rows = job.write_folder(inputs, self.path, planned.append)
        with closing(rows), closing(progress):
            for row in rows:
                progress.add([row])
                if row.message and row.status != "error":
                    click.echo(printable(": ".join(filter(None, [row.id, row.path, row.message]))), err=True)
        if progress.statuses["error"]:
            click.get_current_context().exit(1)
        if progress.statuses:
            click.echo(printable(f"Wrote {self.path}{self.remark(row) if is_file else ''}."), err=True)
        else:
            click.echo("Nothing is left to write.", err=True)

    def _is_file(self, inputs: Sequence[str], piped: File | None) -> bool:
        if self.path == Path("-"):
            raise UsageError("audio is not written to standard output; give -o a file or a folder")
        is_single = len(inputs) == 1 and not holds_many(inputs[0])
        if piped and not is_single:
            raise UsageError("standard input must be the only input")
        return bool(piped or (is_single and self.path.suffix and not os.path.isdir(self.path)))  # noqa: PTH112

    def _to_file(self, job: AudioJob, item: Item) -> Generator[Row, None, None]:
        if job.shard[0] == 0:
            yield job.write_file(item, check_audio_output(self.path, overwrite=True))


# Gives a command `out: AudioOutput`.
audio_output_options = options.gathered(
    "out",
    AudioOutput,
    click.option(
        "-o",
        "--output",
        "path",
        required=True,
        type=click.Path(path_type=Path),
        metavar="OUT",
        help="A WAV or FLAC file for one input, or a folder.",
    ),
    options.overwrite_option,
    click.option("--resume", is_flag=True, help="Keep the files that this same job has already written."),
)
