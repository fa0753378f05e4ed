"""`roomprint response` and `roomprint match`."""

import sys

import click

from roomprint.api import response as api
from roomprint.api.sound import Sound
from roomprint.audio.writing import check_audio_output
from roomprint.cli import options
from roomprint.cli.stretch import Stretch, stretch_options
from roomprint.cli.table import printable
from roomprint.estimation.result import Analysis
from roomprint.report.words import number

audio_output_option = click.option(
    "-o", "--output", required=True, metavar="OUT.wav", help="The WAV or FLAC file to write."
)


@click.command()
@click.argument("source", metavar="INPUT")
@audio_output_option
@click.option(
    "--rate",
    "rate_hz",
    type=int,
    default=48_000,
    show_default=True,
    metavar="HZ",
    help="The response's sample rate.",
)
@options.overwrite_option
@stretch_options
def response(source: str, output: str, rate_hz: int, overwrite: bool, stretch: Stretch) -> None:
    """Estimate an impulse response from the speech in INPUT, for a convolution reverb."""
    check_audio_output(output, overwrite=overwrite, inputs=[source])
    room = stretch.analysed(source)
    _announce(
        api.response(room, output_rate_hz=rate_hz, output=output, overwrite=overwrite, model=stretch.models),
        room,
    )


@click.command()
@click.argument("dry")
@click.option("--like", required=True, metavar="INPUT", help="Speech recorded in the room to match.")
@audio_output_option
@click.option("--wet-only", is_flag=True, help="Leave out the direct sound, to mix it yourself.")
@options.overwrite_option
@stretch_options
def match(dry: str, like: str, output: str, wet_only: bool, overwrite: bool, stretch: Stretch) -> None:
    """Put the audio in DRY into the room of another recording.

    --start, --duration and --channel choose the part of that recording to listen to.
    """
    check_audio_output(output, overwrite=overwrite, inputs=[dry, like])
    room = stretch.analysed(like)
    source = sys.stdin.buffer if dry == "-" else dry
    _announce(
        api.match(source, room, wet_only=wet_only, output=output, overwrite=overwrite, model=stretch.models),
        room,
    )


def _announce(sound: Sound, room: Analysis) -> None:
    if sound.status != "ok":
        raise click.ClickException(printable(f"{sound.path}: {sound.message}. Nothing was written."))
    figures = f"T60 {number(room.t60_mid_s, 2, ' s')}, C50 {number(room.c50_mid_db, 1, ' dB')}"
    click.echo(printable(f"Wrote {sound.output}: a room of {figures}."), err=True)
    if "narrowband" in room.flags:
        click.echo("The recording lacks some bands; there the room is a guess from the others.", err=True)
    for row in {room.path: room, sound.path: sound}.values():
        if note := row.message or "the audio is clipped" * ("clipped" in row.flags):
            click.echo(printable(f"{row.path}: {note}"), err=True)
