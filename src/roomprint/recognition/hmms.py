"""A set of trained HMMs: both streams' mixtures on one set of states."""

import io
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from roomprint.arrays import FloatArray
from roomprint.recognition.grammar import Vocabulary
from roomprint.recognition.mixtures import Mixtures

STREAMS = ("spectral", "cepstral")


@dataclass(frozen=True)
class Hmms:
    """The mixtures' states are the words', then the classes of silence, then those of other sound."""

    vocabulary: Vocabulary
    stays: FloatArray  # per column of the scores, the probability of staying for another frame
    spectral: Mixtures
    cepstral: Mixtures

    def to_npz(self) -> bytes:
        """Everything but the vocabulary, which a model's description holds."""
        arrays = {
            f"{stream}_{field.name}": getattr(getattr(self, stream), field.name)
            for stream in STREAMS
            for field in fields(Mixtures)
        }
        file = io.BytesIO()
        np.savez(file, stays=self.stays, **arrays)
        return file.getvalue()

    @classmethod
    def from_npz(cls, path: Path, vocabulary: Vocabulary) -> "Hmms":
        with np.load(path) as arrays:
            streams = [
                Mixtures(*(arrays[f"{stream}_{f.name}"] for f in fields(Mixtures))) for stream in STREAMS
            ]
            if len(arrays["stays"]) != vocabulary.other + 1:
                raise ValueError("the states are not those of the words")
            return cls(vocabulary, arrays["stays"], *streams)
