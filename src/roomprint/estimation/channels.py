"""Listen for the channel with the most speech, without hearing the same speech twice.

The channels of most recordings rise and fall together, so they hold as much speech as each other. While
they do, only the loudest is listened to. A channel that goes its own way takes over what was heard so far.
"""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np

from roomprint.arrays import BoolArray, FloatArray, decibels

STRETCH_S = 0.256, 4.096  # over which channels are compared: the longer, unless that takes too much memory
MOST_SAMPLES = 2**22
FRAME_S = 0.064
DEPTH_DB = 50  # below a channel's loudest frame, where levels no longer count
ALIKE_LEVEL_DB = (-6, 3)  # of a channel against the one that is listened to
ALIKE_SPREAD = 0.55  # of the difference between their levels, against the spread of the levels themselves
STEADY_DB = 1.0  # a difference that spreads less is that of two steady noises


class Hearer(Protocol):
    def push(self, block: FloatArray) -> Any: ...


H = TypeVar("H", bound=Hearer)


def candidates(
    blocks: Iterable[FloatArray], channels: Sequence[int], rate_hz: int, new: Callable[[], H]
) -> dict[int, H]:
    """Push `(channels, time)` blocks to a hearer for each of `channels` that may have the most speech."""
    hearers: dict[int, H] = {}
    leader, followers = channels[0], list(channels[1:])
    length = round(min(max(MOST_SAMPLES / len(channels), STRETCH_S[0] * rate_hz), STRETCH_S[1] * rate_hz))
    for block in _stretches(blocks, length) if followers else blocks:
        if followers:
            levels_db = _levels_db(block, round(FRAME_S * rate_hz))
            if not hearers:
                leader = max(channels, key=lambda channel: np.sum(10 ** (levels_db[channel] / 10)))
                followers = [channel for channel in channels if channel != leader]
                hearers[leader] = new()
            alike = _alike(levels_db, leader)
            hearers |= {
                channel: copy.deepcopy(hearers[leader]) for channel in followers if not alike[channel]
            }
            followers = [channel for channel in followers if alike[channel]]
        hearers = hearers or {leader: new()}
        for channel, hearer in hearers.items():
            hearer.push(block[channel])
    return dict(sorted(hearers.items())) or {leader: new()}


def _stretches(blocks: Iterable[FloatArray], length: int) -> Iterator[FloatArray]:
    """Blocks of `length`; the last one takes the rest too."""
    held: list[FloatArray] = []
    for block in blocks:
        held.append(block)
        if sum(part.shape[1] for part in held) >= 2 * length:
            joined = np.concatenate(held, axis=1) if len(held) > 1 else block
            whole = (joined.shape[1] // length - 1) * length
            yield from np.split(joined[:, :whole], whole // length, axis=1)
            held = [joined[:, whole:]]
    if held:
        yield np.concatenate(held, axis=1) if len(held) > 1 else held[0]


def _levels_db(block: FloatArray, length: int) -> FloatArray:
    """Of each frame without its offset, `(channels, frames)`."""
    length = min(length, block.shape[1])
    frames = block[:, : block.shape[1] // length * length].reshape(len(block), -1, length)
    means = np.einsum("cft->cf", frames).astype(float) / length
    levels_db = decibels(np.einsum("cft,cft->cf", frames, frames) / length - means**2)
    return np.maximum(levels_db, levels_db.max(axis=1, keepdims=True) - DEPTH_DB)


def _alike(levels_db: FloatArray, leader: int) -> BoolArray:
    differences_db = levels_db - levels_db[leader]
    offsets_db = differences_db.mean(axis=1)
    in_step = differences_db.std(axis=1) < np.maximum(ALIKE_SPREAD * levels_db.std(axis=1), STEADY_DB)
    return in_step & (ALIKE_LEVEL_DB[0] < offsets_db) & (offsets_db < ALIKE_LEVEL_DB[1])
