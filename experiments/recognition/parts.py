"""What each part of `recognize` is worth: its word error when that part is taken away."""

from collections.abc import Callable
from dataclasses import replace

from experiments.recognition.errors import error_of
from experiments.room.bench import Bench, Table, samples_of
from roomprint.api.models import model_of
from roomprint.estimation.result import Analysis
from roomprint.recognition.rules import Rule, rule_for
from roomprint.recognition.transcriber import Transcriber
from roomprint.rows import RATE_HZ

Change = Callable[[Rule, Analysis], Rule]

WITHOUT: dict[tuple[str, str], Change] = {
    ("auto", "the noise mask"): lambda rule, room: replace(rule, in_noise=False),
    ("auto", "masks and cepstra"): lambda rule, room: replace(rule, mask="none", cepstral_weight=0),
    ("auto", "the neural stream"): lambda rule, room: rule_for(room, has_network=False),
    ("modulation", "the noise mask"): lambda rule, room: replace(rule, in_noise=False),
}


def text_of(path: str, mask: str, change: Change) -> str:
    class Changed(Transcriber):
        def rule(self, room: Analysis) -> Rule:
            return change(super().rule(room), room)

    transcriber = Changed(RATE_HZ, mask, *(model_of(kind, None) for kind in ("recognizer", "mask", "room")))
    transcriber.push(samples_of(path))
    transcriber.finish()
    return " ".join(word.word for word in transcriber.sure_words())


def parts(bench: Bench) -> Table:
    conditions = {name: bench.items(f"digits-{name}") for name in ("strong", "noisy")}
    yield "`--mask`", "Without", *conditions
    for (mask, part), change in WITHOUT.items():
        errors = (
            error_of(items, [text_of(item.path, mask, change) for item in items])
            for items in conditions.values()
        )
        yield f"`{mask}`", part, *errors
