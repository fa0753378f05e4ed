"""What each stage minimises."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import smooth_l1_loss

from roomprint.estimation import targets
from roomprint.training.loop import fast_precision
from roomprint.training.room.autoencoder import UNIT_DB, quantised
from roomprint.training.room.batches import FEWEST_SPEAKING_STEPS
from roomprint.training.room.heads import ERROR
from roomprint.training.room.network import RoomNetwork

KL_WEIGHT = 0.05
T60_WEIGHT = 2.0  # against the other figures, which are easier to learn


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    return (values * mask).sum() / mask.sum().clamp(min=1)


def figure_loss(estimate: Tensor, truth: Tensor, weights: Tensor | float = 1.0) -> Tensor:
    """Absolute error in units of a typical one, over the figures that are known.

    Users count errors in seconds, so long decays weigh more. The estimate sets that weight: were it
    the truth, the estimates would lean long.
    """
    error = (estimate - truth.nan_to_num()) / ERROR.to(truth)
    weights = weights * truth.isfinite()
    weights[:, targets.LOG_T60] *= T60_WEIGHT * (
        0.35 * (estimate.detach()[:, targets.LOG_T60] + 0.7)
    ).exp().clamp(0.5, 2)
    return masked_mean(smooth_l1_loss(error, torch.zeros_like(error), beta=0.2, reduction="none"), weights)


def autoencoder_loss(
    network: RoomNetwork, spectrogram_db: Tensor, truth: Tensor, figure_weight: float
) -> Tensor:
    """The negative evidence lower bound. With `figure_weight`, the latent must also keep the figures."""
    mean, log_variance = network.response_encoder(spectrogram_db)
    sample = mean + torch.randn_like(mean) * (log_variance / 2).exp()
    latent = quantised(sample, network.architecture.bits, training=True)
    # Summed as if over a thousand cells, so that the KL weight means the same on every grid.
    reconstruction = 1000 * ((network.decoder(latent) - spectrogram_db) / UNIT_DB).square().mean()
    divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum(1).mean() / 2
    return (
        reconstruction
        + KL_WEIGHT * divergence
        + 12 * figure_weight * figure_loss(network.regressor(latent), truth)
    )


def hear(network: RoomNetwork, batch: dict[str, Tensor]) -> tuple[Tensor, ...]:
    """The projector's outputs per group, then the encoder's two logits of speech per window."""
    with fast_precision(batch["features"].device):
        sums, any_speech, speaking = network.speech_encoder(
            batch["features"].contiguous(memory_format=torch.channels_last)
        )
    return *network.projector(torch.tensordot(batch["pooling"], sums, dims=1)), any_speech, speaking


def heard_truth(truth: Tensor, present: Tensor) -> Tensor:
    """The figures, less those of bands that the recording lacks."""
    absent = torch.zeros_like(truth, dtype=torch.bool)
    absent[:, targets.LOG_T60] = absent[:, targets.C50] = ~present
    return truth.masked_fill(absent, torch.nan)


def encoder_loss(
    network: RoomNetwork, batch: dict[str, Tensor], true_latent: Tensor, truth: Tensor, figure_weight: float
) -> Tensor:
    """The latent's squared error, and the outputs that judge the recording.

    Without `figure_weight` the regressor still learns, for the expected errors need it, but the encoder
    learns nothing from it.
    """
    latent, log_error, present, snr_db, any_speech, speaking = hear(network, batch)
    steps = batch["speaking"].sum(1)
    clear_case = (steps == 0) | (steps >= FEWEST_SPEAKING_STEPS)
    detection = masked_mean(cross_entropy(any_speech, (steps > 0).float(), reduction="none"), clear_case)
    detection += cross_entropy(speaking, batch["speaking"])
    if not len(latent):
        return detection

    truth = heard_truth(truth, batch["present"])
    estimate = network.regressor(figure_weight * latent + (1 - figure_weight) * latent.detach())
    error = (estimate.detach() - truth)[:, : targets.WITH_INTERVAL].abs()
    laplace = masked_mean(error.nan_to_num() / log_error.exp() + log_error, error.isfinite())
    return (
        (latent - true_latent).square().mean()
        + 2 * figure_loss(estimate, truth, batch["pooling"].sum(1, keepdim=True).sqrt())
        + 0.25 * laplace
        + 0.4 * detection
        + 0.3 * cross_entropy(present, batch["present"].float())
        + 0.02 * smooth_l1_loss(snr_db, batch["snr_db"])
    )
