"""Write the manifests of speech and other sounds that the shipped room model is trained on.

    python scripts/room_manifests.py CORPUS SHARE OUT

SHARE is the `usr/share` folder that holds the Debian packages named in the model card.
"""

import csv
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOMY_SOURCES = {"librispeech", "kerstin"}
NOT_SPEECH = re.compile(r"silence/|beep|2tone|jingle|tt-monkeys\.|confbridge-(join|leave)\.")
MUSIC = (
    "asterisk/moh/*.g722",
    "hyperrogue/music/hr3-*.ogg",
    "games/singularity/music/*.ogg",
    "planetblupi/music/*.ogg",
    "scummvm/drascula/audio/*[1-7].ogg",
)


def table(corpus: Path, name: str) -> Iterator[dict[str, str]]:
    with (corpus / name).open(newline="") as file:
        for row in csv.DictReader(file):
            yield row | {"path": str(corpus / row["path"])}


def speech(corpus: Path, share: Path) -> Iterator[tuple[object, ...]]:
    yield "path", "split", "speaker", "roomy"
    for row in table(corpus, "speech.csv"):
        yield row["path"], row["split"], row["speaker"], int(row["source"] in ROOMY_SOURCES)
    for row in table(corpus, "digits.csv"):
        if row["split"] == "train" and row["source"] != "fsdd":  # which stops at 4 kHz
            yield row["path"], "train", row["source"], 1
    for voice in sorted((share / "asterisk/sounds").glob("*_*_*")):
        for path in sorted(voice.rglob("*.g722")):
            if path.stat().st_size and not NOT_SPEECH.search(str(path)):
                yield path, "train", voice.name.split("_")[-1], 0


def sounds(corpus: Path, share: Path) -> Iterator[tuple[object, ...]]:
    yield "path", "split", "duration_s"
    for row in table(corpus, "sounds.csv"):
        # The long training files are listed thrice, to weigh as much as the many pieces of music.
        yield from [(row["path"], row["split"], "")] * (3 if row["split"] == "train" else 1)
    for pattern in MUSIC:
        for path in sorted(share.glob(pattern)):
            yield path, "train", 90


if __name__ == "__main__":
    corpus, share, out = (Path(argument).resolve() for argument in sys.argv[1:])
    out.mkdir(parents=True, exist_ok=True)
    for rows in speech, sounds:
        with (out / f"{rows.__name__}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows(corpus, share))
