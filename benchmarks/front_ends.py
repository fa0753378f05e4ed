"""The ways of cleaning 16 kHz speech that are compared. The peers are slow, so what they make is kept."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

import roomprint
from benchmarks import peers
from roomprint.arrays import FloatArray
from roomprint.rows import RATE_HZ

FrontEnd = Callable[[FloatArray], FloatArray]

CACHE = Path("build")


def kept(peer: FrontEnd) -> FrontEnd:
    def front_end(samples: FloatArray) -> FloatArray:
        path = CACHE / peer.__name__ / f"{hashlib.sha256(samples.tobytes()).hexdigest()}.npy"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            np.save(path, peer(samples))
        return np.load(path)

    return front_end


def enhance(**options: object) -> FrontEnd:
    return lambda samples: roomprint.enhance(samples, sample_rate=RATE_HZ, **options).samples


FRONT_ENDS: dict[str, FrontEnd] = {
    "none": lambda samples: samples,
    "nara_wpe": kept(peers.nara_wpe),
    "deepfilternet": kept(peers.deepfilternet),
    "enhance": enhance(),
    "denoise": enhance(denoise=True),
}
