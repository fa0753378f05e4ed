"""Speech with its reverberation suppressed, and its noise if that is wanted."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from roomprint.api.models import Models, model_of
from roomprint.api.sound import Sound, delivered
from roomprint.api.tracks import speech_in
from roomprint.arrays import FloatArray
from roomprint.audio import AudioStream, Source, open_audio
from roomprint.enhancement.recording import Summary, enhanced
from roomprint.enhancement.talkers import Settings, Strength
from roomprint.errors import UsageError
from roomprint.models.folder import shipped
from roomprint.outputs import files_in
from roomprint.rows import Row
from roomprint.threads import one_core


@dataclass(frozen=True, kw_only=True)
class EnhancedSound(Sound):
    """A `Sound` that says how much was done.

    Attributes:
        strength: The mean over the speech, from 0 for as heard to 1 for fully enhanced. A dry host and a
            roomy guest who speak as much give about 0.5. Where nothing was done, `message` says why.
    """

    strength: float | None = None


@one_core
def enhance(
    source: Source,
    *,
    sample_rate: float | None = None,
    track: int | None = None,
    channel: int | None = None,
    start_s: float = 0.0,
    duration_s: float | None = None,
    output: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    model: Models = None,
    strength: Strength = "auto",
    denoise: bool = False,
) -> EnhancedSound:
    """Suppress the reverberation of each talker, as strongly as their room calls for.

    `source` is a path, bytes, a binary file, or an array `(samples,)` or `(channels, samples)` with its
    `sample_rate` in hertz. `start_s` and `duration_s` select a stretch. Without `track`, the audio track with
    speech is used. `model` is an enhancer or a room model, or a list of both.

    The result is aligned with `source`, has its rate, length and level, and has all its channels unless
    `channel` names one. With `output` it streams to that WAV or FLAC file, which must not exist unless
    `overwrite` is set. Otherwise it is in `samples`, as `(time,)` or `(channels, time)`.

    By default dry speech and other sounds pass unchanged, and the background keeps its level. `denoise`
    removes the background too, and lowers music. A `strength` from 0 to 1 is the share of the enhanced sound
    in the result, for all speech however dry. `status` says when there was no speech at all. Input that
    cannot be read raises `RoomprintError`.
    """
    settings, summary = checked_settings(strength, denoise, model), Summary()
    prefer = speech_in(model_of("room", model), channel)
    with open_audio(
        source, sample_rate=sample_rate, track=track, prefer=prefer, start_s=start_s, duration_s=duration_s
    ) as stream:
        blocks = enhanced_blocks(stream, channel=channel, model=model, settings=settings, summary=summary)
        row = Row(
            path=stream.path,
            channel=channel,
            track=stream.track if stream.tracks > 1 else None,
            offset_s=round(stream.start / stream.rate_hz, 6),
        )
        sound = delivered(
            row, blocks, rate_hz=stream.rate_hz, output=output, overwrite=overwrite, like=stream
        )
    return replace(
        EnhancedSound(**vars(sound), strength=summary.strength),
        duration_s=round(stream.duration_s, 6),
        status=summary.status,
        flags=stream.flags,
        message="; ".join(filter(None, [summary.why_unchanged(settings), stream.message])) or None,
    )


def enhance_many(
    inputs: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    output: str | os.PathLike[str],
    *,
    track: int | None = None,
    channel: int | None = None,
    start_s: float = 0.0,
    duration_s: float | None = None,
    overwrite: bool = False,
    resume: bool = False,
    jobs: int | None = 1,
    model: Models = None,
    strength: Strength = "auto",
    denoise: bool = False,
) -> list[EnhancedSound]:
    """`enhance` files, folders, manifests or shards into the folder `output`, as the command does.

    The folder mirrors the inputs with WAV files, and gets a manifest of them. The result has a row for each
    file that was to be written; an input that cannot be read gives an `error` row. `resume` keeps the files
    that this same job has written already. `jobs` is the number of processes, or None for one a core.
    """
    from roomprint.batch.sounds import AudioJob
    from roomprint.batch.task import Call

    models = [model_of("room", model), model_of("enhancer", model)]
    checked_settings(strength, denoise, models)
    call = Call(enhance, {"model": models, "strength": strength, "denoise": denoise}, channel)
    job = AudioJob(
        call,
        EnhancedSound(),
        overwrite=overwrite,
        resume=resume,
        also_reads=files_in(one.path for one in models if one.path != shipped(one.kind)),
        start_s=start_s,
        duration_s=duration_s,
        track=track,
        jobs=jobs,
    )
    return cast(list[EnhancedSound], list(job.write_folder(inputs, Path(output))))


def checked_settings(strength: Strength, denoise: bool, model: Models) -> Settings:
    """Raises `UsageError` for what this enhancer cannot do."""
    enhancer = model_of("enhancer", model)
    if denoise and not enhancer.denoises:
        raise UsageError(
            f"{enhancer.path}: this enhancer has not learnt to remove noise; "
            "train on from it with `roomprint train enhancer --init`"
        )
    return Settings(strength, denoise)


def enhanced_blocks(
    stream: AudioStream,
    *,
    channel: int | None = None,
    model: Models = None,
    settings: Settings | None = None,
    summary: Summary | None = None,
) -> Iterator[FloatArray]:
    """What `enhance` makes of an open stream, as blocks of `(channels, time)` that come as they are done."""
    chosen = stream.chosen(channel)
    blocks = (block[chosen[0] : chosen[-1] + 1] for block in stream.blocks())
    models = model_of("room", model), model_of("enhancer", model)
    return enhanced(blocks, stream.rate_hz, *models, settings or Settings(), summary or Summary())
