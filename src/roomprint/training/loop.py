"""The one training loop: seeded by step, logged, validated and resumable."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from roomprint.errors import RoomprintError
from roomprint.threads import one_core
from roomprint.training.export import grown
from roomprint.training.optimiser import Optimiser
from roomprint.training.progress import Log, Progress, quietly, unlogged

CHECKPOINT_EVERY_S = 60
REPEAT_LAG = 24  # batches
BATCHES_AHEAD = 12  # per worker, because reading from a mapped file stalls now and then
WARM_UP = 0.03  # shares of a run's steps
COOL_DOWN = 0.7
LOG_POINTS = 25  # per task, or fewer in a short one
FEWEST_STEPS_PER_LOG = 50
MOST_FAILED_STEPS = 10  # in a row, whose loss or gradient is not finite


def fit(
    module: nn.Module,
    batch: Callable[[int], dict[str, Any]],
    loss: Callable[[dict[str, Tensor]], Tensor],
    *,
    task: str,
    steps: int,
    learning_rate: float,
    seed: int = 0,
    validate: Callable[[], Mapping[str, float]] = dict,
    checkpoint: Path | None = None,
    workers: int = 0,
    repeats: int = 1,
    progress: Progress = quietly,
    log: Log = unlogged,
) -> None:
    """Train `module` in place on `batch(0)` to `batch(steps - 1)`, from `checkpoint` if that exists.

    A batch is a dict of arrays that depends on its step alone, so a resumed run ends where an
    unbroken one does, whatever the number of `workers` that make the batches. With `repeats`, for
    batches that cost more to make than to learn from, each serves so many steps, a little apart.
    `log` gets the mean loss now and then, with the scores that `validate` gives without gradients.
    A run whose loss stays infinite or NaN raises `RoomprintError`.
    """
    device = next(module.parameters()).device
    optimiser = Optimiser(module.parameters())
    first = _restore(checkpoint, module, optimiser, steps) if checkpoint and checkpoint.exists() else 0
    order = [max(0, step // repeats - step % repeats * REPEAT_LAG) for step in range(first, steps)]
    log_every = max(math.ceil(steps / LOG_POINTS), FEWEST_STEPS_PER_LOG)
    saved_at, losses, failed = time.monotonic(), [], 0
    for step, tensors in enumerate(_batches(batch, order, workers, device), first + 1):
        torch.manual_seed(int(np.random.SeedSequence([seed, step]).generate_state(1)[0]))
        module.train()
        value = loss(dict(tensors))
        value.backward()
        if optimiser.step(learning_rate * _schedule(step, steps)) and value.isfinite():
            losses.append(value.item())
            failed = 0
        elif (failed := failed + 1) >= min(MOST_FAILED_STEPS, steps):
            raise RoomprintError(
                f"{task}: the loss or its gradient is not finite at step {step}, {failed} times in a row; "
                "try a lower learning rate"
            )
        if step % log_every == 0 or step == steps:
            module.eval()
            with torch.no_grad():
                log(task, step, {"loss": sum(losses) / len(losses) if losses else math.nan, **validate()})
            losses = []
        if checkpoint and not failed and (step == steps or time.monotonic() - saved_at > CHECKPOINT_EVERY_S):
            _save(checkpoint, module, optimiser, step)
            saved_at = time.monotonic()
        progress(task, step, steps)
    module.eval()


def _schedule(step: int, steps: int) -> float:
    """The share of the learning rate at a step that counts from one."""
    return min(step / (WARM_UP * steps), 1, (steps + 1 - step) / (COOL_DOWN * steps))


@dataclass(frozen=True)
class _Steps(Dataset[Any]):
    batch: Callable[[int], Any]

    @one_core
    def __getitem__(self, step: int) -> Any:
        return self.batch(step)


def _batches(
    batch: Callable[[int], Any], order: list[int], workers: int, device: torch.device
) -> Iterator[dict[str, Tensor]]:
    """The batches of `order`. Each is made once, and held on `device` until its last use."""
    uses = Counter(order)
    ahead = BATCHES_AHEAD if workers else None
    made = iter(
        DataLoader(_Steps(batch), None, sampler=list(uses), num_workers=workers, prefetch_factor=ahead)
    )
    held = {}
    for index in order:
        if index not in held:
            held[index] = {name: tensor.to(device) for name, tensor in next(made).items()}
        uses[index] -= 1
        yield held[index] if uses[index] else held.pop(index)


def _save(path: Path, module: nn.Module, optimiser: Optimiser, step: int) -> None:
    state = {"step": step, "module": module.state_dict(), "optimiser": optimiser.state_dict()}
    torch.save(state, path.with_suffix(".new"))
    path.with_suffix(".new").replace(path)


def _restore(path: Path, module: nn.Module, optimiser: Optimiser, steps: int) -> int:
    """The step to carry on from.

    A checkpoint of format 1 gives its weights alone. If the module has grown since, the second half of
    the run is done again, so that the new weights are trained too.
    """
    state = torch.load(path, map_location="cpu", weights_only=True)
    if "optimiser" in state:
        module.load_state_dict(state["module"])
        optimiser.load_state_dict(state["optimiser"])
        return state["step"]
    module.load_state_dict(grown(module, state["module"]))
    before, now = (sum(map(torch.numel, each.values())) for each in (state["module"], module.state_dict()))
    return min(state["step"], steps // 2) if now > before else state["step"]
