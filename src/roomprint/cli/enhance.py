"""`roomprint enhance`."""

from dataclasses import replace

import click

from roomprint.api import enhance as api
from roomprint.api.models import model_of
from roomprint.cli.audio_output import AudioOutput, audio_output_options
from roomprint.cli.runner import Batch, input_options
from roomprint.enhancement.talkers import Strength


def _strength(text: str) -> Strength:
    try:
        return "auto" if text == "auto" else float(text)
    except ValueError:
        raise click.BadParameter(f"must be auto or a number from 0 to 1, not {text!r}") from None


@click.command()
@click.option("--denoise", is_flag=True, help="Remove the background too: noise, other voices and music.")
@click.option(
    "--strength",
    type=_strength,
    default="auto",
    show_default=True,
    metavar="auto|0..1",
    help="The share of the enhanced sound. A number also treats speech that is nearly dry.",
)
@input_options
@audio_output_options
def enhance(batch: Batch, out: AudioOutput, strength: Strength, denoise: bool) -> None:
    """Suppress the reverberation of each talker, as strongly as their room calls for.

    The output has the input's rate, length, level, channels, bit depth and production metadata. For
    folders, manifests and several files, OUT is a folder that mirrors them with .wav files.
    """
    models = [model_of("room", batch.model("room")), model_of("enhancer", batch.model("enhancer"))]
    api.checked_settings(strength, denoise, models)
    call = batch.call(
        api.enhance, every_channel=api.enhance, model=models, strength=strength, denoise=denoise
    )
    batch.write_audio(call, api.EnhancedSound(), replace(out, remark=_how_much))


def _how_much(row: api.EnhancedSound) -> str:
    return f" at strength {row.strength:g}"
