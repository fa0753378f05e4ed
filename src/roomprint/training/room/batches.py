"""Batches for stages II and III: windows of takes, and the groups that their pieces are pooled in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from roomprint.arrays import BoolArray, FloatArray, decibels
from roomprint.estimation import targets
from roomprint.estimation.features import FRONT_ENDS, PIECE_STEPS, STEP, WINDOW
from roomprint.estimation.rumble import rumble_share
from roomprint.training.room.recordings import Calls, Recording, Studio, take_count
from roomprint.training.room.takes import Take

# Shares of recordings.
SPEECHLESS_SHARE = 0.06
CALL_SHARE = 0.16

TURN_SHARE = 0.05  # of windows, that trade their ends with another recording's, as turns in a call do
LENGTHS = {
    WINDOW: 0.87,
    WINDOW * 3 // 4: 0.03,
    WINDOW // 2: 0.05,
    WINDOW * 3 // 8: 0.025,
    WINDOW // 4: 0.02,
    WINDOW // 8: 0.005,
}
FEWEST_SPEAKING_STEPS = 5  # for a window or a piece to count as speech
LONE_PIECE_WEIGHT = 0.25


@dataclass
class _Window:
    """`owners` says for each step which recording it is from."""

    samples: FloatArray
    speaking: BoolArray
    powers: FloatArray  # of speech and of noise, `(steps, 2)`
    owners: np.ndarray


@dataclass(frozen=True)
class Batches:
    studio: Studio
    calls: Calls
    front_end: str
    seed: Sequence[int]
    takes: int = 16  # per batch, of two windows each

    def __call__(self, step: int) -> dict[str, Any]:
        rng = np.random.default_rng([*self.seed, step])
        recordings, left = [], self.takes
        while left > 0:
            kind, room = rng.random(), int(rng.integers(len(self.studio.bank)))
            if kind < SPEECHLESS_SHARE:
                recording = self.studio.speechless(rng, room)
            elif kind < SPEECHLESS_SHARE + CALL_SHARE and len(self.calls):
                recording = self.calls.recording(rng, int(rng.integers(len(self.calls))))
            else:
                recording = self.studio.spoken(rng, room, min(left, take_count(rng)))
            recordings.append(Recording(recording.room, recording.takes[:left]))
            left -= len(recording.takes)
        return self.windows(recordings, int(rng.choice(list(LENGTHS), p=list(LENGTHS.values()))), rng)

    def windows(
        self, recordings: Sequence[Recording], length: int = WINDOW, rng: Generator | None = None
    ) -> dict[str, Any]:
        """Features and labels per window, and labels per group. `pooling` is `(groups, windows * pieces)`.

        Each window with speech is a group, and so are all of a recording's together. With `rng`, for
        training, so are some lone pieces, and some windows change rooms midway.
        """
        windows = [
            window
            for owner, recording in enumerate(recordings)
            for take in recording.takes
            for window in _cut(take.sounding(), length, owner)
        ]
        if rng:
            _trade_ends(rng, windows)
        starts = np.arange(0, length // STEP, PIECE_STEPS)
        speaking = np.stack([window.speaking for window in windows])
        owners = np.stack([window.owners[starts] for window in windows])
        groups = _groups(owners, np.add.reduceat(speaking, starts, axis=1, dtype=int), rng)
        pooling = np.array([members.ravel() for _, members, _ in groups], np.float32).reshape(-1, owners.size)
        powers = pooling @ np.concatenate([np.add.reduceat(window.powers, starts) for window in windows])
        chosen = np.array([owner for owner, _, _ in groups], int)

        def per_group(label: str) -> np.ndarray:
            means = [np.mean([getattr(take, label) for take in one.takes], axis=0) for one in recordings]
            return np.array(means, np.float32)[chosen]

        centred = (window.samples - window.samples.mean() for window in windows)
        rumble = np.array(list(map(rumble_share, centred)), np.float32).repeat(len(starts))
        snr_db = decibels(powers[:, 0]) - decibels(powers[:, 1])
        return {
            "features": np.stack([FRONT_ENDS[self.front_end](window.samples) for window in windows]),
            "speaking": speaking.astype(np.float32),
            "pooling": pooling,
            "weight": np.array([weight for _, _, weight in groups], np.float32),
            "recording": chosen,
            "room": np.array([recording.room for recording in recordings])[chosen],
            "present": per_group("bands_present") > 0.5,
            "rumble": pooling @ rumble / pooling.sum(axis=1),
            "snr_db": snr_db.clip(-15, targets.HIGHEST_SNR_DB).astype(np.float32),
            **{label: per_group(label) for label in ("room_snr_db", "clarity_gain_db", "suppressed")},
        }


def _cut(take: Take, length: int, owner: int) -> list[_Window]:
    steps, powers = length // STEP, np.column_stack([take.speech_power, take.noise_power])
    return [
        _Window(
            take.samples[first * STEP :][:length].copy(),
            take.speaking[first:][:steps].copy(),
            powers[first:][:steps].copy(),
            np.full(steps, owner),
        )
        for first in range(0, len(take.speaking) - steps + 1, steps)
    ]


def _trade_ends(rng: Generator, windows: list[_Window]) -> None:
    """Pairs of windows swap all that follows one of their pieces, at about each other's level."""
    pieces = len(windows[0].speaking) // PIECE_STEPS
    count = rng.binomial(len(windows) // 2, TURN_SHARE) if pieces > 1 else 0
    for pair in rng.choice(len(windows), (count, 2), replace=False):
        a, b = (windows[index] for index in pair)
        step = PIECE_STEPS * int(rng.integers(1, pieces))
        for window in a, b:
            window.samples *= np.float32(rng.uniform(0.6, 1.6) / (window.samples.std() + 1e-20))
        for name, at in ("samples", step * STEP), ("speaking", step), ("powers", step), ("owners", step):
            mine, theirs = getattr(a, name), getattr(b, name)
            mine[at:], theirs[at:] = theirs[at:].copy(), mine[at:].copy()


def _groups(
    owners: np.ndarray, spoken: np.ndarray, rng: Generator | None
) -> list[tuple[int, BoolArray, float]]:
    """Each group's recording, its pieces `(windows, pieces)`, and its weight in the loss."""
    groups = []
    for owner in np.unique(owners).tolist():
        own = (owners == owner) & (
            ((owners == owner) * spoken).sum(axis=1, keepdims=True) >= FEWEST_SPEAKING_STEPS
        )
        windows = np.flatnonzero(own.any(axis=1))
        for window in windows:
            members = own & (np.arange(len(own)) == window)[:, None]
            groups.append((owner, members, float(own[window].mean())))
            pieces = np.flatnonzero(members[window] & (spoken[window] >= FEWEST_SPEAKING_STEPS))
            if rng and len(pieces) and members.sum() > 1:
                groups.append(
                    (owner, members & (np.arange(own.shape[1]) == rng.choice(pieces)), LONE_PIECE_WEIGHT)
                )
        if len(windows) > 1:
            groups.append((owner, own, len(windows) ** 0.5))
    return groups
