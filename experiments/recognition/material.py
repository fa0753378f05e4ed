"""Lone words, and recognisers that were trained on ten of them."""

import csv
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.front_ends import CACHE
from experiments.room.bench import Bench
from roomprint.api.models import model_of
from roomprint.corpora.inputs import Item, read_inputs

COMMANDS = ("yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go")


@dataclass(frozen=True)
class LoneWords:
    own: list[Item]
    others: list[Item]

    @classmethod
    def of(cls, bench: Bench, model: Path | None = None) -> "LoneWords":
        words, items = model_of("recognizer", model).vocabulary.words, bench.table("commands")
        return cls(
            *([item for item in items if (item.text("text") in words) == own] for own in (True, False))
        )


def commands_model(bench: Bench, *, with_others: bool) -> Path:
    """Trained by the command's defaults on the training split, with its other words or without them."""
    folder = CACHE / model_of("recognizer", None).id / ("with-others" if with_others else "commands-alone")
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        rows = [
            (Path(item.path).absolute(), item.text("text"), item.text("speaker"))
            for item in read_inputs(bench.corpus / "commands.csv")
            if item.text("split") == "train" and (with_others or item.text("text") in COMMANDS)
        ]
        with (manifest := folder.with_suffix(".csv")).open("w", newline="") as file:
            csv.writer(file).writerows([("path", "text", "speaker"), *rows])
        command = "train", "recognizer", manifest, "--words", ",".join(COMMANDS), "--resume", "-o", folder
        subprocess.run([sys.executable, "-m", "roomprint", *command], check=True, capture_output=True)
    return folder
