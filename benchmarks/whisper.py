"""Whisper's word error on reverberant speech: unprocessed, after each peer, and after `enhance`.

    python -m benchmarks.whisper TRUTH.csv... [--whisper tiny] [--front-end enhance]

Each manifest has the columns `path` and `text`, and gives one column of the table.
"""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor, logging

from benchmarks import front_ends
from benchmarks.front_ends import CACHE
from roomprint.arrays import FloatArray
from roomprint.corpora.inputs import read_inputs
from roomprint.metrics.words import word_error_rate
from roomprint.rows import RATE_HZ
from roomprint.training.devices import fast_precision
from roomprint.training.loading import load_mono

BATCH = 10
PEAK = 0.5
FRONT_ENDS = front_ends.FRONT_ENDS | {"denoise-0.85": front_ends.enhance(denoise=True, strength=0.85)}


class Whisper:
    """Greedy English transcripts, kept in the folder `cache` under a hash of the audio."""

    def __init__(self, size: str, cache: Path) -> None:
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        self.processor = WhisperProcessor.from_pretrained(f"openai/whisper-{size}")
        self.model = WhisperForConditionalGeneration.from_pretrained(f"openai/whisper-{size}")
        cache.mkdir(parents=True, exist_ok=True)
        self.path = cache / f"{size}.json"
        self.known: dict[str, str] = json.loads(self.path.read_bytes()) if self.path.exists() else {}

    def transcripts(self, clips: Sequence[FloatArray]) -> list[str]:
        keys = [hashlib.sha256(clip.tobytes()).hexdigest() for clip in clips]
        new = sorted((i for i, key in enumerate(keys) if key not in self.known), key=lambda i: len(clips[i]))
        for start in range(0, len(new), BATCH):
            batch = new[start : start + BATCH]
            self.known |= zip([keys[i] for i in batch], self._heard([clips[i] for i in batch]), strict=True)
            self.path.write_text(json.dumps(self.known))
        return [self.known[key] for key in keys]

    def _heard(self, clips: Sequence[FloatArray]) -> list[str]:
        """A limit on the tokens per second keeps a repetition loop from deciding the score."""
        limits = [10 + int(7 * len(clip) / RATE_HZ) for clip in clips]
        scaled = [clip * (PEAK / np.abs(clip).max()) for clip in clips]
        features = self.processor(scaled, sampling_rate=RATE_HZ, return_tensors="pt").input_features
        with torch.no_grad(), fast_precision(features.device):
            tokens = self.model.generate(
                features, language="en", task="transcribe", max_new_tokens=max(limits)
            )
        return [
            self.processor.decode(row[:limit], skip_special_tokens=True)
            for row, limit in zip(tokens, limits, strict=True)
        ]


@click.command()
@click.argument("manifests", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--whisper", "sizes", multiple=True, default=("tiny", "base"), show_default=True)
@click.option(
    "--front-end", "names", multiple=True, type=click.Choice(list(FRONT_ENDS)), default=list(FRONT_ENDS)
)
@click.option("--cache", type=click.Path(path_type=Path), default=CACHE / "whisper", show_default=True)
def main(manifests: tuple[Path, ...], sizes: tuple[str, ...], names: tuple[str, ...], cache: Path) -> None:
    """Print word error in per cent as a Markdown table."""
    columns = [list(read_inputs(manifest)) for manifest in manifests]
    print(f"| Whisper | Front end | {' | '.join(manifest.parent.name for manifest in manifests)} |")
    print("|---" * (2 + len(columns)) + "|")
    for size in sizes:
        whisper = Whisper(size, cache)
        for name in names:
            cells = []
            for items in columns:
                texts = whisper.transcripts([FRONT_ENDS[name](load_mono(item)) for item in items])
                cells.append(f"{100 * word_error_rate([item.columns['text'] for item in items], texts):.1f}")
            print(f"| {size} | {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
