"""Files decoded by FFmpeg, through PyAV. Time zero is the first sample; what cannot be decoded is silence."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import av
import numpy as np

from roomprint.arrays import FloatArray
from roomprint.audio.riff import WavHeader, read_wav_header
from roomprint.audio.samples import as_float, block_length, check_limits
from roomprint.errors import RoomprintError

SAMPLE_TYPES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}
G721_TAG = 0x40
# Lossy decoders need earlier packets to settle after a seek.
PRE_ROLL_S = 1.0
# Recorders stamp packets by the wall clock, so a small jump in the timestamps is no loss.
JITTER_S = 0.1
# A longer jump is a reset of the clock, as between joined streams.
MAX_GAP_S = 600


@contextmanager
def open_decoder(file: IO[bytes], name: str) -> Iterator["Decoder"]:
    """Open a seekable file. No protocol is allowed, so a playlist cannot reach other files or the network."""
    if file.seek(0, os.SEEK_END) == 0:
        raise RoomprintError(f"{name}: the file is empty")
    header = read_wav_header(file)
    if header and (header.big_endian or header.format_tag == G721_TAG):
        kind = "big-endian (RIFX)" if header.big_endian else "G.721"
        raise RoomprintError(f"{name}: {kind} WAV is not supported; convert it with sox")
    file.seek(0)
    try:
        container = av.open(
            file, "r", container_options={"protocol_whitelist": "none"}, metadata_errors="ignore"
        )
    except (av.FFmpegError, OSError, ValueError) as error:
        raise RoomprintError(
            f"{name}: not audio or video in a known format, or its header is damaged"
        ) from error
    with container:
        yield Decoder(container, name, header)


class Decoder:
    """The main audio track of an open container. After `read`, `losses` maps flags to what was lost."""

    def __init__(self, container: Any, name: str, header: WavHeader | None) -> None:
        if not container.streams.audio:
            raise RoomprintError(f"{name}: the file has no audio track")
        self.name = name
        self.broadcast = header.broadcast if header else None
        self.losses: dict[str, str] = {}
        self._container, self._header = container, header
        self._stream = container.streams.best("audio") or container.streams.audio[0]
        codec = self._stream.codec_context
        if codec is None:
            raise RoomprintError(f"{name}: the audio track's codec is not supported")
        codec.thread_count = 1
        if codec.sample_rate:
            check_limits(name, codec.sample_rate, codec.channels)
        self._failed = False
        self._frames = self._decode()
        self._first = next(self._frames, None)
        if self._first is None:
            raise RoomprintError(f"{name}: holds no samples that can be decoded")
        # The frame is right where the header is not: HE-AAC states half its rate.
        self.rate_hz: int = self._first.sample_rate
        self.channels: int = self._first.layout.nb_channels
        check_limits(name, self.rate_hz, self.channels)
        self.lossy: bool = not codec.codec.lossless
        self._format = self._first.format
        self._dtype = np.dtype(SAMPLE_TYPES[self._format.packed.name])
        self.bit_depth: int | None = None if self._dtype.kind == "f" else min(self._format.bits, 24)
        if codec.name.startswith("pcm_s32"):
            self.bit_depth = 32
        self._tick = float(self._stream.time_base * self.rate_hz)
        self._origin = (self._stream.start_time if self._failed else self._first.pts) or 0

    def read(self, start: int, stop: int) -> Iterator[FloatArray]:
        """Blocks that hold exactly the samples from `start` to `stop`, or to the end."""
        length = block_length(self.rate_hz, self.channels)
        pending: list[Any] = []
        first = end = start
        lost = 0
        reached = 0
        for position, frame in self._placed(start):
            reached = position + frame.samples
            if reached <= start:
                continue
            if position > end:
                yield from self._joined(pending, first, start, stop)
                for at in range(end, min(position, stop), length):
                    yield np.zeros((self.channels, min(length, position - at, stop - at)), dtype=np.float32)
                lost += min(position, stop) - end
            if not pending:
                first = position
            pending.append(frame)
            end = reached
            if end >= stop:
                break
            if end - first >= length:
                yield from self._joined(pending, first, start, stop)
        yield from self._joined(pending, first, start, stop)
        if lost:
            self.losses["damaged"] = (
                f"{lost / self.rate_hz:.2f} s could not be decoded and was read as silence"
            )
        if reached < stop:
            self._check_end(reached / self.rate_hz)

    def _decode(self) -> Iterator[Any]:
        try:
            for packet in self._container.demux(self._stream):
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    self._failed = True
        except (av.FFmpegError, OSError, IndexError):  # PyAV raises IndexError when damage adds a stream.
            self._failed = True

    def _placed(self, start: int) -> Iterator[tuple[int, Any]]:
        """Each frame with the index of its first sample, beginning at or before `start`."""
        frame, position = self._seek(start)
        stamped = self._stamp(frame, position)
        self._failed = False
        yield position, frame
        for following in self._frames:
            if (following.sample_rate, following.layout.nb_channels, following.format.name) != (
                self.rate_hz, self.channels, self._format.name,
            ):  # fmt: skip
                self._failed = True
                continue
            expected = stamped + frame.samples
            stamped = self._stamp(following, expected)
            tolerance = self._tick + 1 if self._failed or not self.lossy else JITTER_S * self.rate_hz
            gap = stamped - expected
            position += frame.samples + (gap if tolerance < gap < MAX_GAP_S * self.rate_hz else 0)
            frame, self._failed = following, False
            yield position, frame

    def _stamp(self, frame: Any, default: int) -> int:
        return default if frame.pts is None else round((frame.pts - self._origin) * self._tick)

    def _seek(self, start: int) -> tuple[Any, int]:
        """The frame to begin with, and the index of its first sample."""
        target = start - PRE_ROLL_S * self.rate_hz
        if target > self.rate_hz:
            try:
                self._container.seek(self._origin + int(target / self._tick), stream=self._stream)
            except av.FFmpegError:
                return self._first, 0
            self._frames = self._decode()
            frame = next(self._frames, None)
            if frame is not None:
                return frame, self._stamp(frame, 0)
        return self._first, self._stamp(self._first, 0)

    def _joined(self, frames: list[Any], first: int, start: int, stop: int) -> Iterator[FloatArray]:
        """Empty `frames`, which begin at sample `first`, into one block."""
        if not frames:
            return
        if self._format.is_planar:
            parts = [[np.frombuffer(plane, self._dtype, f.samples) for plane in f.planes] for f in frames]
            samples = np.stack([np.concatenate(channel) for channel in zip(*parts, strict=True)])
        else:
            packed = [np.frombuffer(f.planes[0], self._dtype, f.samples * self.channels) for f in frames]
            samples = np.concatenate(packed).reshape(-1, self.channels).T
        frames.clear()
        if first < stop:
            yield np.ascontiguousarray(as_float(samples[:, max(start - first, 0) : stop - first]))

    def _check_end(self, end_s: float) -> None:
        promised_s = self._promised_s()
        if promised_s is not None and promised_s > end_s + JITTER_S:
            self.losses["truncated"] = (
                f"the file ends at {end_s:.2f} s of the {promised_s:.2f} s it should hold"
            )
        elif self._failed:
            self.losses["truncated"] = f"nothing after {end_s:.2f} s could be decoded"

    def _promised_s(self) -> float | None:
        if self._header:
            return self._header.duration_s
        # Without a header, these formats' duration is a guess from the bit rate. MP3's header sets a delay.
        if self._container.format.name in ("aac", "mp3") and not self._stream.start_time:
            return None
        return self._stream.duration and float(self._stream.duration * self._stream.time_base)
