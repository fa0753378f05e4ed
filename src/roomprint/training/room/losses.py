"""What each stage minimises."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import smooth_l1_loss

from roomprint.estimation import targets
from roomprint.estimation.rumble import with_rumble
from roomprint.training.devices import fast_precision
from roomprint.training.room.autoencoder import UNIT_DB, quantised
from roomprint.training.room.batches import FEWEST_SPEAKING_STEPS
from roomprint.training.room.heads import ERROR, Projected
from roomprint.training.room.network import RoomNetwork
from roomprint.training.room.truth import Truth, heard_truth

KL_WEIGHT = 0.05
T60_WEIGHT = 3.0  # against the other figures, which are easier to learn
T60_COLUMNS = targets.IS_T60.nonzero()[0].tolist()
NEAR_DRR_DB = 12  # above this, the latent alone need not tell the T60


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    return (values * mask).sum() / mask.sum().clamp(min=1)


def figure_loss(estimate: Tensor, truth: Tensor, weights: Tensor | float = 1.0) -> Tensor:
    """Absolute error in units of a typical one, over the figures that are known.

    Users count errors in seconds, so long decays weigh more. The estimate sets that weight: were it
    the truth, the estimates would lean long.
    """
    error = (estimate - truth.nan_to_num()) / ERROR.to(truth)
    weights = weights * truth.isfinite()
    length = (0.35 * (estimate.detach()[:, T60_COLUMNS] + 0.7)).exp()
    weights[:, T60_COLUMNS] *= T60_WEIGHT * length.clamp(0.5, 2)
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


def encoded(network: RoomNetwork, batch: dict[str, Tensor]) -> tuple[Projected, Tensor, Tensor]:
    """The projector's outputs per group, then the encoder's two logits of speech per window."""
    with fast_precision(batch["features"].device):
        sums, any_speech, speaking = network.speech_encoder(
            batch["features"].contiguous(memory_format=torch.channels_last)
        )
    found = network.projector(torch.tensordot(batch["pooling"], sums.flatten(0, 1), dims=1))
    return found._replace(snr_db=with_rumble(found.snr_db, batch["rumble"])), any_speech, speaking


def encoder_loss(
    network: RoomNetwork, batch: dict[str, Tensor], true_latent: Tensor, figures: Tensor, figure_weight: float
) -> Tensor:
    """The latent's squared error, the figures' error, and the outputs that judge the recording.

    Without `figure_weight` the regressor still learns, for the expected errors need it, but the encoder
    learns nothing from it.
    """
    found, any_speech, speaking = encoded(network, batch)
    steps = batch["speaking"].sum(1)
    clear_case = (steps == 0) | (steps >= FEWEST_SPEAKING_STEPS)
    detection = masked_mean(cross_entropy(any_speech, (steps > 0).float(), reduction="none"), clear_case)
    detection += cross_entropy(speaking, batch["speaking"])
    if not len(found.latent):
        return detection

    truth, weights = heard_truth(figures, batch), batch["weight"][:, None]
    plain = network.regressor(figure_weight * found.latent + (1 - figure_weight) * found.latent.detach())
    estimate = targets.with_mids(plain + figure_weight * found.correction)
    # Where little can be heard, little can be learnt.
    ease = (ERROR[targets.LOG_T60_MID] / found.log_error.detach()[:, targets.LOG_T60_MID, None].exp()) ** 0.3
    return (
        masked_mean((found.latent - true_latent).square().mean(1, keepdim=True), weights)
        + 3.6 * figure_loss(estimate, truth.figures, weights * ease.clamp(0.6, 1.4))
        + 0.4 * figure_loss(plain, figures, weights * (figures[:, targets.DRR, None] < NEAR_DRR_DB))
        + judging_loss(found, estimate.detach(), truth, batch)
        + 0.4 * detection
    )


def judging_loss(found: Projected, estimate: Tensor, truth: Truth, batch: dict[str, Tensor]) -> Tensor:
    """Of the expected errors, the bands that are present or dry, the SNR, and suppression."""
    weights = batch["weight"][:, None]
    error = (estimate - truth.figures)[:, : targets.WITH_INTERVAL].abs()
    laplace = error.nan_to_num() / found.log_error.exp() + found.log_error
    known = batch["suppressed"].isfinite()

    def flag_loss(logits: Tensor, labels: Tensor, mask: Tensor) -> Tensor:
        return masked_mean(cross_entropy(logits, labels.float().nan_to_num(), reduction="none"), mask)

    return (
        0.25 * masked_mean(laplace, weights * error.isfinite())
        + 0.3 * cross_entropy(found.present, batch["present"].float())
        + 0.4 * flag_loss(found.dry, truth.dry, weights * batch["present"])
        + 0.4 * flag_loss(found.suppressed, batch["suppressed"], batch["weight"] * known)
        + 0.08 * masked_mean(smooth_l1_loss(found.snr_db, batch["snr_db"], reduction="none"), batch["weight"])
    )
