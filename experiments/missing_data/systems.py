"""The systems of the comparison. Each is a function from a clip to its streams' scores."""

from dataclasses import replace
from itertools import product

import numpy as np

from roomprint.metrics.words import word_error_rate
from roomprint.recognition.masks import a_priori_mask, noise_mask, reverberation_mask
from roomprint.recognition.rules import FIXED
from roomprint.recognition.scoring import cepstral_likelihoods, decode, estimate_mask
from roomprint.recognition.streams import combine

WORD_PENALTIES = (0, 8, 20, 45)
SPECTRAL_WEIGHTS = (0.1, 0.25, 0.5)
A_PRIORI_THRESHOLDS_DB = (3, 5, 8)
CLOSED = 1e4  # the cost of other sound: as in the slides, nothing is rejected


class Systems:
    def __init__(self, recognizer, mask_model):
        self.recognizer, self.mask_model = recognizer, mask_model

    def spectral(self, clip, mask=None):
        return self.recognizer.spectral_stream.log_likelihoods(clip.features.rates, mask)

    def cepstral(self, clip, mask=None, *, trained_masked=False):
        hmms = self.recognizer.hmms if trained_masked else replace(self.recognizer.hmms, masked=None)
        return cepstral_likelihoods(hmms, clip.features.power, mask)

    def both(self, clip, mask=None, *, trained_masked=False):
        return [self.spectral(clip, mask), self.cepstral(clip, mask, trained_masked=trained_masked)]

    def table(self):
        """Those that share one setting between all conditions."""

        def modulation(clip):
            return reverberation_mask(clip.features.rates)

        def both_masked(kind, *, in_noise=False, trained_masked=False):
            def streams(clip):
                mask = estimate_mask(clip.features, replace(FIXED[kind], in_noise=in_noise), self.mask_model)
                return self.both(clip, mask, trained_masked=trained_masked)

            return streams

        return {
            "cepstra": lambda clip: [self.cepstral(clip)],
            "rate map without a mask": lambda clip: [self.spectral(clip)],
            "modulation mask": lambda clip: [self.spectral(clip, modulation(clip))],
            "noise mask": lambda clip: [self.spectral(clip, noise_mask(clip.features.rates))],
            "both streams": lambda clip: [self.spectral(clip, modulation(clip)), self.cepstral(clip)],
            "both streams masked": both_masked("modulation"),
            "with the noise mask too": both_masked("modulation", in_noise=True),
            "with mixtures of masked speech": both_masked("modulation", in_noise=True, trained_masked=True),
            "both streams with the learned mask": both_masked("learned"),
        }

    def a_priori(self, *, both):
        """One candidate per threshold."""

        def system(threshold_db):
            def streams(clip):
                mask = a_priori_mask(clip.clean_rates, clip.features.rates, threshold_db=threshold_db)
                return self.both(clip, mask) if both else [self.spectral(clip, mask)]

            return streams

        return [system(threshold_db) for threshold_db in A_PRIORI_THRESHOLDS_DB]

    def word_error(self, clips, streams, weight, word_penalty):
        """In per cent. `streams` holds one or two streams per clip, and `weight` is the first one's."""
        hmms, rule, texts = (
            self.recognizer.hmms,
            replace(FIXED["none"], word_penalty=word_penalty, switch_penalty=CLOSED),
            [],
        )
        for scores in streams:
            scores = combine(zip((weight, 1 - weight), scores, strict=False))
            if scores.shape[1] > len(hmms.stays):
                scores = hmms.vocabulary.pool(scores)
            scores[:, hmms.vocabulary.other] = -CLOSED
            texts.append(" ".join(decode(hmms, scores, rule).words))
        return 100 * word_error_rate([clip.text for clip in clips], texts)

    def tuned_errors(self, candidates, valid, test):
        """Word error per condition of `test`, with the candidate and settings that suit `valid` best."""
        tried = []
        for system in candidates:
            streams = [[system(clip) for clip in clips] for clips in valid]
            for setting in product(SPECTRAL_WEIGHTS if len(streams[0][0]) == 2 else [1.0], WORD_PENALTIES):
                errors = [self.word_error(*pair, *setting) for pair in zip(valid, streams, strict=True)]
                tried.append((np.mean(errors), system, setting))
        _, system, setting = min(tried, key=lambda trial: trial[0])
        return [self.word_error(clips, map(system, clips), *setting) for clips in test]
