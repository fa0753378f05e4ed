"""What a room model's description says about its networks."""

from dataclasses import dataclass

FULL_EVIDENCE_S = 32.8  # the longest stretch that pooling is trained on; more is averaged down to this


@dataclass(frozen=True)
class Architecture:
    front_end: str = "multiresolution"  # a key of `features.FRONT_ENDS`; it also chooses the speech encoder
    grid: str = "warped"  # a key of `spectrogram.GRIDS`
    dimensions: int = 64
    bits: int | None = None  # scalar quantisation of the latent


ARCHITECTURES = {
    "default": Architecture(),
    "paper": Architecture(front_end="paper", grid="paper", dimensions=512),
}
