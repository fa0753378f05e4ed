"""How sure a word is: the chance that it was said, by logistic regression on how well it fits.

The weights are fitted by `python -m experiments.recognition CLIPS CORPUS weights --split valid`.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.special import expit, logit

from roomprint.arrays import FloatArray
from roomprint.recognition.decoder import Route, Span
from roomprint.recognition.grammar import Vocabulary

Scorer = Literal["network", "masked", "dry"]
"""What weighs most in the scores: the neural stream, or the mixtures of masked speech, or those of dry."""

# The defaults, chosen on `valid`. Mixtures are seldom sure, and would lose too many words at the network's.
MIN_CONFIDENCE: dict[Scorer, float] = {"network": 0.4, "masked": 0.1, "dry": 0.2}
SURE = 0.5
AMID_SURE_WORDS = 0.1  # is enough there: a gap in a string is no safer than a doubtful word
MOST_CONFIDENCE = 0.999  # so that rounding never claims certainty
NEARBY = 60  # frames either side of a word
SUREST = 0.995

# The first is the constant, and the others belong to `cues`.
WEIGHTS: dict[Scorer, tuple[float, ...]] = {
    "network": (-5.6, 1.44, -0.13, 0.06, 0.84, -17.41, 1.04, 1.32, -0.55, 0.02, 1.07, 5.18, -1.26),
    "masked": (3.35, 0.44, -0.13, -1.97, 0.91, -25.09, -0.28, -19.53, 0.09, -1.2, -2.31, 3.24, -0.28),
    "dry": (3.67, 0.67, -0.21, -1.36, -0.54, -17.71, 0.37, -12.0, -0.59, -3.5, -3.02, 2.38, -0.61),
}


def cues(
    scores: FloatArray, route: Route, spans: Sequence[Span], vocabulary: Vocabulary, *, is_speech: bool
) -> FloatArray:
    """For each of the words' `spans`, `(words, cues)`:

    - the log odds of the word among all states and other sound, over its frames and in its worst third;
    - how far its states lie below each frame's best, as they are and in units of the scores' spread;
    - the latter over all of the utterance's words, which is large where speech only passes for words;
    - the log of the number of words, and that times the last cue: many words tell more surely than few;
    - the log odds of other sound nearby;
    - how much briefer it is than its model, whether it stands alone, `is_speech`, and the spread itself.
    """
    best = scores.max(axis=1)
    shares = np.exp(np.maximum(scores - best[:, None], -30))
    shares /= shares.sum(axis=1, keepdims=True)
    gaps = best - scores[np.arange(len(scores)), route.columns]
    spreads = best - scores[:, : vocabulary.silence].mean(axis=1)
    spoken = route.columns < vocabulary.silence
    misfit = gaps[spoken].sum() / (spreads[spoken].sum() + 1e-9)
    rows = []
    for span in spans:
        frames, chain = slice(span.start, span.stop), vocabulary.chains[span.unit]
        own = shares[frames, chain[0] : chain[-1] + 1].sum(axis=1)
        nearby = shares[max(span.start - NEARBY, 0) : span.stop + NEARBY, vocabulary.other]
        rows.append(
            [
                _log_odds(own.mean()),
                _log_odds(min(third.mean() for third in np.array_split(own, 3))),
                np.log1p(gaps[frames].mean()),
                gaps[frames].sum() / spreads[frames].sum(),
                misfit,
                np.log(len(spans)),
                np.log(len(spans)) * misfit,
                _log_odds(nearby.mean()),
                max(np.log(2 * len(chain) / len(own)), 0),
                len(spans) == 1,
                is_speech,
                np.log(spreads[frames].mean()),
            ]
        )
    return np.reshape(rows, (len(spans), len(WEIGHTS["network"]) - 1))


def confidences(found: FloatArray, scorer: Scorer) -> FloatArray:
    """From 0 to 1, for each row of `cues`."""
    constant, *weights = WEIGHTS[scorer]
    return np.minimum(expit(constant + found @ weights), MOST_CONFIDENCE)


def default_minimum(chances: FloatArray, scorer: Scorer) -> float:
    """What the words of an utterance with these confidences need, unless the user says otherwise."""
    return AMID_SURE_WORDS if len(chances) > 1 and chances.mean() >= SURE else MIN_CONFIDENCE[scorer]


def _log_odds(share: float) -> float:
    return logit(min(max(share, 1 - SUREST), SUREST))
