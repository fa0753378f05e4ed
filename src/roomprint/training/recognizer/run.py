"""A whole training run: from transcribed speech to a recogniser's folder."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from roomprint.errors import RoomprintError
from roomprint.metrics.words import word_error_rate
from roomprint.models.folder import DESCRIPTION, ModelFolder, read_folder, write_folder
from roomprint.outputs import atomic
from roomprint.recognition.hmms import Hmms
from roomprint.recognition.models import ACOUSTIC_FILE, HMMS_FILE, Recognizer
from roomprint.recognition.rules import FIXED
from roomprint.recognition.scoring import Features, decode, state_scores
from roomprint.training.material import Sources
from roomprint.training.recognizer.corpus import (
    Clip,
    Example,
    by_speaker,
    on_disk,
    read_clips,
    split_transcripts,
    varied,
)
from roomprint.training.recognizer.masked import masked_mixtures
from roomprint.training.recognizer.network import forget_outputs, trained_network
from roomprint.training.recognizer.recipe import Recipe
from roomprint.training.recognizer.reestimation import broadened, train_hmms
from roomprint.training.recognizer.scenes import CONDITIONS, StringScenes
from roomprint.training.recognizer.strings import Strings
from roomprint.training.scenes import Splits
from roomprint.training.validation import Trained
from roomprint.training.workspace import Options, Run, training_run

SAYINGS_PER_WORD = 300  # a small corpus is varied until it has about this many
MOST_COPIES = 30
# Models of a few sayings fit new voices and rooms badly, so they are widened and reject less readily.
# Both were tuned on eight commands by synthetic voices, six sayings each.
BREADTH = 1.1
LENIENCY = 3.5
FEWEST_ROOMS = 200


def train_recognizer(sources: Sources, recipe: Recipe, output: Path, options: Options) -> Trained:
    """Train a recogniser and write it to the folder `output`. The speech is manifests with transcripts."""
    with training_run("recognizer", sources, recipe, output, options) as run:
        train, valid = split_transcripts(sources.speech, recipe.words)
        clips, valid_clips = (
            read_clips(train, run.folder / "clips"),
            read_clips(valid, run.folder / "valid-clips"),
        )
        talkers = len(by_speaker(valid_clips))
        folder = _without_network(run, recipe, clips)
        if any(clip.words for clip in valid_clips):
            run.log("HMMs", 0, {"valid_word_error": _word_error(Recognizer(folder), valid_clips)})

        hmms = Recognizer(folder).hmms
        splits = Splits.of(
            run, replace(sources, speech=()), CONDITIONS, rooms=max(recipe.steps, FEWEST_ROOMS)
        )
        scenes = StringScenes(Strings.of(hmms, clips, run.folder / "words"), splits.train)
        files = {HMMS_FILE: _with_masked_stream(run, folder, scenes)}
        if not recipe.steps:
            return Trained(run.write_model(folder.settings, files), splits.held_out_responses, talkers)

        strings = Strings.of(hmms, valid_clips, run.folder / "valid-words")
        held_out = StringScenes(strings if strings.speakers else scenes.strings, splits.valid)
        module, log_priors = trained_network(run, recipe, hmms, scenes, held_out)
        model = run.write_model(
            folder.settings | {"log_priors": log_priors.round(2).tolist()},
            files | {ACOUSTIC_FILE: module.onnx()},
            {"acoustic": asdict(module.layers)},
        )
        return Trained(model, splits.held_out_responses, talkers)


def _without_network(run: Run, recipe: Recipe, clips: Sequence[Clip]) -> ModelFolder:
    """A recogniser of dry speech's HMMs. It is kept, because a resumed network must meet the same states."""
    path = run.folder / "hmms"
    if (path / DESCRIPTION).exists():
        return read_folder(path)
    forget_outputs(run)
    hmms, scarcity = _hmms(run, recipe, clips)
    settings = {
        "states": dict(zip(hmms.vocabulary.words, hmms.vocabulary.states, strict=True)),
        "leniency": round(LENIENCY * scarcity, 2),
        "network_rejects": True,
        "log_priors": [],
    }
    return write_folder(path, "recognizer", settings, {HMMS_FILE: hmms.to_npz()})


def _with_masked_stream(run: Run, folder: ModelFolder, scenes: StringScenes) -> bytes:
    """The HMMs' file. It is kept, because it takes a while to make."""
    if not (path := run.folder / HMMS_FILE).exists():
        recognizer, rng = Recognizer(folder), np.random.default_rng(run.seed("masked cepstra"))
        start = Recognizer(run.start).hmms.masked if run.start else None
        breadth = BREADTH * recognizer.leniency / LENIENCY
        masked = masked_mixtures(rng, scenes, start, breadth, run.options.progress)
        with atomic(path) as draft:
            draft.write_bytes(replace(recognizer.hmms, masked=masked).to_npz())
    return path.read_bytes()


def _hmms(run: Run, recipe: Recipe, clips: Sequence[Clip]) -> tuple[Hmms, float]:
    """The HMMs, and the scarcity of what they were trained on: 0 for enough speech, 1 for none."""
    words = list(dict.fromkeys(recipe.words)) or sorted({word for clip in clips for word in clip.words})
    sayings = sum(word in words for clip in clips for word in clip.words)
    if not sayings:
        raise RoomprintError("the transcripts hold no word of the vocabulary")
    plenty = sayings / (SAYINGS_PER_WORD * len(words))
    rng, copies = np.random.default_rng(run.seed("HMMs")), min(MOST_COPIES, max(2, math.ceil(1 / plenty)))

    def all_copies() -> Iterator[Example]:
        for copy in range(copies):
            yield from varied(rng, [clip for clip in clips if clip.words or not copy])
            run.options.progress("Varying the speech", copy + 1, copies)

    start = Recognizer(run.start).hmms if run.start else None
    examples = on_disk(all_copies(), run.folder / "examples")
    hmms = train_hmms(rng, words, examples, start=start, progress=run.options.progress)
    scarcity = max(0.0, 1 - plenty)
    return (broadened(hmms, start, BREADTH * scarcity) if start else hmms), scarcity


def _word_error(recognizer: Recognizer, clips: Sequence[Clip]) -> float:
    """As with `--mask none`. Words outside the vocabulary are not expected."""
    rule, expected, found = FIXED["none"], [], []
    for clip in clips:
        scores = state_scores(recognizer, Features(clip.samples), None, rule)
        found.append(" ".join(decode(recognizer.hmms, scores, rule).words))
        expected.append(" ".join(word for word in clip.words if word in recognizer.vocabulary.words))
    return word_error_rate(expected, found)
