"""`analyze` over any number of inputs."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, cast

from roomprint.api.analyze import analyze, analyze_channels
from roomprint.api.models import load_model
from roomprint.audio import Source
from roomprint.audio.stream import check_stretch
from roomprint.batch.inputs import scan_inputs
from roomprint.batch.item import Item
from roomprint.batch.job import run_task
from roomprint.batch.task import Call, Task
from roomprint.errors import UsageError
from roomprint.estimation.result import Analysis


def analyze_many(
    inputs: str | os.PathLike[str] | Iterable[Source],
    *,
    sample_rate: float | None = None,
    channel: int | Literal["all"] | None = None,
    start_s: float = 0.0,
    duration_s: float | None = None,
    model: Any = None,
    embedding: bool = False,
    heads: Sequence[Any] = (),
    jobs: int = 1,
) -> Iterator[Analysis]:
    """Analyse files, folders, manifests, bytes or arrays, lazily and in order. An error becomes a row.

    `sample_rate` is that of the arrays among the inputs. More than one of `jobs` starts worker processes.
    """
    check_stretch(start_s, duration_s)
    if jobs < 1:
        raise UsageError(f"jobs must be 1 or more, not {jobs}")
    if isinstance(model, str | os.PathLike):
        model = load_model(model)
    call = Call(
        analyze,
        {"model": model, "embedding": embedding, "heads": heads},
        channel,
        analyze_channels,
        sample_rate,
    )
    task = Task(call, Analysis())
    items = (item.within(start_s, duration_s) for item in _items(inputs))
    batches = map(task.rows, items) if jobs == 1 else (rows for _, rows in run_task(task, items, jobs=jobs))
    return (cast(Analysis, row) for rows in batches for row in rows)


def _items(inputs: Any) -> Iterator[Item]:
    for source in [inputs] if isinstance(inputs, str | os.PathLike | bytes) else inputs:
        if isinstance(source, str | os.PathLike):
            yield from scan_inputs(source)
        elif source is None:
            yield Item("", problem="the input is None")
        else:  # An open file cannot be sent to a worker.
            yield Item("", source=source.read() if hasattr(source, "read") else source)
