"""What a study is made of: its data, its budget, and the models that it trains."""

from dataclasses import dataclass

CLIP_S = 4
PROPOSED, CONTRASTIVE, END_TO_END, UPPER_BOUND = "proposed", "contrastive", "end_to_end", "upper_bound"


@dataclass(frozen=True)
class Protocol:
    """How the user's responses and speech become labelled clips."""

    vary_to: int  # variations top the measured training responses up to this many
    hours: float  # of clips for stage II
    downstream_hours: float  # of clips for stage III's folds
    scored_clips: int  # per scored response
    t60: str = "decayfitnet"  # a key of `truth.T60_TRUTHS`
    split: str = "test"  # the rooms and talkers that are scored


@dataclass(frozen=True)
class Schedule:
    autoencoder_steps: int
    encoder_steps: int
    downstream_steps: int  # of each fold
    batch_size: int  # of stages I and II


@dataclass(frozen=True)
class Run:
    """One system, trained once."""

    system: str
    schedule: Schedule
    dimensions: int = 512
    bits: int | None = None
    seed: int = 0
    all_labels: bool = False  # stage III also learns from stage II's clips, as the end-to-end system does

    def __str__(self) -> str:
        name = f"{self.system}-{self.dimensions}-{self.bits or 'none'}-seed{self.seed}"
        return name + "-all-labels" * self.all_labels


@dataclass(frozen=True)
class Budget:
    protocol: Protocol
    system: Schedule  # of each system of Table 1
    cell: Schedule  # of each cell of the ablation


BUDGETS = {
    "tiny": Budget(Protocol(0, 0.02, 0.04, 2), Schedule(2, 2, 2, 8), Schedule(1, 1, 1, 8)),
    "two-cores": Budget(
        Protocol(6000, 20, 7, 16), Schedule(3000, 10_000, 400, 32), Schedule(800, 2400, 400, 32)
    ),
    "paper": Budget(
        Protocol(6000, 20, 20, 16), Schedule(4000, 12_000, 800, 128), Schedule(4000, 12_000, 800, 128)
    ),
}
