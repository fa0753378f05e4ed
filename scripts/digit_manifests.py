"""Write the manifest that the shipped digit recogniser is trained on, and one of held-out speakers.

    python scripts/digit_manifests.py CORPUS SHARE VOICES OUT [--hold-out]

SHARE is the `usr/share` folder of Debian's asterisk-core-sounds-*-g722, VOICES the folder that
`digit_voices.py` wrote. With --hold-out, every fifth AN4 training speaker goes to OUT/held_out.csv,
beside the valid split, for choosing settings.
"""

import argparse
import csv
import re
from pathlib import Path

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
EXCERPT_S = 5


def table(path):
    with path.open(newline="") as file:
        return [row | {"path": path.parent / row["path"]} for row in csv.DictReader(file)]


def recorded(corpus, held_out):
    """AN4 is the only source of connected digits by many adults, so it is listed twice."""
    for row in table(corpus / "digits.csv"):
        if row["split"] != "train" or row["speaker"] in held_out:
            continue
        if row["source"] == "fsdd" and int(row["path"].stem.split("_")[-1]) >= 8:
            continue  # or its six speakers would say half of all the digits
        line = row["path"], re.sub(r"\bo\b", "oh", row["text"]), row["speaker"]
        yield from [line] * (2 if row["source"] == "an4" else 1)


def studio(share):
    folder = share / "asterisk/sounds/en_US_f_Allison/digits"
    for name, word in [*enumerate(DIGITS), ("oh", "oh")]:
        yield from [(folder / f"{name}.g722", word, "allison")] * 2


def other(corpus):
    """Excerpts without text: other speech, noise and sounds, which must give no words."""
    for name, every_s in ("speech.csv", 14), ("noise.csv", 35), ("sounds.csv", 7):
        for row in table(corpus / name):
            if row["split"] == "train":
                for offset_s in range(1, int(float(row["seconds"])) - EXCERPT_S, every_s):
                    yield row["path"], "", row["path"].stem, offset_s, EXCERPT_S


def write(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["path", "text", "speaker", "offset_s", "duration_s"])
        writer.writerows((*row, "", "")[:5] for row in rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in "corpus", "share", "voices", "out":
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--hold-out", action="store_true")
    arguments = parser.parse_args()
    corpus, out = arguments.corpus, arguments.out
    out.mkdir(parents=True, exist_ok=True)

    an4 = [row for row in table(corpus / "digits.csv") if row["source"] == "an4"]
    speakers = sorted({row["speaker"] for row in an4 if row["split"] == "train"})
    held_out = set(speakers[2::5] if arguments.hold_out else ())
    voices = [(row["path"], row["text"], row["speaker"]) for row in table(arguments.voices / "voices.csv")]
    write(out / "train.csv", [*recorded(corpus, held_out), *studio(arguments.share), *voices, *other(corpus)])
    chosen = [row for row in an4 if row["split"] == "valid" or row["speaker"] in held_out]
    pure = [row for row in chosen if set(row["text"].split()) <= {*DIGITS, "oh"}]
    write(out / "held_out.csv", [(row["path"], row["text"], row["speaker"]) for row in pure])
