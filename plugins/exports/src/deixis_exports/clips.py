"""Encodes clips with FFmpeg, frame for frame.

Cutting by time duplicates or loses frames of variable-rate video. So FFmpeg is piped just the
interaction's frames, each with its own time, and is told to pass the times through.
"""

import shutil
import subprocess
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Self

import av
import ffmpeg

from deixis import InputError
from deixis.contracts.exporter import FrameCut, Sound

TICKS_PER_S = 90_000
USUAL_RATE_HZ = 30


@dataclass(frozen=True)
class Ffmpeg:
    program: str
    rate_flag: str

    @classmethod
    def find(cls) -> Self:
        if (program := shutil.which("ffmpeg")) is None:
            raise InputError(
                "The refer360 export needs FFmpeg, and there is no `ffmpeg` on the PATH. Install "
                "it with `apt install ffmpeg`, `brew install ffmpeg` or `winget install ffmpeg`."
            )
        manual = subprocess.run([program, "-h", "long"], capture_output=True, check=False).stdout
        return cls(program, "fps_mode" if b"-fps_mode" in manual else "vsync")  # renamed in 5.1

    def colour(self, cut: FrameCut, start_ns: int, file: Path, crf: int) -> None:
        """H.264. An odd side gains a pixel at the right or the bottom, so boxes stay true."""
        codec = {"vcodec": "libx264", "preset": "veryfast", "crf": crf, "bf": 0}
        pixels = {"pix_fmt": "yuv420p", "colorspace": "smpte170m"}
        even = "pad=ceil(iw/2)*2:ceil(ih/2)*2"
        self._clip(cut, start_ns, file, "rgb24", **codec, **pixels, vf=even, movflags="+faststart")

    def lossless(self, cut: FrameCut, start_ns: int, file: Path) -> None:
        """FFV1 of the 16-bit values."""
        self._clip(cut, start_ns, file, "gray16le", vcodec="ffv1", pix_fmt="gray16le", g=1)

    def mp3(self, sound: Sound, file: Path) -> None:
        job = ffmpeg.input("pipe:", f="wav").output(str(file), acodec="libmp3lame", **{"q:a": 2})
        self._run(job, lambda pipe: pipe.write(sound.wav()), file)

    def _clip(self, cut: FrameCut, start_ns: int, file: Path, pixels: str, **options: Any) -> None:
        timing = {self.rate_flag: "passthrough", "enc_time_base": f"1:{TICKS_PER_S}"}
        job = ffmpeg.input("pipe:", f="nut").output(str(file), **timing, **options)
        self._run(job.global_args("-copyts"), lambda pipe: _feed(cut, start_ns, pixels, pipe), file)
        with av.open(file) as written:
            count = sum(not p.is_discard for p in written.demux(video=0) if p.size)
        if count != len(cut):
            raise OSError(f"FFmpeg wrote {count} frames of {len(cut)} to {file}.")

    def _run(self, job: Any, feed: Callable[[IO[bytes]], object], file: Path) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        command = job.global_args("-v", "error").compile(self.program, overwrite_output=True)
        # A file, because a pipe that nobody drains would block FFmpeg while we feed it.
        with TemporaryFile() as log:
            with subprocess.Popen(
                command, stdin=subprocess.PIPE, stderr=log, bufsize=-1
            ) as process:
                assert process.stdin is not None
                # If FFmpeg stops reading, its log says why.
                with suppress(BrokenPipeError, av.error.PyAVCallbackError), process.stdin:
                    feed(process.stdin)
            if process.returncode:
                log.seek(0)
                raise OSError(f"FFmpeg failed on {file}: {log.read().decode(errors='replace')}")


def _feed(cut: FrameCut, start_ns: int, pixels: str, pipe: IO[bytes]) -> None:
    tick_s, size_px = Fraction(1, TICKS_PER_S), cut.size_px
    with av.open(pipe, "w", "nut") as container:
        stream: Any = container.add_stream("rawvideo", round(cut.rate_hz or 0) or USUAL_RATE_HZ)
        stream.width, stream.height, stream.pix_fmt = *size_px, pixels
        stream.time_base = stream.codec_context.time_base = tick_s
        tick = -1
        for time_ns, image in cut:
            if image.shape[1::-1] != size_px:
                raise InputError(f"{cut.name} changes its size, so it can't become one clip.")
            frame = av.VideoFrame.from_ndarray(image, pixels)
            tick = max(tick + 1, round((time_ns - start_ns) * TICKS_PER_S / 1e9))
            frame.pts, frame.time_base = tick, tick_s
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
