"""Splits a session's sound into an MP3 for each interaction, with FFmpeg as the paper does."""

import shutil
import subprocess
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryFile

import ffmpeg

from deixis import InputError
from deixis.contracts.exporter import Sound

FILES_A_CALL = 50
"""Starting FFmpeg takes longer than encoding a clip, and Windows limits a command's length."""


def find_ffmpeg() -> str:
    if (program := shutil.which("ffmpeg")) is None:
        raise InputError(
            "The refer360 export needs FFmpeg, and there is no `ffmpeg` on the PATH. Install "
            "it with `apt install ffmpeg`, `brew install ffmpeg` or `winget install ffmpeg`."
        )
    return str(Path(program).absolute())


def write_mp3s(sounds: Mapping[str, Sound], folder: Path, program: str) -> None:
    """`sounds` are by their files' paths within `folder`."""
    by_rate: dict[int, list[tuple[str, Sound]]] = defaultdict(list)
    for name, sound in sounds.items():
        by_rate[sound.rate_hz].append((name, sound))
    for rate_hz, named in by_rate.items():
        for first in range(0, len(named), FILES_A_CALL):
            _split(dict(named[first : first + FILES_A_CALL]), rate_hz, folder, program)


def _split(sounds: Mapping[str, Sound], rate_hz: int, folder: Path, program: str) -> None:
    copies = ffmpeg.input("pipe:", f="s16le", ar=rate_hz, ac=1).filter_multi_output("asplit")
    outputs, start = [], 0
    with TemporaryFile(dir=folder) as joined:
        for number, (name, sound) in enumerate(sounds.items()):
            end = start + joined.write(sound.mono().astype("<i2").tobytes()) // 2
            clip = copies[number].filter("atrim", start_sample=start, end_sample=end)
            clip = clip.filter("asetpts", "PTS-STARTPTS")
            outputs.append(clip.output(f"file:{name}", acodec="libmp3lame", **{"q:a": 2}))
            start = end
        joined.seek(0)
        job = ffmpeg.merge_outputs(*outputs).global_args("-v", "error")
        command = job.compile(program, overwrite_output=True)
        done = subprocess.run(command, stdin=joined, capture_output=True, cwd=folder, check=False)
    if done.returncode:
        raise OSError(f"FFmpeg failed in {folder}: {done.stderr.decode(errors='replace')}")
