"""What the enhancer's networks minimise."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from roomprint.enhancement.features import FLOOR, heard_and_colour
from roomprint.enhancement.spectra import CENTRES_HZ
from roomprint.training.enhancer.network import MaskModule
from roomprint.training.enhancer.whisper import WhisperDistance

# Of power: between the amplitudes that a listener hears and the logs that a recogniser sees.
COMPRESSION = 0.15
BACKGROUND_WEIGHT, ENVELOPE_WEIGHT, WHISPER_WEIGHT = 0.3, 0.2, 0.2
# As in "An algorithm for predicting the intelligibility of speech masked by modulated noise maskers",
# by Jensen and Taal: fifteen thirds of an octave from 150 Hz, in stretches of 384 ms.
THIRDS = torch.tensor(np.abs(3 * np.log2((CENTRES_HZ + 1) / 150) - np.arange(15)[:, None]) <= 0.5).float()
STRETCH, STRETCH_HOP = 24, 8  # frames
AUDIBLE = 1e-3  # of the mean heard power: a stretch with less speech is a pause


def enhancer_loss(
    module: MaskModule, batch: dict[str, Tensor], whisper: WhisperDistance | None = None
) -> Tensor:
    """How far the speech, the background and the speech's envelopes are from the truth."""
    of_speech, of_background = module.gains(batch["features"])
    heard, colour = heard_and_colour(batch["features"][:, :2].float())
    masked, speech, background = (batch[name].float().exp() for name in ("masked", "speech", "background"))
    estimate = masked * of_speech**2
    in_colour = colour * (estimate + FLOOR), colour * (speech + FLOOR)
    loss = (
        _distance(estimate, speech)
        + BACKGROUND_WEIGHT * _distance(heard * of_background**2, background)
        + ENVELOPE_WEIGHT * _envelope_distance(*in_colour)
    )
    return loss + WHISPER_WEIGHT * whisper(*in_colour) if whisper else loss


def _distance(estimate: Tensor, truth: Tensor) -> Tensor:
    """Between compressed powers."""
    error = (estimate + FLOOR) ** COMPRESSION - (truth + FLOOR) ** COMPRESSION
    return (error.square().mean((1, 2)) + 1e-4).sqrt().mean()


def _envelope_distance(estimate: Tensor, truth: Tensor) -> Tensor:
    """One less the correlation of the spectro-temporal patterns that intelligibility follows."""
    ours, theirs = (
        (THIRDS.to(powers) @ powers + 1e-12).sqrt().unfold(2, STRETCH, STRETCH_HOP)
        for powers in (estimate, truth)
    )
    spoken = theirs.square().mean((1, 3)) > AUDIBLE
    for axis in 3, 1:
        ours, theirs = (
            normalize(one - one.mean(axis, keepdim=True), dim=axis, eps=1e-5) for one in (ours, theirs)
        )
    return ((1 - (ours * theirs).sum(1).mean(2)) * spoken).mean()
