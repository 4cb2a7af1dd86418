"""The time from the end of speech to `live`'s answer, on a simulated session replayed in real time.

It includes the 0.4 s pause that ends an utterance. The baseline encodes the image only then.
"""

import argparse
import math
import tempfile
from pathlib import Path
from statistics import median
from unittest.mock import patch

from deixis.inference import LoadedModel
from deixis.live import listener
from deixis.live.loop import answer_live
from deixis.live.replay import replay
from deixis.plugins import Registry
from deixis.spec import load_spec
from tests.fakes.simulated import record_session, synchronizer

ROWS = [
    ("after speech (baseline)", math.inf, "whisper", "base"),
    ("during speech", listener.LOOK_AFTER_NS, "whisper", "base"),
    ("during speech", listener.LOOK_AFTER_NS, "faster-whisper", "base"),
    ("during speech", listener.LOOK_AFTER_NS, "faster-whisper", "tiny"),
]


def delays_ms(session, predictor, look_after_ns, engine, size):
    transcriber = Registry().part("transcriber", engine, {"model": size, "language": "en"}).build()
    answers = []
    with patch.object(listener, "LOOK_AFTER_NS", look_after_ns):
        answer_live(replay(session, synchronizer()), predictor, transcriber, answers.append)
    return [answer["delay_ms"] for answer in answers]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--utterances", type=int, default=8)
    parser.add_argument("--size-px", type=int, default=768, help="what OWL-ViT sees")
    given = parser.parse_args()
    model = {"backbone": {"use": "owlvit", "size_px": given.size_px}, "head": "select"}
    predictor = LoadedModel(load_spec({"model": model}).sections)
    streams = ["exo.color", "exo.depth", "exo.skeleton", "mic.audio"]
    with tempfile.TemporaryDirectory() as folder:
        session, _ = record_session(Path(folder), interactions=given.utterances, streams=streams)
        delays = [delays_ms(session, predictor, *row[1:]) for row in ROWS]
    print(f"OWL-ViT at {given.size_px} px with `select`, {given.utterances} utterances.\n")
    print("| Image encoded | Transcriber | Answers | Median ms | Longest ms | Sooner |")
    print("|---|---|---|---|---|---|")
    for (when, _, engine, size), each in zip(ROWS, delays, strict=True):
        figures = f"{median(each):.0f} | {max(each)} | {median(delays[0]) / median(each):.1f}×"
        print(f"| {when} | `{engine}` {size} | {len(each)} | {figures} |")


if __name__ == "__main__":
    main()
