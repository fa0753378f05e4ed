"""Listen to one channel, block by block."""

from collections.abc import Iterator
from dataclasses import dataclass

from roomprint.arrays import FloatArray
from roomprint.estimation.evidence import Evidence, hear
from roomprint.estimation.model import RoomModel
from roomprint.estimation.windows import Window, Windower


@dataclass(frozen=True)
class Heard:
    """A window's evidence, and where in the recording the window stops."""

    evidence: Evidence
    stop_s: float


class Listener:
    """Pools all that it is given, in flat memory."""

    def __init__(self, model: RoomModel, rate_hz: int) -> None:
        self.model, self.rate_hz = model, rate_hz
        self._windower = Windower(rate_hz)
        self._pooled = Evidence()

    @property
    def received_s(self) -> float:
        return self._windower.received / self.rate_hz

    def push(self, block: FloatArray) -> list[Heard]:
        """Take a block, and give the windows that it completes."""
        heard = list(map(self._hear, self._windower.push(block)))
        self._pooled = sum((window.evidence for window in heard), self._pooled)
        return heard

    def rest(self) -> Iterator[Heard]:
        """The last window, if the recording were to end here."""
        return map(self._hear, self._windower.rest())

    def evidence(self) -> Evidence:
        """Of everything so far."""
        return sum((window.evidence for window in self.rest()), self._pooled)

    def _hear(self, window: Window) -> Heard:
        return Heard(hear(self.model, window.samples, self.rate_hz), window.stop_s)
