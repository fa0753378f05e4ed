"""One function per result. Each trains what the study lacks, and gives its files' contents in order."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from experiments.blind_estimation import figures, scores
from experiments.blind_estimation.scores import Row
from experiments.blind_estimation.settings import CONTRASTIVE, END_TO_END, PROPOSED, UPPER_BOUND, Budget, Run
from experiments.blind_estimation.study import Study

SYSTEMS = PROPOSED, CONTRASTIVE, END_TO_END, UPPER_BOUND
SIZES, BIT_DEPTHS = (8, 32, 128, 512), (1, 2, 4, None)
REPEATED_CELL, REPEATS = (32, 2), 4

Contents = list[list[Row] | Figure]


def table1(study: Study, budget: Budget, seed: int) -> Contents:
    """Table 1: the four systems."""
    runs = [Run(system, budget.system, seed=seed) for system in SYSTEMS]
    study.outcomes(runs[:-1])  # the other runs need only these three's networks
    protocol, control = (
        dict(zip(SYSTEMS, study.outcomes([replace(run, all_labels=flag) for run in runs]), strict=True))
        for flag in (False, True)
    )
    truth, rooms = study.scored.clip_truth, study.scored.clip_rooms
    views = {
        "protocol": scores.system_rows(protocol, truth, rooms),
        "without_halls": scores.system_rows(protocol, scores.without_halls(truth), rooms),
        "all_labels": scores.system_rows(control, truth, rooms),
    }
    return [
        list(scores.band_rows(protocol, truth, np.mean)),
        list(scores.band_rows(protocol, truth, np.std)),
        [{"view": view} | row for view, rows in views.items() for row in rows],
    ]


def figure3(study: Study, budget: Budget, seed: int) -> Contents:
    """Figure 3: responses estimated from speech, by Table 1's proposed system."""
    [outcome] = study.outcomes([Run(PROPOSED, budget.system, seed=seed)])
    return [
        figures.reconstructions(outcome, study.scored),
        list(scores.reconstruction_rows(outcome, study.scored)),
    ]


def ablation(study: Study, budget: Budget, seed: int) -> Contents:
    """Figure 4: four latent sizes by four bit depths."""
    cells = _cells(
        study, [Run(PROPOSED, budget.cell, size, bits, seed) for size in SIZES for bits in BIT_DEPTHS]
    )
    return [figures.ablation(cells), cells]


def seeds(study: Study, budget: Budget, seed: int) -> Contents:
    """One cell of the ablation with four seeds, to show the noise."""
    runs = [Run(PROPOSED, budget.cell, *REPEATED_CELL, seed + repeat) for repeat in range(REPEATS)]
    return [[{"seed": run.seed} | cell for run, cell in zip(runs, _cells(study, runs), strict=True)]]


def _cells(study: Study, runs: list[Run]) -> list[Row]:
    return [
        {"dimensions": run.dimensions, "bits": run.bits or "none"} | scores.cell_scores(outcome, study.scored)
        for run, outcome in zip(runs, study.outcomes(runs), strict=True)
    ]


FILES = {
    table1: ("table1.csv", "table1_spread.csv", "table1_summary.csv"),
    figure3: ("figure3.png", "figure3.csv"),
    ablation: ("ablation.png", "ablation.csv"),
    seeds: ("ablation_seeds.csv",),
}
