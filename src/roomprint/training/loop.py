"""The one training loop: seeded by step, resumable, on a GPU where there is one."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

CHECKPOINT_EVERY_S = 60
ECHO_LAG = 24
WARM_UP = 0.03  # shares of a run's steps
COOL_DOWN = 0.7

Progress = Callable[[str, int, int], None]
"""Called with what is being done, how much of it is done, and how much there is."""


def quietly(task: str, done: int, total: int) -> None:
    """The `Progress` that shows nothing."""


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def fast_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it, which trains twice as fast; elsewhere it would be far slower."""
    native = torch.cpu._is_avx512_bf16_supported() if device.type == "cpu" else device.type == "cuda"
    return torch.autocast(device.type if native else "cpu", torch.bfloat16, enabled=native)


class Optimiser:
    """Muon for the large weight matrices and convolution kernels, AdamW for the rest."""

    def __init__(self, parameters: Iterable[nn.Parameter]) -> None:
        self.parameters = list(parameters)
        wide = [p for p in self.parameters if p.ndim > 1 and min(len(p), p[0].numel()) >= 24]
        rest = [p for p in self.parameters if not any(p is other for other in wide)]
        # Muon takes matrices only, so it updates flat views of the kernels.
        self.views = [(p, p.detach().view(len(p), -1)) for p in wide]
        self.parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0, fused=True)
        ]
        if wide:
            flat = [view for _, view in self.views]
            self.parts.append(torch.optim.Muon(flat, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"))

    def step(self, learning_rate: float) -> None:
        if nn.utils.clip_grad_norm_(self.parameters, 2.0).isfinite():
            for parameter, view in self.views:
                view.grad = None if parameter.grad is None else parameter.grad.reshape(view.shape)
            for part in self.parts:
                part.param_groups[0]["lr"] = learning_rate
                part.step()
        for parameter in self.parameters:
            parameter.grad = None


@dataclass(frozen=True)
class _Steps(Dataset[Any]):
    batch: Callable[[int], Any]

    def __getitem__(self, step: int) -> Any:
        return self.batch(step)


def fit(
    module: nn.Module,
    batch: Callable[[int], dict[str, Any]],
    loss: Callable[[dict[str, Tensor]], Tensor],
    *,
    task: str,
    steps: int,
    learning_rate: float,
    checkpoint: Path | None = None,
    workers: int = 0,
    echo: bool = False,
    progress: Progress = quietly,
) -> None:
    """Train `module` in place on `batch(0)` to `batch(steps - 1)`, from `checkpoint` if that exists.

    A batch is a dict of arrays that depends on its step alone, so a resumed run ends where an
    unbroken one does, whatever the number of `workers` that make the batches. With `echo`, for
    batches that cost as much to make as to learn from, each is used a second time a little later.
    """
    device = next(module.parameters()).device
    optimiser = Optimiser(module.parameters())
    first = _restore(checkpoint, module, optimiser) if checkpoint and checkpoint.exists() else 0
    order = [max(0, step // 2 - step % 2 * ECHO_LAG) if echo else step for step in range(first, steps)]
    saved_at = time.monotonic()
    module.train()
    for step, arrays in enumerate(_batches(batch, order, workers), first):
        torch.manual_seed(step)
        loss({name: tensor.to(device) for name, tensor in arrays.items()}).backward()
        optimiser.step(
            learning_rate * min((step + 1) / (WARM_UP * steps), 1, (steps - step) / (COOL_DOWN * steps))
        )
        if checkpoint and (step + 1 == steps or time.monotonic() - saved_at > CHECKPOINT_EVERY_S):
            _save(checkpoint, module, optimiser, step + 1)
            saved_at = time.monotonic()
        progress(task, step + 1, steps)
    module.eval()


def _batches(batch: Callable[[int], Any], order: list[int], workers: int) -> Iterator[dict[str, Tensor]]:
    """The batches of `order`. Each is made once, and held until its last use."""
    uses = Counter(order)
    made = iter(DataLoader(_Steps(batch), batch_size=None, sampler=list(uses), num_workers=workers))
    held = {}
    for index in order:
        if index not in held:
            held[index] = next(made)
        uses[index] -= 1
        yield held[index] if uses[index] else held.pop(index)


def _save(path: Path, module: nn.Module, optimiser: Optimiser, step: int) -> None:
    state = {
        "step": step,
        "module": module.state_dict(),
        "parts": [part.state_dict() for part in optimiser.parts],
    }
    torch.save(state, path.with_suffix(".new"))
    path.with_suffix(".new").replace(path)


def _restore(path: Path, module: nn.Module, optimiser: Optimiser) -> int:
    state = torch.load(path, map_location="cpu", weights_only=True)
    module.load_state_dict(state["module"])
    for part, saved in zip(optimiser.parts, state["parts"], strict=True):
        part.load_state_dict(saved)
    return state["step"]
