"""`deixis predict --video`: the clip is imported to a temporary folder, and replayed to `live`."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from deixis.contracts.sink import Answer
from deixis.inference.model import load
from deixis.inference.sentences import check_text
from deixis.inference.wording import in_words
from deixis.kit.errors import InputError
from deixis.kit.progress import counter, warn
from deixis.live.coordinates import Coordinates
from deixis.live.feed import Feed, FeedItem
from deixis.live.filming import write_video
from deixis.live.loop import answer_live
from deixis.live.replay import replay
from deixis.plugins.registry import Registry
from deixis.predictions import Prediction
from deixis.recorder.importing import import_paths
from deixis.samples import Sample
from deixis.sessions.items import StreamInfo
from deixis.sessions.reader import Session
from deixis.spec.loader import load_spec

TYPED = "typed.text"


@dataclass(frozen=True)
class Clip:
    """Any recording that `deixis import` reads."""

    path: Path
    depth: Path | None = None
    intrinsics: str | None = None
    depth_unit_mm: float | None = None

    @contextmanager
    def imported(self, registry: Registry) -> Iterator[Session]:
        paths = [self.path, self.depth] if self.depth else [self.path]
        media = {"intrinsics": self.intrinsics, "depth_unit_mm": self.depth_unit_mm}
        options = {"media": media} if any(media.values()) else {}
        with TemporaryDirectory(prefix="deixis-video-") as folder:
            report = import_paths(paths, Path(folder, "clip"), "speaker", registry, options=options)
            for lack in report.lacks:
                warn(lack)
            yield Session(report.session)


def print_answers(
    clip: Clip,
    text: str | None,
    model: Path | None,
    overrides: Mapping[str, Any],
    plugins: Sequence[Path],
    pointing: bool,
    draw: Path | None,
    as_json: bool,
) -> None:
    """Answers each utterance of the clip, or else `text` by the gesture of the whole clip."""
    check_text(text or "")
    spec = load_spec({"prepare": {}}, overrides, plugins, ("prepare", "live"))
    prepare, section = spec.sections.prepare, spec.sections.live
    assert prepare is not None
    with clip.imported(spec.registry) as session:
        feed = replay(session.path, prepare.synchronizer.build(), realtime=False)
        if not feed.of_kind("video"):
            raise InputError(f"{clip.path} has no picture.")
        if text is None and not feed.of_kind("audio"):
            raise InputError(f"{clip.path} has no sound. Give the sentence as --text.")
        if text is None and prepare.transcriber is None:
            raise InputError("prepare.transcriber is null, so give the sentence as --text.")
        view = session.streams[feed.of_kind("video")[0]]
        if text is not None:
            feed = _ending_with(text, feed, (view.times_ns[-1] - view.times_ns[0]) / 1e9)

        predictor = load(model, overrides=overrides, plugins=plugins)
        coordinates, answers = Coordinates(section, feed, view.name), []

        def tell(told: Answer) -> None:
            answer = coordinates.placed(json.loads(json.dumps(told)))
            answers.append(answer)
            if as_json:
                print(json.dumps(answer), flush=True)
                return
            for note in answer["notes"]:
                warn(note)
            question = Sample(id="", image=None, text=answer["text"])
            print(f'{answer["start_s"]:.1f} to {answer["end_s"]:.1f} s: "{answer["text"]}"')
            print(in_words(Prediction.from_json(answer), question, predictor.task), flush=True)

        answer_live(
            replace(feed, items=_watched(feed, view.name, len(view), coordinates)),
            predictor,
            prepare.transcriber.build() if prepare.transcriber and text is None else None,
            tell,
            audio=prepare.audio if text is None else None,
            tracker=prepare.tracker.build() if prepare.tracker and pointing else None,
            language=section.language.build() if section.language else None,
            reply_s=section.reply_s,
            works_ahead=False,
        )
        if not answers:
            raise InputError(f"No speech was heard in {clip.path}. Give the sentence as --text.")
        if draw is not None:
            write_video(draw, session, view.name, answers, predictor.task)


def _ending_with(text: str, feed: Feed, length_s: float) -> Feed:
    def items() -> Iterator[FeedItem]:
        videos, last_ns = feed.of_kind("video"), 0
        for item in feed.items:
            last_ns = item.time_ns if item.stream in videos else last_ns
            yield item
        yield FeedItem(TYPED, last_ns, {"text": text})

    typed = StreamInfo(TYPED, "text", details={"spoken_s": length_s})
    return replace(feed, streams={TYPED: typed, **feed.streams}, items=items())


def _watched(feed: Feed, view: str, frames: int, coordinates: Coordinates) -> Iterator[FeedItem]:
    """Shows how far the clip has come, and follows tf."""
    with counter("Answering", frames) as advance:
        for item in feed.items:
            coordinates.follow(item)
            yield item
            if item.stream == view:
                advance(1)
