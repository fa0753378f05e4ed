"""The paper's Figures 3 and 4."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from experiments.blind_estimation.clips import GRID, Clips
from experiments.blind_estimation.scores import Row
from experiments.blind_estimation.systems import Outcome
from roomprint.estimation.spectrogram import FLOOR_DB

EXAMPLE_QUANTILES = 0.25, 0.5, 0.9  # of the error, so that nobody picks the examples
CELL_TITLES = {
    "t60_mae": "T60 error, s",
    "c50_mae": "C50 error, dB",
    "reconstruction_mae_db": "Reconstruction error, dB",
}


def reconstructions(outcome: Outcome, scored: Clips) -> Figure:
    """Three responses beside their estimates from one clip each, above the histogram of all errors."""
    figure = Figure(figsize=(8, 7.5), layout="constrained")
    examples, below = figure.subfigures(2, height_ratios=(2.2, 1))
    axes = examples.subplots(len(EXAMPLE_QUANTILES), 2, sharex=True, sharey=True)
    errors_db = np.abs(outcome.decoded_db - scored.spectrograms_db).mean(axis=(1, 2))
    for pair, quantile in zip(axes, EXAMPLE_QUANTILES, strict=True):
        response = np.argsort(errors_db)[int(quantile * len(errors_db))]
        panels = {
            "True response": scored.spectrograms_db[response],
            f"From 4 s of speech: {errors_db[response]:.1f} dB off": outcome.decoded_db[response],
        }
        for axis, (title, levels_db) in zip(pair, panels.items(), strict=True):
            image = axis.pcolormesh(
                GRID.times_s, range(GRID.bands), levels_db, vmin=FLOOR_DB, vmax=0, cmap="magma"
            )
            axis.set_title(title, fontsize="medium")
        pair[0].set_yticks(range(0, GRID.bands, 5), [f"{hz / 1000:.1f}" for hz in GRID.points_hz[1:-1:5]])
        pair[0].set_ylabel("kHz")
    examples.supxlabel("Time, s", fontsize="medium")
    examples.colorbar(image, ax=axes, label="dB", aspect=40)

    axis = below.subplots()
    edges_db = np.linspace(0, max(outcome.blind_error_db.max(), outcome.informed_error_db.max()), 61)
    axis.hist(outcome.informed_error_db, edges_db, alpha=0.6, label="From true latents")
    axis.hist(outcome.blind_error_db, edges_db, alpha=0.6, label="From estimated latents")
    axis.set(xlabel="Mean absolute reconstruction error, dB", ylabel="Clips")
    axis.legend()
    return figure


def ablation(cells: Sequence[Row]) -> Figure:
    """Each score against the latent's size, with a line per bit depth."""
    figure = Figure(figsize=(9, 3), layout="constrained")
    for axis, (score, title) in zip(figure.subplots(1, len(CELL_TITLES)), CELL_TITLES.items(), strict=True):
        for bits in dict.fromkeys(cell["bits"] for cell in cells):
            line = {str(cell["dimensions"]): cell[score] for cell in cells if cell["bits"] == bits}
            axis.plot(list(line), list(line.values()), "o-", label=str(bits))
        axis.set_title(title, fontsize="medium")
        axis.set_xlabel("Dimensions")
    figure.legend(*axis.get_legend_handles_labels(), title="Bits", loc="outside right center")
    return figure
