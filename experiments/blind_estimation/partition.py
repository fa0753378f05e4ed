"""Three parts that share no room and no talker: for stages I and II, for stage III, and for scoring."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from roomprint.errors import RoomprintError
from roomprint.training.room.material import Groups, Sources, split_groups

FOLDS = 8


@dataclass(frozen=True)
class Part:
    rooms: Groups
    talkers: Groups


def partition(sources: Sources, split: str) -> dict[str, Part]:
    """The first two parts are halves of the `train` split, and the last is `split`."""
    rooms = _divided(sources.responses, "room", split, fewest=(2, FOLDS, 2))
    talkers = _divided(sources.speech, "speaker", split, fewest=(1, 1, 1))
    return dict(zip(("upstream", "downstream", "scored"), map(Part, rooms, talkers), strict=True))


def _divided(paths: Sequence[Path], column: str, split: str, fewest: tuple[int, int, int]) -> list[Groups]:
    training, scored = (split_groups(paths, column, name, held_out=split) for name in ("train", split))
    shuffled = [training[index] for index in np.random.default_rng(0).permutation(len(training))]
    downstream = max(len(training) // 2, fewest[1])
    if len(training) < fewest[0] + downstream or len(scored) < fewest[2]:
        raise RoomprintError(
            f"too few {column}s: {len(training)} to train on and {len(scored)} to score, "
            f"where the protocol needs {fewest[0] + fewest[1]} and {fewest[2]}; a subfolder counts as one"
        )
    return [shuffled[downstream:], shuffled[:downstream], scored]
