"""Recognise one channel, block by block."""

from collections.abc import Iterable
from dataclasses import dataclass

from roomprint.arrays import FloatArray
from roomprint.audio import Resampler
from roomprint.estimation.figures import figures_of
from roomprint.estimation.listener import Listener
from roomprint.estimation.model import RoomModel
from roomprint.estimation.result import Analysis
from roomprint.recognition import FRAME_RATE_HZ
from roomprint.recognition.confidence import SURE, confidences, default_minimum
from roomprint.recognition.models import MaskModel, Recognizer
from roomprint.recognition.rules import Mask, Rule, chosen_rule
from roomprint.recognition.scoring import Decoded, Features, decode, estimate_mask, scorer_of, state_scores
from roomprint.recognition.utterances import Splitter, Utterance
from roomprint.rows import RATE_HZ, Row


@dataclass(frozen=True)
class Word:
    """A word of the vocabulary that was heard.

    Attributes:
        start_s, end_s: From the start of the file.
        confidence: The chance that this word was said there, from 0 to 1.
    """

    word: str
    start_s: float
    end_s: float
    confidence: float


@dataclass(frozen=True, kw_only=True)
class Transcript(Row):
    """The words of the vocabulary that were heard in a recording.

    `status` is `no_speech` for silence and noise, and `ok` for speech, even if it holds none of the words.

    Attributes:
        text: The words, parted by spaces. It is empty where none was heard, and None after an error.
        words: The same words with their times and confidences.
    """

    text: str | None = None
    words: list[Word] | None = None


def estimate_room(model: RoomModel, samples: FloatArray) -> Analysis:
    """The blind estimate from one utterance."""
    listener = Listener(model, RATE_HZ)
    listener.push(samples)
    return figures_of(model, listener.evidence())


class Transcriber:
    """Holds no more than some seconds of audio, however much it is given."""

    def __init__(
        self, rate_hz: int, mask: Mask, recognizer: Recognizer, mask_model: MaskModel, room_model: RoomModel
    ) -> None:
        self.mask, self.recognizer = mask, recognizer
        self.mask_model, self.room_model = mask_model, room_model
        self.words: list[Word] = []
        self.heard_speech = False
        self.margin = 0.0  # the log likelihood of the words, less that of other sound
        self._resampler, self._splitter = Resampler(rate_hz, RATE_HZ), Splitter()
        self._offset: float | None = None
        self._room: Analysis | None = None
        self._minimums: list[float] = []  # the default for each of `words`

    def push(self, block: FloatArray) -> None:
        if self._offset is None:  # Resampling would make a click of the step up to it.
            self._offset = float(block.mean())
        self._decode(self._splitter.push(self._resampler.push(block - self._offset)))

    def finish(self) -> None:
        self._decode(self._splitter.push(self._resampler.finish()))
        self._decode(self._splitter.finish())

    def sure_words(self, min_confidence: float | None = None) -> list[Word]:
        """The words so far that are at least so sure."""
        minimums = self._minimums if min_confidence is None else [min_confidence] * len(self.words)
        return [word for word, least in zip(self.words, minimums, strict=True) if word.confidence >= least]

    def decoded(self, samples: FloatArray) -> tuple[Decoded, Rule, Analysis]:
        """The words of the next utterance, the rule that found them, and its room."""
        room = estimate_room(self.room_model, samples)
        rule, features = self.rule(room), Features(samples)
        scores = state_scores(self.recognizer, features, estimate_mask(features, rule, self.mask_model), rule)
        return decode(self.recognizer.hmms, scores, rule, is_speech=room.status != "no_speech"), rule, room

    def _decode(self, utterances: Iterable[Utterance]) -> None:
        for utterance in utterances:
            found, rule, room = self.decoded(utterance.samples)
            scorer = scorer_of(self.recognizer.hmms, rule)
            chances = confidences(found.cues, scorer)
            self._minimums += [default_minimum(chances, scorer)] * len(chances)
            for word, span, chance in zip(found.words, found.spans, chances, strict=True):
                start_s, end_s = (utterance.start_s + at / FRAME_RATE_HZ for at in (span.start, span.stop))
                self.words.append(Word(word, start_s, end_s, round(float(chance), 3)))
            self.heard_speech |= room.status != "no_speech" or any(chances >= SURE)
            self.margin += found.margin

    def rule(self, room: Analysis) -> Rule:
        """An utterance that is too short to judge the room by takes the latest estimate."""
        if room.status == "ok":
            self._room = room
        return chosen_rule(self.mask, self._room, self.recognizer)
