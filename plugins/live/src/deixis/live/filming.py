"""Writes a copy of a video, with its sound, and with each answer drawn on it for a while."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path

import av
import numpy as np
from PIL import Image

from deixis.contracts.sink import Answer
from deixis.contracts.task import Task
from deixis.inference.drawing import draw_objects, draw_words
from deixis.inference.shifts import Miniature
from deixis.kit.files import whole
from deixis.kit.progress import track
from deixis.predictions import Prediction
from deixis.samples.pen import Pen
from deixis.sessions.audio import AudioStream, mono
from deixis.sessions.reader import Session
from deixis.sessions.streams import Stream

LINGER_S = 3
"""How long an answer stays after its utterance, unless the next one begins."""
TICKS_PER_S = 90_000


@dataclass
class Overlay:
    """One answer. Its marks move with the scene if the camera does."""

    answer: Answer
    view: Stream
    task: Task

    def draw_on(self, image: Image.Image) -> None:
        now = Miniature(image)
        for marks, (left, top), then in self._marks:
            x_px, y_px = then.shift_px(now)
            image.paste(marks, (left + round(x_px), top + round(y_px)), marks)
        draw_words(Pen(image), self._words, self.answer["text"])

    @cached_property
    def _words(self) -> Prediction:
        return Prediction.from_json(self.answer)

    @cached_property
    def _marks(self) -> list[tuple[Image.Image, tuple[int, int], Miniature]]:
        """For each reference: its marks on a clear sheet, the sheet's corner, and the frame that
        they were made for."""
        sheets = []
        for found in self.answer["references"] or [self.answer]:
            if found["stamp_ns"] is None:
                continue
            index = int(abs(self.view.times_ns - found["stamp_ns"]).argmin())
            frame = Image.fromarray(self.view[index].data)
            marks = Image.new("RGBA", frame.size)
            draw_objects(Pen(marks), Prediction.from_json(found), self.task)
            if used := marks.getbbox():
                sheets.append((marks.crop(used), used[:2], Miniature(frame)))
        return sheets


def write_video(
    path: Path, session: Session, view_name: str, answers: Sequence[Answer], task: Task
) -> None:
    view = session.streams[view_name]
    sound = next(
        (it for it in session.of_kind("audio") if it.clock == view.clock and len(it)), None
    )
    first_ns = int(view.times_ns[0])
    height, width, _ = view[0].data.shape
    coming, shown = list(answers), None
    with whole(path) as draft, av.open(draft, "w") as file:
        rate = Fraction(view.rate_hz or 30).limit_denominator(1001)
        video = file.add_stream("libx264", rate, {"preset": "veryfast", "crf": "20"})
        video.width, video.height = width // 2 * 2, height // 2 * 2  # as players need
        video.pix_fmt, video.codec_context.time_base = "yuv420p", Fraction(1, TICKS_PER_S)
        video.thread_type = "AUTO"
        soundtrack = _Soundtrack(file, sound, first_ns) if sound else None
        ticks = -1
        for item in track(view, "Drawing"):
            time_s = (item.time_ns - first_ns) / 1e9
            while coming and coming[0]["start_s"] <= time_s:
                shown = Overlay(coming.pop(0), view, task)
            pixels = item.data
            if shown and time_s <= shown.answer["end_s"] + LINGER_S:
                shown.draw_on(image := Image.fromarray(pixels))
                pixels = np.asarray(image)
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts = ticks = max(round(time_s * TICKS_PER_S), ticks + 1)
            frame.time_base = video.codec_context.time_base
            file.mux(video.encode(frame))
            if soundtrack:
                soundtrack.write_until(item.time_ns)
        file.mux(video.encode(None))
        if soundtrack:
            soundtrack.finish()


class _Soundtrack:
    def __init__(self, file: av.container.OutputContainer, sound: AudioStream, first_ns: int):
        self._file, self._sound, self._first_ns = file, sound, first_ns
        self._track = file.add_stream("aac", 48_000, layout="mono")
        self._rate_hz, self._written = round(sound.rate_hz), 0

    def write_until(self, end_ns: int) -> None:
        start_ns = self._first_ns + self._written * 10**9 // self._rate_hz
        samples = mono(self._sound.span(start_ns, end_ns)).reshape(1, -1)
        if samples.size:
            block = av.AudioFrame.from_ndarray(samples, "s16", "mono")
            block.rate, block.pts = self._rate_hz, self._written
            block.time_base = Fraction(1, self._rate_hz)
            self._file.mux(self._track.encode(block))
            self._written += samples.size

    def finish(self) -> None:
        self.write_until(self._sound.end_ns)
        self._file.mux(self._track.encode(None))
