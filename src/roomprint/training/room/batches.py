"""Batches for stages II and III: windows of scenes, and the groups that they are pooled in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from roomprint.arrays import BoolArray, FloatArray
from roomprint.estimation import targets
from roomprint.estimation.features import FRONT_ENDS, STEP, WINDOW
from roomprint.estimation.silence import sounding
from roomprint.rows import RATE_HZ
from roomprint.simulation.mixer import SCENE, Mixer, Scene
from roomprint.training.room.bank import Bank

SPEECHLESS = 0.07  # share of recordings
FEWEST_SPEAKING_STEPS = 5  # for a window to count as speech
DRIEST_FOR_ROOMY_DB = 19.0  # in a drier room, a talker's own would be what is heard


@dataclass(frozen=True)
class Recording:
    """Scenes that share a response of the bank. Without speech, `room` is only where they sounded."""

    room: int
    scenes: list[Scene]


@dataclass(frozen=True)
class Batches:
    bank: Bank
    mixer: Mixer
    talker_shares: FloatArray
    roomy: BoolArray  # talkers whose recordings carry some of their own room
    front_end: str
    seed: int
    scenes: int = 16

    def __call__(self, step: int) -> dict[str, Any]:
        rng = np.random.default_rng([self.seed, step])
        recordings, left = [], self.scenes
        while left:
            count = min(left, rng.choice([1, 2, 4], p=[0.85, 0.07, 0.08]))
            room = int(rng.integers(len(self.bank)))
            if rng.random() < SPEECHLESS:
                response = self.bank.responses[room] if rng.random() < 0.6 else np.ones(1, np.float32)
                recordings.append(Recording(room, self.mixer.scenes(rng, response, None)))
            else:
                recordings.append(self.recording(rng, room, count))
            left -= len(recordings[-1].scenes)
        return self.windows(recordings, WINDOW // rng.choice([1, 2, 4, 8], p=[0.88, 0.07, 0.035, 0.015]))

    def recording(self, rng: Generator, room: int, scenes: int) -> Recording:
        too_dry = self.bank.targets[room, targets.C50_MID] > DRIEST_FOR_ROOMY_DB and not self.roomy.all()
        shares = self.talker_shares * ~(self.roomy & too_dry)
        talker = int(rng.choice(len(shares), p=shares / shares.sum()))
        return Recording(room, self.mixer.scenes(rng, self.bank.responses[room], talker, scenes))

    def windows(self, recordings: Sequence[Recording], length: int = WINDOW) -> dict[str, Any]:
        """Features and labels per window, and labels per group. `pooling` is `(groups, windows)`.

        Each window with speech is a group, and so are all of a recording's together.
        """
        front_end = FRONT_ENDS[self.front_end]
        features: list[FloatArray] = []
        speaking, groups = [], []
        for index, recording in enumerate(recordings):
            spoken = []
            for scene in recording.scenes:
                for samples, steps in zip(*_cut(scene, length), strict=True):
                    if steps.sum() >= FEWEST_SPEAKING_STEPS:
                        spoken.append(len(features))
                    features.append(front_end(samples))
                    speaking.append(steps)
            groups += [(index, [window]) for window in spoken] + [(index, spoken)] * (len(spoken) > 1)
        pooling = np.zeros((len(groups), len(features)), np.float32)
        for row, (_, members) in zip(pooling, groups, strict=True):
            row[members] = 1
        owners = np.array([index for index, _ in groups], int)
        return {
            "features": np.stack(features),
            "speaking": np.stack(speaking).astype(np.float32),
            "pooling": pooling,
            "recording": owners,
            "room": np.array([recording.room for recording in recordings])[owners],
            "present": np.array([r.scenes[0].bands_present for r in recordings])[owners],
            "snr_db": np.minimum([r.scenes[0].snr_db for r in recordings], targets.HIGHEST_SNR_DB).astype(
                np.float32
            )[owners],
        }


def _cut(scene: Scene, length: int) -> tuple[FloatArray, BoolArray]:
    """A scene's windows and their labels. What a gate silenced is cut out, as it is in use."""
    samples, speaking = scene.samples, scene.speaking
    keep = sounding(samples, RATE_HZ)
    if keep.any() and not keep.all():
        kept = np.resize(np.flatnonzero(keep), SCENE)
        samples, speaking = samples[kept], speaking[kept[STEP // 2 :: STEP] // STEP]
    return samples.reshape(-1, length), speaking.reshape(-1, length // STEP)
