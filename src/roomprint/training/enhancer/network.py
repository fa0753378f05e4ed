"""The network that says how much of each cell is direct sound, and how much is background."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from roomprint.enhancement.model import GUIDE_FILE, REFINER_FILE
from roomprint.enhancement.passes import GUIDE_VIEWS, MOST_GAIN, REFINER_VIEWS
from roomprint.enhancement.spectra import BANDS
from roomprint.errors import UsageError
from roomprint.models.folder import ModelFolder
from roomprint.training.devices import fast_precision
from roomprint.training.enhancer.layers import Block, Pointwise
from roomprint.training.export import load_weights, to_onnx

PATCH = 4  # bands that share a row
ROWS = BANDS // PATCH
SUMMARY = 12  # channels per row that the full-band path sees


@dataclass(frozen=True)
class Widths:
    """The channels of the convolutions that all rows share, and of the full-band path."""

    narrow: int
    wide: int

    def times(self, factor: float) -> "Widths":
        return Widths(math.ceil(self.narrow * factor), math.ceil(self.wide * factor))


# These are also the widths of a model whose folder names none.
WIDTHS = {"guide": Widths(32, 112), "refiner": Widths(48, 160)}


class MaskModule(nn.Module):
    """Planes `(batch, planes, bands, frames)` to log odds `(batch, 2, bands, frames)`.

    Convolutions that all rows share follow each band's decay, and are told of its long-term statistics.
    Between them a full-band path, which looks a second either way, knows what speech is like.
    """

    def __init__(self, views: int, widths: Widths) -> None:
        super().__init__()
        self.views, self.widths = views, widths
        narrow, wide = widths.narrow, widths.wide
        self.embed = nn.Conv2d((views + 1) * PATCH, narrow, 3, padding=1)
        self.before = nn.Sequential(*(Block(narrow, dilation) for dilation in (2, 5)))
        self.statistics = nn.Conv2d(narrow, narrow, (1, 3), padding=(0, 1))
        self.summarise = Pointwise(narrow, SUMMARY)
        self.gather = Pointwise(SUMMARY * ROWS, wide)
        self.full_band = nn.Sequential(*(Block(wide, dilation) for dilation in (1, 3, 9, 27, 2, 1)))
        self.scatter = Pointwise(wide, SUMMARY * ROWS)
        self.expand = Pointwise(SUMMARY, narrow)
        self.after = nn.Sequential(*(Block(narrow, dilation) for dilation in (11, 3, 1)))
        self.head = Pointwise(narrow, 2 * PATCH)

    def forward(self, features: Tensor) -> Tensor:
        batch, frames = features.shape[0], features.shape[3]
        patches = features.reshape(batch, -1, ROWS, PATCH, frames).permute(0, 4, 2, 1, 3).flatten(3)
        x = self.before(self.embed(patches.permute(0, 3, 1, 2)))
        x = x + self.statistics(functional.relu(x).mean(2, keepdim=True))
        summary = _regrouped(self.summarise(functional.relu(x)), 1)
        whole = self.scatter(functional.relu(self.full_band(self.gather(summary))))
        x = self.after(x + self.expand(_regrouped(whole, ROWS)))
        patches = (
            self.head(functional.relu(x)).permute(0, 2, 3, 1).flatten(2)
        )  # keeps gradients channels-last
        return patches.reshape(batch, frames, ROWS, 2, PATCH).permute(0, 3, 2, 4, 1).flatten(2, 3)

    def gains(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Of the speech and of the background, in the precision that trains fastest."""
        with fast_precision(features.device):
            speech, background = torch.sigmoid(self(features.float()).float()).unbind(1)
        return MOST_GAIN[self.views] * speech, background

    def onnx(self) -> bytes:
        return to_onnx(
            self, {"features": torch.zeros(1, self.views + 1, BANDS, 40)}, {"features": [3]}, half=True
        )


@dataclass(frozen=True)
class EnhancerNetworks:
    """An enhancer model in torch."""

    guide: MaskModule
    refiner: MaskModule

    @classmethod
    def of(cls, widths: Mapping[str, Widths]) -> "EnhancerNetworks":
        """Untrained."""
        return cls(MaskModule(GUIDE_VIEWS, widths["guide"]), MaskModule(REFINER_VIEWS, widths["refiner"]))

    @classmethod
    def load(cls, folder: ModelFolder, widths: Mapping[str, Widths] | None = None) -> "EnhancerNetworks":
        """At their own widths, or grown to larger ones. Networks that know no background get an output."""
        own = {name: Widths(**layer) for name, layer in folder.layers.items()} or WIDTHS
        if widths and any(
            new.narrow < own[name].narrow or new.wide < own[name].wide for name, new in widths.items()
        ):
            raise UsageError("--width can make a starting model wider, but not narrower")
        networks = cls.of(widths or own)
        load_weights(networks.guide, folder.path / GUIDE_FILE, all_layers=False)
        load_weights(networks.refiner, folder.path / REFINER_FILE, all_layers=False)
        return networks

    def layers(self) -> dict[str, dict[str, int]]:
        return {"guide": asdict(self.guide.widths), "refiner": asdict(self.refiner.widths)}

    def files(self) -> dict[str, bytes]:
        """This moves the networks to the CPU."""
        return {GUIDE_FILE: self.guide.onnx(), REFINER_FILE: self.refiner.onnx()}


def _regrouped(x: Tensor, rows: int) -> Tensor:
    """The same values per frame in another number of rows. In the channels-last layout nothing is copied."""
    return x.permute(0, 2, 3, 1).reshape(x.shape[0], x.shape[2], rows, -1).permute(0, 3, 1, 2)
