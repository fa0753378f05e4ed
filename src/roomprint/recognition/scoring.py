"""From an utterance to words: the boxes of the diagram, joined as a rule says."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from roomprint.arrays import BoolArray, FloatArray
from roomprint.recognition.cepstra import attenuated, cepstra, mel_power
from roomprint.recognition.confidence import Scorer, cues
from roomprint.recognition.decoder import Span, viterbi
from roomprint.recognition.hmms import Hmms
from roomprint.recognition.masks import noise_mask, reverberation_mask
from roomprint.recognition.models import MaskModel, Recognizer
from roomprint.recognition.networks import slid
from roomprint.recognition.ratemap import rate_map
from roomprint.recognition.rules import Rule
from roomprint.recognition.streams import combine

# The local SNR at which the noise mask joins the binary modulation mask, and the soft learned one.
BINARY_SNR_DB, SOFT_SNR_DB, SOFTNESS_DB = 5.0, 0.0, 3.0
# The mixtures of masked speech lie closer together, so other sound must cost less beside them.
MASKED_WEIGHT, MASKED_RELIEF = 0.6, 1.8
VOICE_SHIFT = 0.5  # mel bands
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
        onsets = reverberation_mask(features.rates, strictness=rule.threshold)
        return (
            onsets & (noise_mask(features.rates, threshold_db=BINARY_SNR_DB) > 0) if rule.in_noise else onsets
        )
    if rule.mask == "learned":
        mask = mask_model.mask(features.rates, threshold=rule.threshold or 0.0)
        if rule.in_noise:
            mask *= noise_mask(features.rates, threshold_db=SOFT_SNR_DB, softness_db=SOFTNESS_DB)
        return mask
    return None


def cepstral_likelihoods(hmms: Hmms, power: FloatArray, mask: BoolArray | FloatArray | None) -> FloatArray:
    """The cepstral stream, `(frames, states)`. Under a mask, the mixtures that know masked speech join in."""
    found = cepstra(power if mask is None else attenuated(power, mask))
    as_dry = hmms.cepstral.log_likelihoods(found)
    if mask is None or hmms.masked is None:
        return as_dry
    return combine([(1 - MASKED_WEIGHT, as_dry), (MASKED_WEIGHT, hmms.masked.log_likelihoods(found))])


def neural_likelihoods(recognizer: Recognizer, power: FloatArray) -> FloatArray:
    """The neural stream: the mean of two hearings, which differ a little in voice and by a frame in time."""
    lower, higher = (slid(power ** (1 / 6), shift) ** 6 for shift in (VOICE_SHIFT, -VOICE_SHIFT))
    return (
        recognizer.neural_scores(lower) + recognizer.neural_scores(np.vstack([higher[:1], higher]))[1:]
    ) / 2


def scorer_of(hmms: Hmms, rule: Rule) -> Scorer:
    if rule.neural_weight:
        return "network"
    return "masked" if hmms.masked and rule.mask != "none" else "dry"


def state_scores(
    recognizer: Recognizer, features: Features, mask: BoolArray | FloatArray | None, rule: Rule
) -> FloatArray:
    """The streams' weighted log likelihoods, `(frames, columns)`. A stream of no weight is not computed."""
    hmms, vocabulary, streams = recognizer.hmms, recognizer.vocabulary, []
    if rule.spectral_weight:
        streams.append(
            (rule.spectral_weight, recognizer.spectral_stream.log_likelihoods(features.rates, mask))
        )
    if rule.cepstral_weight:
        streams.append((rule.cepstral_weight, cepstral_likelihoods(hmms, features.power, mask)))
    scores = (
        vocabulary.pool(combine(streams)) if streams else np.zeros((len(features.power), len(hmms.stays)))
    )
    weight = rule.spectral_weight + rule.cepstral_weight
    scores[:, vocabulary.other] -= weight * recognizer.leniency
    noise = scores[:, vocabulary.other] - weight * NOISE_COST
    scores[:, vocabulary.silence] = np.maximum(scores[:, vocabulary.silence], noise)
    if rule.neural_weight:
        scores += rule.neural_weight * neural_likelihoods(recognizer, features.power)
    scores[:, vocabulary.other] -= rule.other_cost - MASKED_RELIEF * (scorer_of(hmms, rule) == "masked")
    return scores


class Decoded(NamedTuple):
    """The words with their frames, and their `cues`.

    `margin` is by how much they explain those frames better than other sound does.
    """

    words: list[str]
    spans: list[Span]
    cues: FloatArray
    margin: float


def decode(hmms: Hmms, scores: FloatArray, rule: Rule, *, is_speech: bool = True) -> Decoded:
    """The likeliest words, however unsure they are. `is_speech` is what the room model has heard."""
    vocabulary = hmms.vocabulary
    graph = vocabulary.word_loop(word_penalty=rule.word_penalty, switch_penalty=rule.switch_penalty)
    route = viterbi(scores, graph, hmms.stays)
    assert route, "a single frame of silence is a route"
    spans = [span for span in route.spans if span.unit < len(vocabulary.words)]
    margins = scores[range(len(scores)), route.columns] - scores[:, vocabulary.other]
    return Decoded(
        [vocabulary.words[span.unit] for span in spans],
        spans,
        cues(scores, route, spans, vocabulary, is_speech=is_speech),
        float(margins[route.columns < vocabulary.silence].sum()),
    )
