"""The folder that a run works in until its model is whole."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from roomprint.errors import UsageError
from roomprint.models.folder import DESCRIPTION

FORMAT_VERSION = 1


@contextmanager
def workspace(output: Path, plan: object, *, resume: bool, overwrite: bool) -> Iterator[Path]:
    """Give `<output>.partial` to keep checkpoints in, and remove it once the block has written the model.

    `plan` is all that decides the result, as JSON can hold it: only the same plan resumes.
    """
    work = output.with_name(output.name + ".partial")
    record = work / "plan.json"
    text = json.dumps({"format_version": FORMAT_VERSION, "plan": plan}, default=str, indent=2)
    if output.exists() and not overwrite:
        raise UsageError(f"{output} exists; choose another name, or pass --overwrite")
    for folder, mark in (output, output / DESCRIPTION), (work, record):
        if folder.exists() and not mark.exists():
            raise UsageError(f"{folder} exists and is not roomprint's to replace; choose another name")
    if work.exists() and resume:
        if record.read_text() != text:
            raise UsageError(f"{work} holds a run with other settings, which {record.name} there lists")
    elif work.exists():
        if not overwrite:
            raise UsageError(f"{work} holds an unfinished run; pass --resume to continue it, or --overwrite")
        shutil.rmtree(work)
    work.mkdir(parents=True, exist_ok=True)
    record.write_text(text)
    try:
        yield work
    except BaseException:
        if list(work.iterdir()) == [record]:  # nothing to resume from
            shutil.rmtree(work)
        raise
    shutil.rmtree(work)
