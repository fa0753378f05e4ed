"""All that decides a room model, apart from its material."""

from dataclasses import dataclass, replace
from pathlib import Path

from roomprint.errors import UsageError
from roomprint.estimation.architecture import ARCHITECTURES, Architecture
from roomprint.estimation.intervals import COVERAGE

LEARNING_RATE, FINE_TUNING_RATE = 1.4e-3, 5e-4
STEPS_PER_CALL = 12


@dataclass(frozen=True)
class Recipe:
    """`steps` are stage II's; the other stages take their shares of that. `chosen` fills in the defaults."""

    architecture: Architecture | None
    """None keeps that of `init`."""
    steps: int
    rooms: int
    """Responses to make, or to vary from the measured ones."""
    calls: int
    """Recordings to pass through noise suppressors."""
    batch_size: int
    """Takes of 8 s."""
    repeats: int
    """Steps that each batch serves."""
    learning_rate: float
    coverage: float
    """Of the held-out truths, by their intervals."""
    seed: int
    init: Path | None
    """A model to start from. Its latent space is kept, so that its embeddings and heads stay valid."""
    grow: bool
    """Whether a starting model without the default's context path is given one."""

    @classmethod
    def chosen(
        cls,
        *,
        architecture: str = "default",
        dimensions: int | None = None,
        bits: int | None = None,
        steps: int = 20_000,
        rooms: int | None = None,
        calls: int | None = None,
        batch_size: int | None = None,
        repeats: int = 2,
        learning_rate: float | None = None,
        coverage: float = COVERAGE,
        seed: int = 0,
        init: Path | None = None,
        grow: bool = False,
    ) -> "Recipe":
        if init and (architecture != "default" or dimensions or bits):
            raise UsageError("--init keeps its model's architecture, dimensions and bits")
        named = ARCHITECTURES[architecture]
        return cls(
            architecture=None
            if init
            else replace(named, dimensions=dimensions or named.dimensions, bits=bits),
            steps=steps,
            rooms=rooms or min(max(steps, 100), 40_000),
            calls=steps // STEPS_PER_CALL if calls is None else calls,
            batch_size=batch_size or 16,
            repeats=repeats,
            learning_rate=learning_rate or (FINE_TUNING_RATE if init else LEARNING_RATE),
            coverage=coverage,
            seed=seed,
            init=init,
            grow=grow,
        )
