"""Equations 3 and 4, and the contrastive baseline's loss. Equation 2 is `roomprint.training`'s own."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from roomprint.estimation import targets
from roomprint.training.room.losses import masked_mean

# Equation 4 adds seconds to decibels. In these units, rooms differ about as much in T60 as in C50.
UNITS = torch.tensor([1.0] * 7 + [10.0] * 7)
TEMPERATURE = 0.1


def latent_loss(estimate: Tensor, true_latent: Tensor) -> Tensor:
    """Equation 3."""
    return (estimate - true_latent).square().sum(1).mean()


def as_parameters(figures: Tensor) -> Tensor:
    """A `Regressor`'s output, in the order and units of `truth.ground_truth`."""
    return torch.cat([figures[:, targets.LOG_T60].exp(), figures[:, targets.C50]], dim=1)


def parameter_loss(estimate: Tensor, truth: Tensor) -> Tensor:
    """Equation 4, as a mean over the parameters that are known."""
    return masked_mean(((estimate - truth.nan_to_num()) / UNITS.to(truth)).square(), truth.isfinite())


def contrastive_loss(projections: Tensor, classes: Tensor) -> Tensor:
    """Supervised: each clip must pick the others of its class from the batch. A class needs two members."""
    directions = normalize(projections)
    itself = torch.eye(len(classes), dtype=torch.bool, device=classes.device)
    log_odds = (directions @ directions.T / TEMPERATURE).masked_fill(itself, -torch.inf).log_softmax(1)
    positives = (classes[:, None] == classes) & ~itself
    return -(log_odds.where(positives, 0).sum(1) / positives.sum(1)).mean()
