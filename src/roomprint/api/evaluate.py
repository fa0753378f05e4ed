"""Scores of `analyze` and `recognize` against a manifest's truth columns."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from roomprint.api.analyze import analyze
from roomprint.api.models import Models, model_of
from roomprint.batch.job import run_task
from roomprint.batch.task import Call, Task
from roomprint.corpora.inputs import Item, holds_many, read_inputs
from roomprint.errors import RoomprintError, UsageError
from roomprint.estimation.result import Analysis
from roomprint.metrics.scores import Score, figure_scores, true_figures, word_score
from roomprint.rows import Row


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` gives: a `Score` for each figure and band."""

    scores: list[Score]
    statuses: dict[str, int]
    """How many results had each status."""
    errors: list[str]
    """The message of each input that could not be read."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def evaluate(
    truth: str | os.PathLike[str],
    *,
    model: Models = None,
    mask: str | None = None,
    min_confidence: float | None = None,
    channel: int | None = None,
    track: int | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Callable[[Sequence[Row]], None] | None = None,
) -> Evaluation:
    """Score `analyze` and `recognize` against the truth in a manifest's columns.

    Args:
        truth: A manifest or shard. Its truth columns are named as in `analyze`'s CSV, such as `t60_s_500`,
            and `text` is the truth for `recognize`.
        model: Model folders, or what `load_model` returns, in place of the shipped ones.
        mask, min_confidence: As for `recognize`.
        channel, track: Count from 0. By default, those with the speech.
        jobs: How many worker processes to start; None for all cores. With 1, none is started.
        scheduler: The address of a Dask cluster to run on.
        progress: Is called with each input's rows.

    Raises:
        RoomprintError: The manifest cannot be read, or a truth is no possible number.
    """
    if not holds_many(os.fspath(truth)):
        raise UsageError(f"{truth}: the truth must be a manifest, or a shard with columns")
    items = [item.within(0, None, track) for item in read_inputs(truth)]
    references = true_figures(items)
    spoken = [item for item in items if item.text("text")]
    if not references and not spoken:
        raise RoomprintError(f"{truth}: no truth columns, such as t60_s_500, c50_db_500, t60_mid_s or text")
    recognition = {"mask": mask, "min_confidence": min_confidence}
    recognition = {name: value for name, value in recognition.items() if value is not None}
    if recognition and not spoken:
        raise UsageError(f"{truth}: --mask and --min-confidence need a `text` column")
    results: list[Row] = []

    def run(call: Call, blank: Row, chosen: list[Item]) -> list[Any]:
        first = len(results)
        for _, rows in run_task(Task(call, blank), chosen, jobs=jobs, scheduler=scheduler, isolate=False):
            results.extend(rows)
            if progress:
                progress(rows)
        return results[first:]

    scores: list[Score] = []
    if references:
        analyses = run(Call(analyze, {"model": model_of("room", model)}, channel), Analysis(), items)
        for name, reference in references.items():
            scores += figure_scores(items, name, reference, analyses)
    if spoken:
        from roomprint.api.recognize import Transcript, recognize

        call = Call(recognize, {"model": model} | recognition, channel)
        scores.append(word_score(spoken, [row.text for row in run(call, Transcript(), spoken)]))
    errors = [row.message or "" for row in results if row.status == "error"]
    return Evaluation(scores, dict(Counter(row.status for row in results)), errors)
