"""The paper's three stages, one function each."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from roomprint.estimation.features import STEP, WINDOW
from roomprint.rows import RATE_HZ
from roomprint.training.loop import Progress
from roomprint.training.room.bank import Bank
from roomprint.training.room.batches import Batches
from roomprint.training.room.losses import autoencoder_loss, encoder_loss, figure_loss, hear, heard_truth
from roomprint.training.room.network import RoomNetwork

Fit = Callable[..., None]
"""`training.loop.fit`, with the stage's steps, rate and checkpoint filled in."""


def stage_one(
    network: RoomNetwork, bank: Bank, fit: Fit, *, figure_weight: float, seed: int, batch_size: int = 64
) -> None:
    """Learn the latent space of responses."""

    def batch(step: int) -> dict[str, np.ndarray]:
        chosen = np.random.default_rng([seed, step]).integers(len(bank), size=batch_size)
        return {"spectrogram_db": bank.spectrograms_db[chosen], "truth": bank.targets[chosen]}

    modules = nn.ModuleList([network.response_encoder, network.decoder, network.regressor])
    fit(modules, batch, lambda arrays: autoencoder_loss(network, **arrays, figure_weight=figure_weight))


def stage_two(network: RoomNetwork, batches: Batches, fit: Fit, *, figure_weight: float) -> None:
    """Teach the speech encoder to find a response's latent in reverberant speech."""
    device = next(network.parameters()).device
    with torch.no_grad():
        parts = torch.from_numpy(batches.bank.spectrograms_db).split(256)
        latents = torch.cat([network.true_latent(part.to(device)) for part in parts])
    truths = torch.from_numpy(batches.bank.targets).to(device)
    modules = nn.ModuleList([network.speech_encoder, network.projector, network.regressor])
    fit(
        modules,
        batches,
        lambda batch: encoder_loss(
            network, batch, latents[batch["room"]], truths[batch["room"]], figure_weight
        ),
    )


@dataclass(frozen=True)
class Embedded:
    """What the frozen encoder made of many recordings: a row for each window and each whole recording."""

    latent: Tensor
    log_error: Tensor
    truth: Tensor
    heard_s: Tensor
    speech_s: Tensor
    room: Tensor
    recording: Tensor

    def pairs(self, rng: np.random.Generator, count: int) -> tuple[dict[str, Tensor], Tensor]:
        """The comparer's inputs for random pairs, and whether each shares its response: half of them do.

        Recordings `2n` and `2n + 1` are of one response, with their own talkers, noise and chains.
        """
        recording = self.recording.numpy()
        same = np.arange(count) % 2 == 0
        first = rng.choice(recording, count)
        second = np.where(same, first ^ 1, rng.choice(recording, count))
        a, b = (self._row_of(rng, chosen) for chosen in (first, second))
        inputs = {
            "latent_a": self.latent[a],
            "speech_a_s": self.speech_s[a],
            "latent_b": self.latent[b],
            "speech_b_s": self.speech_s[b],
        }
        return inputs, (self.room[a] == self.room[b]).float()

    def _row_of(self, rng: np.random.Generator, recordings: np.ndarray) -> np.ndarray:
        """A row of each recording: any at random, or, as often, the last, which pools all of it."""
        start, stop = (
            np.searchsorted(self.recording.numpy(), recordings, side) for side in ("left", "right")
        )
        return np.where(
            rng.random(len(recordings)) < 0.3,
            stop - 1,
            start + (rng.random(len(start)) * (stop - start)).astype(int),
        )


@torch.no_grad()
def embedded(network: RoomNetwork, batches: Batches, pairs: int, task: str, progress: Progress) -> Embedded:
    """Run the frozen encoder over `pairs` responses, each recorded twice."""
    device = next(network.parameters()).device
    rows = []
    for index in range(pairs):
        rng = np.random.default_rng([batches.seed, index, 3])
        room = index % len(batches.bank)
        recordings = [
            batches.recording(rng, room, rng.choice([1, 2, 4], p=[0.55, 0.2, 0.25])) for _ in range(2)
        ]
        batch = {
            name: torch.from_numpy(array).to(device) for name, array in batches.windows(recordings).items()
        }
        latent, log_error, _, _, _, speaking = hear(network, batch)
        truth = heard_truth(
            torch.from_numpy(batches.bank.targets).to(device)[batch["room"]], batch["present"]
        )
        heard_s = batch["pooling"].sum(1) * WINDOW / RATE_HZ
        speech_s = batch["pooling"] @ speaking.sigmoid().sum(1) * STEP / RATE_HZ
        rows.append(
            (latent, log_error, truth, heard_s, speech_s, batch["room"], batch["recording"] + 2 * index)
        )
        progress(task, index + 1, pairs)
    return Embedded(*(torch.cat(column).cpu() for column in zip(*rows, strict=True)))


def stage_three(
    network: RoomNetwork, data: Embedded, fit_regressor: Fit, fit_comparer: Fit, *, seed: int
) -> None:
    """Fit the light models on the frozen embedding."""

    def rows(step: int) -> dict[str, Tensor]:
        chosen = np.random.default_rng([seed, step]).integers(len(data.latent), size=256)
        return {"latent": data.latent[chosen], "truth": data.truth[chosen]}

    def pairs(step: int) -> dict[str, Tensor]:
        inputs, same = data.pairs(np.random.default_rng([seed, step]), 256)
        return inputs | {"same": same}

    def pair_loss(batch: dict[str, Tensor]) -> Tensor:
        same = batch.pop("same")
        return cross_entropy(network.comparer(**batch), same)

    fit_regressor(
        network.regressor, rows, lambda batch: figure_loss(network.regressor(batch["latent"]), batch["truth"])
    )
    fit_comparer(network.comparer, pairs, pair_loss)
