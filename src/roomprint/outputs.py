"""The rules for every file that roomprint writes: nothing is lost, and nothing half-written has its name."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from roomprint.errors import RoomprintError, UsageError


def check_output(
    path: str | os.PathLike[str], *, overwrite: bool, inputs: Iterable[str | os.PathLike[str] | None] = ()
) -> Path:
    """Refuse an output that is one of the inputs, is no plain file, or exists without `overwrite`."""
    path = Path(path)
    with writing(path):
        if not path.exists():
            return path
    for source in filter(None, inputs):
        if is_same_file(path, source):
            raise UsageError(f"{path}: the output is also an input; choose another name")
    if not path.is_file():
        raise UsageError(f"{path}: the output must be a plain file, not a folder or a device")
    if not overwrite:
        raise UsageError(f"{path}: the output exists; pass --overwrite to replace it")
    return path


def is_same_file(path: Path, other: str | os.PathLike[str]) -> bool:
    with suppress(OSError, ValueError):
        return path.samefile(other)
    return False


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's refusals, such as a full disk, into errors that name the output."""
    try:
        yield
    except OSError as error:
        raise RoomprintError(f"{path}: cannot be written ({error.strerror or error})") from error


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A temporary name to write to, which becomes `path` if the block succeeds and is removed if not."""
    draft = path.with_name(f".{os.urandom(6).hex()}.partial")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
