"""Write experiments/results/missing_data.csv and the figures beside it.

    python -m experiments.missing_data CORPUS VALID TEST TRAIN.csv

VALID and TEST hold clips and a truth.csv for each condition, such as digits-dry. TRAIN.csv is the
manifest that the shipped recogniser was trained on; Kingsbury's MLPs are trained on it too.
"""

import argparse
import csv
import tempfile
from pathlib import Path

from experiments.missing_data.clips import CONDITIONS, read_condition
from experiments.missing_data.figures import draw_figures
from experiments.missing_data.kingsbury import Kingsbury
from experiments.missing_data.systems import Systems
from roomprint.api.models import model_of
from roomprint.training.recognizer.corpus import read_clips, split_transcripts
from roomprint.training.recognizer.strings import Strings

RESULTS = Path(__file__).parents[1] / "results"


def closed_vocabulary(systems, valid, test, manifest):
    """The slides' systems and their variants, each with the settings that suit the valid split best."""
    for name, system in systems.table().items():
        yield name, systems.tuned_errors([system], valid, test)
    for name, both in ("a priori mask", False), ("both streams with the a priori mask", True):
        conditions = zip(valid, test, strict=True)
        yield name, [systems.tuned_errors(systems.a_priori(both=both), [v], [t])[0] for v, t in conditions]
    hmms = systems.recognizer.hmms
    with tempfile.TemporaryDirectory() as folder:
        train, held_out = split_transcripts([manifest], hmms.vocabulary.words)
        clips = read_clips(train + held_out, Path(folder, "clips"))
        kingsbury = Kingsbury(Strings.of(hmms, clips, Path(folder, "words")))
    yield (
        "kingsbury",
        systems.tuned_errors([lambda clip: [kingsbury.scores(clip.features.samples)]], valid, test),
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in "corpus", "valid", "test", "manifest":
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    valid, test = (
        [read_condition(folder, condition, arguments.corpus) for condition in CONDITIONS]
        for folder in (arguments.valid, arguments.test)
    )
    RESULTS.mkdir(exist_ok=True)
    draw_figures(valid[0][1], valid[CONDITIONS.index("strong")][1], RESULTS)

    systems, rows = Systems(model_of("recognizer", None), model_of("mask", None)), []
    print(f"| System | {' | '.join(CONDITIONS)} |\n|---{'|---' * len(CONDITIONS)}|")
    for name, errors in closed_vocabulary(systems, valid, test, arguments.manifest):
        shown = [f"{error:.1f}" for error in errors]
        print(f"| {name} | {' | '.join(shown)} |", flush=True)
        rows += [(name, *pair) for pair in zip(CONDITIONS, shown, strict=True)]
    with (RESULTS / "missing_data.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([("system", "condition", "word_error"), *rows])


if __name__ == "__main__":
    main()
