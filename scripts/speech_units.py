"""Write a manifest of excerpts of the corpus's training speech, with model-labelled speech sounds.

    python scripts/speech_units.py CORPUS OUT.csv

The `units` of a row name a cluster of wav2vec 2.0's hidden states for each 20 ms. Needs `transformers`.
"""

import csv
import sys
from pathlib import Path

import numpy as np
import soundfile
import torch
from scipy.cluster.vq import kmeans2, vq
from transformers import Wav2Vec2Model

from roomprint.rows import RATE_HZ
from roomprint.training.devices import fast_precision

TEACHER, LAYERS = "facebook/wav2vec2-base-960h", 8  # the middle layers follow speech sounds most closely
EXCERPT_S, EVERY_S = 5, 15
UNITS = 128
CLUSTERED_FRAMES = 40_000


def excerpts(corpus):
    with (corpus / "speech.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "train"]
    for row in rows:
        samples, _ = soundfile.read(corpus / row["path"], dtype="float32")
        for offset_s in range(1, len(samples) // RATE_HZ - EXCERPT_S, EVERY_S):
            part = samples[offset_s * RATE_HZ :][: EXCERPT_S * RATE_HZ]
            yield [corpus / row["path"], "", row["speaker"], offset_s, EXCERPT_S], part


@torch.no_grad()
def hidden_states(teacher, samples):
    with fast_precision(teacher.device):
        states = teacher(torch.from_numpy(samples / samples.std())[None]).last_hidden_state
    return states[0].half().numpy()


if __name__ == "__main__":
    corpus, out = (Path(argument).resolve() for argument in sys.argv[1:])
    teacher = Wav2Vec2Model.from_pretrained(TEACHER, num_hidden_layers=LAYERS).eval()
    rows, states = zip(*((row, hidden_states(teacher, part)) for row, part in excerpts(corpus)), strict=True)
    rng = np.random.default_rng(0)
    sample = rng.choice(np.concatenate(states), CLUSTERED_FRAMES, replace=False).astype(np.float32)
    mean, spread = sample.mean(axis=0), sample.std(axis=0)
    centres, _ = kmeans2((sample - mean) / spread, UNITS, iter=20, minit="points", seed=rng)
    with out.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["path", "text", "speaker", "offset_s", "duration_s", "units"])
        for row, own in zip(rows, states, strict=True):
            writer.writerow([*row, " ".join(map(str, vq((own - mean) / spread, centres)[0]))])
