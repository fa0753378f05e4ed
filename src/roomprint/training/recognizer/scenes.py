"""Word strings as they are heard: in rooms, in noise, and through all kinds of microphone."""

from dataclasses import dataclass, replace

from numpy.random import Generator

from roomprint.arrays import IntArray
from roomprint.simulation.conditions import NO_CHAIN, Conditions, Noise, SilentEnds
from roomprint.simulation.scene import NO_ROOM, Scene
from roomprint.simulation.shaping import pick
from roomprint.training.recognizer.strings import Strings
from roomprint.training.scenes import BACKGROUND_NOISE, SceneMaterial

CONDITIONS = Conditions(
    noise=Noise(share=0.65, snr_db=(12, 45), loud_share=0.4, loud_snr_db=(2, 16), kinds=BACKGROUND_NOISE),
    chain=replace(
        NO_CHAIN,
        colour_db=(0, 4),
        high_pass_share=0.12,
        low_pass_share=0.06,
        compressed_share=0.04,
        clipped_share=0.04,
        telephone_share=0.06,
        silent_ends=SilentEnds(share=0.4),
    ),
)
# In frames. Normalisation makes a lone word look unlike one of many.
LONE_FRAMES = 110
LENGTHS = (LONE_FRAMES, 240, 190, 320, LONE_FRAMES, 280, 460)
NEAR_SHARE, LONE_NEAR_SHARE = 0.04, 0.3  # that get no room; a command is often said right to its device


@dataclass(frozen=True)
class StringScenes:
    strings: Strings
    material: SceneMaterial

    def draw(self, rng: Generator, frames: int, *, lone: bool) -> tuple[Scene, IntArray]:
        """A string, or a `lone` word, and the labels of its frames."""
        string = self.strings.draw(rng, frames, lone=lone)
        near = rng.random() < (LONE_NEAR_SHARE if lone else NEAR_SHARE)
        response = NO_ROOM if near else pick(rng, self.material.responses)
        return self.material.mixer.scene(rng, string.samples, response), string.labels
