"""The bank: responses with their measured figures and spectrograms, made once per run."""

import signal
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from multiprocessing import Pool
from pathlib import Path

import numpy as np

from roomprint.acoustics.denoise import without_noise_floor
from roomprint.acoustics.parameters import room_parameters
from roomprint.arrays import FloatArray
from roomprint.estimation.spectrogram import Grid
from roomprint.estimation.targets import as_targets
from roomprint.rows import RATE_HZ
from roomprint.simulation.rooms import LEAD
from roomprint.simulation.variations import Measured, from_onset, random_response
from roomprint.training.loop import Progress

SHARD = 1000


@dataclass(frozen=True)
class Bank:
    responses: Sequence[FloatArray]
    targets: FloatArray
    spectrograms_db: FloatArray

    def __len__(self) -> int:
        return len(self.targets)

    @classmethod
    def of(cls, responses: Iterable[FloatArray], grid: Grid) -> "Bank":
        """Label 16 kHz responses with the code behind `measure`."""
        kept, targets, spectrograms_db = [], [], []
        for response in responses:
            found = room_parameters(response, RATE_HZ)
            singles = {name: getattr(found, name) for name in ("c50_broadband_db", "drr_db", "sti")}
            kept.append(from_onset(response))
            targets.append(as_targets(found.t60_s, found.c50_db, **singles))
            spectrograms_db.append(grid.spectrogram(without_noise_floor(response, RATE_HZ)[LEAD:]))
        return cls(kept, np.stack(targets), np.stack(spectrograms_db))


def made_bank(
    responses: Sequence[FloatArray],
    shares: FloatArray,
    *,
    size: int,
    grid: Grid,
    seed: int,
    folder: Path,
    jobs: int,
    progress: Progress,
) -> Bank:
    """`size` responses, made or varied from `responses`. Shards that `folder` holds already are reused."""
    paths = [folder / f"bank-{start}.npz" for start in range(0, size, SHARD)]
    if missing := [index for index, path in enumerate(paths) if not path.exists()]:
        write = partial(_write_shard, [Measured.of(r) for r in responses], shares, size, grid, seed, paths)
        with Pool(jobs, signal.signal, (signal.SIGTERM, signal.SIG_DFL)) as pool:  # the pool ends by SIGTERM
            for done, _ in enumerate(pool.imap_unordered(write, missing), len(paths) - len(missing) + 1):
                progress("Making rooms", min(done * SHARD, size), size)
    shards = [dict(np.load(path)) for path in paths]
    return Bank(
        [response for shard in shards for response in np.split(shard["samples"], shard["ends"][:-1])],
        np.concatenate([shard["targets"] for shard in shards]),
        np.concatenate([shard["spectrograms_db"] for shard in shards]),
    )


def _write_shard(
    measured: list[Measured],
    shares: FloatArray,
    size: int,
    grid: Grid,
    seed: int,
    paths: list[Path],
    index: int,
) -> None:
    rng = np.random.default_rng([seed, index])
    bank = Bank.of(
        (random_response(rng, measured, shares) for _ in range(min(SHARD, size - index * SHARD))), grid
    )
    unfinished = paths[index].with_suffix(".new.npz")
    np.savez(
        unfinished,
        samples=np.concatenate(bank.responses),
        ends=np.cumsum([len(response) for response in bank.responses]),
        targets=bank.targets,
        spectrograms_db=bank.spectrograms_db,
    )
    unfinished.replace(paths[index])
