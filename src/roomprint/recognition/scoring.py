"""From an utterance to words: the boxes of the diagram, joined as a rule says."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from roomprint.arrays import BoolArray, FloatArray
from roomprint.recognition.cepstra import attenuated, cepstra, mel_power
from roomprint.recognition.decoder import Span, viterbi
from roomprint.recognition.hmms import Hmms
from roomprint.recognition.masks import reverberation_mask
from roomprint.recognition.models import MaskModel, Recognizer
from roomprint.recognition.ratemap import rate_map
from roomprint.recognition.rules import Rule
from roomprint.recognition.streams import combine

NOISE_COST = 11.0  # the most that a frame of a click or a breath between words costs as silence


@dataclass(frozen=True)
class Features:
    """An utterance's spectra, each made when a stream first needs it."""

    samples: FloatArray

    @cached_property
    def rates(self) -> FloatArray:
        return rate_map(self.samples)

    @cached_property
    def power(self) -> FloatArray:
        return mel_power(self.samples)


def estimate_mask(features: Features, rule: Rule, mask_model: MaskModel) -> BoolArray | FloatArray | None:
    """The rule's mask. None calls every cell reliable."""
    if rule.mask == "modulation":
        return reverberation_mask(features.rates, strictness=rule.threshold)
    if rule.mask == "learned":
        return mask_model.mask(features.rates, threshold=rule.threshold or 0.0)
    return None


def state_scores(
    recognizer: Recognizer, features: Features, mask: BoolArray | FloatArray | None, rule: Rule
) -> FloatArray:
    """The streams' weighted log likelihoods, `(frames, columns)`. A stream of no weight is not computed."""
    vocabulary, streams = recognizer.vocabulary, []
    if rule.spectral_weight:
        streams.append(
            (rule.spectral_weight, recognizer.spectral_stream.log_likelihoods(features.rates, mask))
        )
    if rule.cepstral_weight:
        power = features.power if mask is None else attenuated(features.power, mask)
        streams.append((rule.cepstral_weight, recognizer.hmms.cepstral.log_likelihoods(cepstra(power))))
    scores = vocabulary.pool(combine(streams))
    weight = rule.spectral_weight + rule.cepstral_weight
    scores[:, vocabulary.other] -= weight * recognizer.leniency
    noise = scores[:, vocabulary.other] - weight * NOISE_COST
    scores[:, vocabulary.silence] = np.maximum(scores[:, vocabulary.silence], noise)
    if rule.neural_weight:
        scores += rule.neural_weight * recognizer.neural_scores(features.power)
    scores[:, vocabulary.other] -= rule.other_cost
    return scores


def decode(hmms: Hmms, scores: FloatArray, rule: Rule) -> tuple[list[tuple[str, Span]], float]:
    """The words with their frames, and by how much they explain those frames better than other sound does."""
    vocabulary = hmms.vocabulary
    graph = vocabulary.word_loop(word_penalty=rule.word_penalty, switch_penalty=rule.switch_penalty)
    route = viterbi(scores, graph, hmms.stays)
    assert route, "a single frame of silence is a route"
    words = [(vocabulary.words[span.unit], span) for span in route.spans if span.unit < len(vocabulary.words)]
    margins = scores[range(len(scores)), route.columns] - scores[:, vocabulary.other]
    return words, float(margins[route.columns < vocabulary.silence].sum())
