"""All that decides a recogniser, apart from its material."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from roomprint.errors import UsageError
from roomprint.metrics.words import transcript_words


@dataclass(frozen=True)
class Recipe:
    """`chosen` makes one from the options of `train recognizer`."""

    words: Sequence[str] = ()
    """The vocabulary; by default every word of the transcripts."""
    steps: int = 600
    """Of the neural stream; 0 leaves it out."""
    batch_size: int = 24
    """Word strings of 2.4 s, or as much audio in shorter or longer ones."""
    repeats: int = 2
    """Steps that each batch serves."""
    width: float = 1.0
    """Multiplies the widths of the neural stream's layers."""
    learning_rate: float = 3e-3
    seed: int = 0
    init: Path | None = None
    """A recogniser that lends its network, its silence and the words in common."""

    def __post_init__(self) -> None:
        if self.init and self.width != 1:
            raise UsageError("a starting model keeps its width; --width needs --from-scratch")

    @classmethod
    def chosen(
        cls, *, words: str = "", init: Path | None = None, from_scratch: bool = False, **settings: Any
    ) -> "Recipe":
        """`words` are parted by commas or spaces. The start is the shipped model unless another is named."""
        if init and from_scratch:
            raise UsageError("--init and --from-scratch exclude each other")
        start = None if from_scratch else init or Path("shipped")
        return cls(transcript_words(words.replace(",", " ")), init=start, **settings)
