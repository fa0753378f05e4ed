"""What a room model's description says about its networks."""

from collections.abc import Sequence
from dataclasses import dataclass

FULL_EVIDENCE_S = 32.8  # the longest stretch that pooling is trained on; more is averaged down to this


@dataclass(frozen=True)
class Architecture:
    """The defaults are what a description means where it names no value."""

    front_end: str = "multiresolution"  # a key of `features.FRONT_ENDS`; it also chooses the speech encoder
    grid: str = "warped"  # a key of `spectrogram.GRIDS`
    dimensions: int = 64
    bits: int | None = None  # scalar quantisation of the latent
    channels: Sequence[int] = (32, 48, 64)  # of the default encoder, at steps of 16, 32 and 64 ms
    context: int = 0  # the width of its path across all rows and the whole window; 0 leaves that out
    projector: int = 320  # the width of the network after pooling


ARCHITECTURES = {
    "default": Architecture(context=96),
    "paper": Architecture(front_end="paper", grid="paper", dimensions=512),
}
