"""The clips of one condition, with all that the systems need of them."""

from dataclasses import dataclass

import numpy as np

from roomprint.corpora.inputs import Item, read_inputs
from roomprint.recognition import HOP
from roomprint.recognition.ratemap import rate_map
from roomprint.recognition.scoring import Features
from roomprint.recognition.utterances import cut, levels_db, stretches
from roomprint.rows import RATE_HZ
from roomprint.simulation.conditions import ROOM_ALONE
from roomprint.simulation.mixer import Mixer
from roomprint.simulation.variations import from_onset
from roomprint.training.loading import load_mono

CONDITIONS = ("dry", "moderate", "strong", "noisy")
LEAD_IN = RATE_HZ // 4  # the zeros that the benchmark puts before the speech


@dataclass(frozen=True)
class Clip:
    text: str
    path: str
    features: Features
    clean_rates: np.ndarray  # of the direct sound and the early reflections, on the scale of `features`


def read_condition(benchmark, condition, corpus):
    """`benchmark/digits-<condition>/truth.csv` names each clip's dry `source` and `response` in `corpus`."""
    return [_clip(item, corpus) for item in read_inputs(benchmark / f"digits-{condition}" / "truth.csv")]


def _clip(item, corpus):
    heard = clean = load_mono(item)
    if item.text("response"):
        source, response = (load_mono(Item(str(corpus / item.text(name)))) for name in ("source", "response"))
        dry, response = np.pad(source, (LEAD_IN, len(heard)))[: len(heard)], from_onset(response)
        scene = Mixer(conditions=ROOM_ALONE).scene(np.random.default_rng(0), dry, response)
        clean = scene.early * (heard @ scene.reverberant / (scene.reverberant @ scene.reverberant))
    found = stretches(levels_db(heard))
    limits = (found[0][0], found[-1][1]) if found else (0, len(heard) // HOP)
    samples, clean_samples = cut(heard, *limits), cut(clean, *limits)
    # `cut` scales each to a peak of one, which would lose their ratio.
    ratio = np.abs(clean).max() / np.abs(heard).max()
    return Clip(item.text("text"), item.path, Features(samples), rate_map(clean_samples * ratio))
