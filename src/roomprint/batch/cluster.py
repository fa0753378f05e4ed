"""A task on a Dask cluster whose workers see the same files under the same paths."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from roomprint.batch.item import Item
from roomprint.batch.task import Outcome, Task
from roomprint.errors import RoomprintError, UsageError
from roomprint.rows import Row

CONNECT_TIMEOUT_S = 10
MAX_CHUNK = 32
CHUNKS_PER_THREAD = 4


def cluster_outcomes(task: Task, items: Iterable[Item], address: str) -> Iterator[Outcome]:
    """Outcomes in input order. Dask reruns a lost worker's chunks; only a few per worker are in flight."""
    try:
        from distributed import Client
    except ImportError as error:
        raise UsageError("--scheduler needs Dask: pip install 'roomprint[cluster]'") from error
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RoomprintError(f"{address}: no Dask scheduler answers ({error})") from error
    with client:
        pending: deque[tuple[list[Item], Any]] = deque()
        threads = 1
        items = iter(items)
        for number in itertools.count():
            # Chunks start small, so that a few long files spread over the workers.
            chunk = list(itertools.islice(items, min(1 + number // (2 * threads), MAX_CHUNK)))
            if not chunk:
                break
            pending.append((chunk, _submit(client, task, chunk)))
            if len(pending) > CHUNKS_PER_THREAD * threads:
                threads = max(1, sum(client.nthreads().values()))
            while len(pending) > CHUNKS_PER_THREAD * threads:
                yield from _collect(client, task, *pending.popleft())
        while pending:
            yield from _collect(client, task, *pending.popleft())


def _submit(client: Any, task: Task, chunk: list[Item]) -> Any:
    # The workers have another current folder.
    placed = [replace(item, columns={}, source=str(Path(item.path).absolute())) for item in chunk]
    return client.submit(task.run, tuple(placed), pure=False)


def _collect(client: Any, task: Task, chunk: list[Item], future: Any) -> Iterator[Outcome]:
    from distributed import KilledWorker

    rows: list[list[Row]]
    try:
        rows = future.result()
    except KilledWorker:
        if len(chunk) == 1:
            yield chunk[0], task.crashed(chunk[0])
            return
        for item in chunk:
            yield from _collect(client, task, [item], _submit(client, task, [item]))
    except Exception as error:  # `Task.run` never raises, so this is the cluster's own failure.
        raise RoomprintError(f"the cluster failed ({error!r})") from error
    else:
        yield from zip(chunk, rows, strict=True)
