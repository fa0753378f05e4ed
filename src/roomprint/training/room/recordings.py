"""Recordings to learn from: mixed as they are needed, or kept on disk where suppressors make them slow."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from roomprint.estimation import targets
from roomprint.simulation.conditions import Chain, Conditions, Noise
from roomprint.simulation.mixer import SCENE
from roomprint.simulation.scene import NO_ROOM
from roomprint.simulation.suppressors import IDEAL_MASK
from roomprint.training.material import Material
from roomprint.training.progress import Progress
from roomprint.training.room.bank import Bank
from roomprint.training.room.takes import Take
from roomprint.training.store import Store, made_store, write_shard

DRIEST_FOR_ROOMY_DB = 19.0  # in a drier room, a talker's own would be what is heard
# A microphone at the mouth hears little noise, and only then can the room's tail be heard.
QUIET_SHARE, QUIET = 0.6, Noise(snr_db=(36, 60), loud_share=0)
SHARD = 50  # recordings

# Speex is left out, so that the docs can report on a suppressor that the model has never met.
CALLS = Conditions(
    noise=Noise(share=0.93, snr_db=(12, 42), loud_share=0.12),
    chain=Chain(
        suppressors=(
            ("deepfilternet", 0.27),
            ("rnnoise", 0.24),
            ("webrtc", 0.19),
            ("afftdn", 0.09),
            ("noisereduce", 0.08),
            ("anlmdn", 0.04),
            (IDEAL_MASK, 0.09),
        ),
        clipped_share=0.01,
        coded_share=0.2,
        telephone_share=0.03,
    ),
)


def take_count(rng: Generator) -> int:
    """Of a recording. Most are short, because more rooms teach more than more speech in one does."""
    return int(rng.choice([1, 2, 4], p=[0.82, 0.11, 0.07]))


@dataclass(frozen=True)
class Recording:
    """Takes that share a response of the bank. Without speech, `room` is only where they sounded."""

    room: int
    takes: list[Take]


@dataclass(frozen=True)
class Studio:
    """Mixes recordings of the material's talkers in the bank's rooms."""

    bank: Bank
    material: Material

    def spoken(self, rng: Generator, room: int, takes: int) -> Recording:
        roomy = self.material.roomy
        close = self.bank.targets[room, targets.C50_MID] > DRIEST_FOR_ROOMY_DB
        shares = self.material.talker_shares * ~(roomy & (close and not roomy.all()))
        talker = int(rng.choice(len(shares), p=shares / shares.sum()))
        mixer = self.material.mixer
        if close and not mixer.conditions.chain.suppressors and rng.random() < QUIET_SHARE:
            mixer = replace(mixer, conditions=replace(mixer.conditions, noise=QUIET))
        scenes = mixer.scenes(rng, self.bank.responses[room], talker, takes)
        return Recording(room, list(map(Take.of, scenes)))

    def speechless(self, rng: Generator, room: int) -> Recording:
        [scene] = self.material.mixer.scenes(
            rng, self.bank.responses[room] if rng.random() < 0.6 else NO_ROOM, None
        )
        return Recording(room, [Take.of(scene)])

    def under(self, conditions: Conditions) -> "Studio":
        mixer = replace(self.material.mixer, conditions=conditions)
        return replace(self, material=replace(self.material, mixer=mixer))


@dataclass(frozen=True)
class Calls:
    """Recordings that went through a noise suppressor."""

    store: Store

    def __len__(self) -> int:
        return len(self._starts) - 1

    def recording(self, rng: Generator, index: int) -> Recording:
        """From a random start, so that no two draws give the same windows."""
        rows = range(self._starts[index], self._starts[index + 1])
        takes = [
            Take(self.store[row], **{name: column[row] for name, column in self._labels.items()})
            for row in rows
        ]
        return Recording(int(self.rooms[index]), [take.shifted(int(rng.integers(SCENE))) for take in takes])

    @cached_property
    def rooms(self) -> np.ndarray:
        return self.store.labels("room")[self._starts[:-1]]

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.append(np.flatnonzero(self.store.labels("first")), len(self.store))

    @cached_property
    def _labels(self) -> dict[str, np.ndarray]:
        return {name: self.store.labels(name) for name in list(Take.__dataclass_fields__)[1:]}


def made_calls(studio: Studio, *, size: int, seed: int, folder: Path, jobs: int, progress: Progress) -> Calls:
    """`size` recordings under `CALLS`. Shards that `folder` holds already are reused."""
    folder.mkdir(exist_ok=True)
    store = made_store(
        [folder / str(start) for start in range(0, size, SHARD)],
        partial(_write_shard, studio.under(CALLS), size, seed),
        jobs=jobs,
        done=lambda shards: progress("Suppressing noise", min(shards * SHARD, size), size),
    )
    return Calls(store)


def _write_shard(studio: Studio, size: int, seed: int, index: int, shard: Path) -> None:
    rng = np.random.default_rng([seed, index, 1])
    rooms = rng.integers(len(studio.bank), size=min(SHARD, size - index * SHARD))
    recordings = [studio.spoken(rng, int(room), take_count(rng)) for room in rooms]
    takes = [take for recording in recordings for take in recording.takes]
    write_shard(
        shard,
        ([take.samples] for take in takes),
        room=[recording.room for recording in recordings for _ in recording.takes],
        first=[not place for recording in recordings for place in range(len(recording.takes))],
        **{name: [take.labels()[name] for take in takes] for name in takes[0].labels()},
    )
