"""Speech in rooms, as the enhancer, the learned mask and the acoustic network learn from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from roomprint.arrays import FloatArray, decibels
from roomprint.rows import RATE_HZ
from roomprint.simulation.conditions import Conditions, NoiseKinds
from roomprint.simulation.mixer import Mixer
from roomprint.simulation.rooms import LEAD
from roomprint.simulation.scene import NO_ROOM
from roomprint.simulation.shaping import through_transducers
from roomprint.simulation.variations import from_onset, random_placement
from roomprint.training.material import Material, Sources, load_material
from roomprint.training.store import Store, made_store, write_shard
from roomprint.training.workspace import Run

LONGEST = 2 * RATE_HZ  # samples of a response
EARLY = LEAD + RATE_HZ // 20
MOST_ROOMS = 6000
ROOMS_PER_HELD_OUT = 20
SHARD = 250
NO_ROOM_SHARE = 0.06
# The chance of keeping a drawn room, by its C50: hard rooms teach more, hopeless ones nothing.
C50_DB, KEPT = (-11, -6, 4, 14), (0, 1, 1, 0.2)

# Babble and music are left out: a model that knows one talker could not tell which sound is meant.
BACKGROUND_NOISE = NoiseKinds(recorded=0.5, steady=0.4, gusts=0.06, patter=0.04, babble=0, sound=0)


@dataclass(frozen=True)
class SceneMaterial:
    """A mixer with its talkers and noises, and the responses to give it."""

    mixer: Mixer
    talker_shares: FloatArray
    responses: Sequence[FloatArray]

    def dry(self, rng: Generator, count: int) -> FloatArray:
        """`count` samples of a random talker."""
        return self.mixer.dry(rng, int(rng.choice(len(self.talker_shares), p=self.talker_shares)), count)


@dataclass(frozen=True)
class Splits:
    """`valid` has responses of its own. Where no talker is held out, it has those of `train`."""

    train: SceneMaterial
    valid: SceneMaterial
    held_out_responses: int
    held_out_talkers: int

    @classmethod
    def of(cls, run: Run, sources: Sources, conditions: Conditions, *, rooms: int) -> "Splits":
        """Decode `sources`, and make about `rooms` responses, or vary them from the measured ones."""
        train, valid = (
            load_material(sources, split, run.folder, must_hold_out=False) for split in ("train", "valid")
        )
        rooms, voices = min(rooms, MOST_ROOMS), valid if len(valid.mixer.talkers) else train
        return cls(
            SceneMaterial(
                replace(train.mixer, conditions=conditions),
                train.talker_shares,
                _made_responses(run, train, "train", rooms),
            ),
            SceneMaterial(
                replace(valid.mixer, talkers=voices.mixer.talkers, conditions=conditions),
                voices.talker_shares,
                _made_responses(run, valid, "valid", 4 + rooms // ROOMS_PER_HELD_OUT),
            ),
            len(valid.responses),
            len(valid.mixer.talkers),
        )


def _made_responses(run: Run, material: Material, split: str, count: int) -> Store:
    task = "Making rooms" if split == "train" else "Making held-out rooms"
    return made_store(
        [run.folder / split / f"rooms-{start}" for start in range(0, count, SHARD)],
        partial(_write_shard, material, run.seed(task), count),
        jobs=run.options.jobs,
        done=lambda shards: run.options.progress(task, min(shards * SHARD, count), count),
    )


def _write_shard(material: Material, seed: Sequence[int], count: int, index: int, shard: Path) -> None:
    rng = np.random.default_rng([*seed, index])
    write_shard(shard, ([_response(rng, material)] for _ in range(min(SHARD, count - index * SHARD))))


def _response(rng: Generator, material: Material) -> FloatArray:
    while rng.random() >= NO_ROOM_SHARE:
        response = random_placement(rng, material.responses, material.response_shares).response[:LONGEST]
        c50_db = decibels(np.sum(response[:EARLY] ** 2)) - decibels(np.sum(response[EARLY:] ** 2))
        if rng.random() < np.interp(c50_db, C50_DB, KEPT):
            return response
    return from_onset(through_transducers(rng, NO_ROOM))
