"""Rules: which mask to use, how strictly, and how far to trust each stream.

The values were tuned on the valid split: its digits in rooms and noise, its lone words, and its sentences
and sounds for what must be rejected.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from roomprint.estimation.result import Analysis
from roomprint.recognition.models import Recognizer

Mask = Literal["none", "modulation", "learned", "auto"]

DRY_C50_DB = 18.0  # clearer than this, a mask removes more speech than reverberation
HALL_T60_S = 0.95
NOISY_SNR_DB = 22.0


@dataclass(frozen=True, kw_only=True)
class Rule:
    """Penalties and costs are in the units of the weighted log likelihood."""

    mask: Literal["none", "modulation", "learned"]
    threshold: float | None = None  # the modulation mask's strictness, or the learned mask's log odds
    in_noise: bool = False  # whether the noise mask joins it
    spectral_weight: float = 0.2
    cepstral_weight: float = 0.8
    neural_weight: float = 0.0
    word_penalty: float = 15.0
    other_cost: float = 5.6  # per frame, of calling sound outside the vocabulary
    switch_penalty: float = 200.0  # of passing between such sound and words


FIXED = {
    "none": Rule(mask="none", spectral_weight=0.1, cepstral_weight=0.9, word_penalty=8),
    "modulation": Rule(mask="modulation"),
    "learned": Rule(mask="learned", threshold=1.0, spectral_weight=0.25, cepstral_weight=0.75),
}
WITHOUT_NETWORK = {
    "dry": FIXED["none"],
    "room": replace(FIXED["learned"], threshold=0.5),
    "hall": FIXED["learned"],
}
# Beside the network, the spectral stream costs a third of the time and saves no errors.
_NEURAL = Rule(
    mask="none",
    spectral_weight=0,
    cepstral_weight=0.08,
    neural_weight=1,
    word_penalty=0,
    other_cost=2,
    switch_penalty=120,
)
WITH_NETWORK = {
    "dry": _NEURAL,
    "room": replace(_NEURAL, mask="learned", threshold=0.5),
    "hall": replace(_NEURAL, mask="learned", threshold=1.0),
}


def chosen_rule(mask: Mask, room: Analysis | None, recognizer: Recognizer) -> Rule:
    """What `--mask` means for this recogniser in this room. In noise, the noise mask joins the rule's own."""
    if mask in FIXED:
        return replace(FIXED[mask], in_noise=_is_noisy(room))
    rule = rule_for(room, has_network=recognizer.has_network)
    if not recognizer.has_network:
        return rule
    if recognizer.hmms.masked is None:
        # A network of release 0.1.0 has heard less other sound, and that of a small vocabulary next to none.
        weight, cost = (0.15, 0.25) if recognizer.network_rejects else (0.5, 3.3)
        return replace(rule, cepstral_weight=weight, word_penalty=8, other_cost=cost, switch_penalty=80)
    # Masks and cepstra add a third to the time. They pay in noise, and beside a network of few examples.
    return rule if rule.in_noise or recognizer.leniency else replace(rule, mask="none", cepstral_weight=0)


def rule_for(room: Analysis | None, *, has_network: bool) -> Rule:
    """What a room calls for. An unknown one gets a hall's rule, which does best over all rooms."""
    kind = "hall" if room is None else _kind_of(room)
    return replace((WITH_NETWORK if has_network else WITHOUT_NETWORK)[kind], in_noise=_is_noisy(room))


def _is_noisy(room: Analysis | None) -> bool:
    return room is not None and room.snr_db is not None and room.snr_db < NOISY_SNR_DB


def _kind_of(room: Analysis) -> str:
    """Clarity decides first, because dry speech has no T60. In noise it needs a mask all the same."""
    if (room.c50_mid_db or 0) > DRY_C50_DB or (room.t60_mid_s is None and "dry" in room.flags):
        return "room" if _is_noisy(room) else "dry"
    return "hall" if (room.t60_mid_s or np.inf) > HALL_T60_S else "room"
