"""A set of trained HMMs: the streams' mixtures on one set of states."""

import io
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from roomprint.arrays import FloatArray
from roomprint.recognition.context import ContextMixtures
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
    masked: ContextMixtures | None = None
    """Of the cepstra that a mask leaves in rooms and noise. The other two know dry speech alone."""

    def to_npz(self) -> bytes:
        """Everything but the vocabulary, which a model's description holds."""
        arrays = {"stays": self.stays}
        streams = {stream: getattr(self, stream) for stream in STREAMS}
        if self.masked:
            arrays["masked_projection"], streams["masked"] = self.masked.projection, self.masked.mixtures
        for stream, mixtures in streams.items():
            arrays |= {f"{stream}_{field.name}": getattr(mixtures, field.name) for field in fields(Mixtures)}
        file = io.BytesIO()
        np.savez(file, **arrays)  # type: ignore[arg-type]
        return file.getvalue()

    @classmethod
    def from_npz(cls, path: Path, vocabulary: Vocabulary) -> "Hmms":
        with np.load(path) as arrays:

            def mixtures(stream: str) -> Mixtures:
                return Mixtures(*(arrays[f"{stream}_{field.name}"] for field in fields(Mixtures)))

            if len(arrays["stays"]) != vocabulary.other + 1:
                raise ValueError("the states are not those of the words")
            projection = arrays.get("masked_projection")
            masked = None if projection is None else ContextMixtures(projection, mixtures("masked"))
            return cls(vocabulary, arrays["stays"], mixtures("spectral"), mixtures("cepstral"), masked)
