"""A real (not simulated) study that is quick to work on, and the plugin that it uses.

A take is a text file with a number. In its two interactions, `secret<number>a` and
`secret<number>b` are said, so a search for those finds every trace of it.
"""

import json
import sys
from dataclasses import replace

import numpy as np

import deixis
from deixis import Component, hookimpl
from deixis.contracts.exporter import Exporter
from deixis.contracts.importer import Imported, Importer
from deixis.contracts.segmenter import Segmenter, Span
from deixis.contracts.sensor import Device
from deixis.contracts.tracker import Tracker
from deixis.contracts.transcriber import Transcriber, Transcript
from deixis.sessions import HOST, Item, StreamInfo
from deixis.study import Edit

SECOND_NS = 10**9
SPEC = "prepare: {segmenter: fixed, transcriber: secrets, tracker: nobody}\n"
MEANWHILE = []
"""Each is called once, in the middle of the next transcription or export."""


def _meanwhile():
    waiting = sys.modules["tests.fakes.lab"].MEANWHILE  # `--plugin` loads a second copy of this
    while waiting:
        waiting.pop()()


class Part:
    def __init__(self, options):
        self.options = options


class Takes(Part, Importer):
    accepts = "a .take file"

    def recognises(self, path):
        return path.suffix == ".take"

    def read(self, path, session):
        number = int(path.read_text())
        streams = [StreamInfo("video", "video", HOST, 1), StreamInfo("audio", "audio", HOST, 16000)]
        streams.append(StreamInfo("tags", "labels", HOST))
        frame, sound = np.full((16, 16, 3), number, "u1"), np.full((16000, 1), number * 64, "i2")
        data = {"video": frame, "audio": sound, "tags": {"tag": 1}}
        items = [Item(name, s * SECOND_NS, data[name]) for s in range(7) for name in data]
        yield Imported(path.stem, Device(streams), items)


class FixedOptions(deixis.Options):
    shift_ms: int = 0


class Fixed(Part, Segmenter):
    def segment(self, timeline):
        first_ns = timeline.bounds_ns[0] + self.options.shift_ms * 10**6
        for start_s, end_s in ((1, 2), (3, 5)):
            start_ns, end_ns = first_ns + start_s * SECOND_NS, first_ns + end_s * SECOND_NS
            yield Span(start_ns, end_ns, (timeline.bounds_ns[0] + start_s * SECOND_NS,))


class Secrets(Part, Transcriber):
    def transcribe(self, clips):
        said = [f"secret{round(np.median(c) * 512)}{'ab'[len(c) > 24000]}" for c in clips]
        _meanwhile()
        return list(map(Transcript, said))


class Nobody(Part, Tracker):
    def track(self, image):
        return []


class Listing(Part, Exporter):
    """Writes the words and the names of all that it is given."""

    def export(self, release, folder):
        for session in release.sessions:
            rows = [
                {
                    "said": each.transcript,
                    "stills": [still.id for still in each.stills],
                    "streams": [cut.name for cut in (*each.frames, *each.sounds, *each.readings)],
                    "views": [(cut.view, cut.device) for cut in each.frames],
                }
                for each in session.excerpts()
            ]
            (folder / f"{session.id}.json").write_text(json.dumps(rows))
            _meanwhile()


class Labelling(Listing):
    for_labelling = True


@hookimpl
def deixis_importers():
    return [Component("takes", Takes)]


@hookimpl
def deixis_segmenters():
    return [Component("fixed", Fixed, FixedOptions)]


@hookimpl
def deixis_trackers():
    return [Component("nobody", Nobody)]


@hookimpl
def deixis_transcribers():
    return [Component("secrets", Secrets)]


@hookimpl
def deixis_exporters():
    return [Component("listing", Listing), Component("labelling", Labelling)]


class Lab:
    """A study's folder, worked on through `cli`. Everyone in it has consented."""

    def __init__(self, folder, cli, people=("P1", "P2")):
        self.folder, self.spec, self._cli = folder, folder / "s.yaml", cli
        self.consents = folder / "participants.csv"
        folder.mkdir(parents=True, exist_ok=True)
        self.spec.write_text(SPEC)
        self.consents.write_text("id,release_consent\n" + "".join(f"{p},yes\n" for p in people))

    def __call__(self, command, *arguments):
        return self._cli(command, self.spec, *arguments, "--plugin", __file__)

    def take(self, participant, number, to=None, name="cam"):
        source = self.folder.parent / f"{name}.take"
        source.write_text(str(number))
        to = self.folder / (to or f"sessions/{participant}-{number}")
        return self._cli(
            "import", source, "--to", to, "--participant", participant, "--plugin", __file__
        )

    def study(self, **overrides):
        return deixis.run(self.spec, plugins=[__file__], overrides=overrides).study

    def label(self, said, by="person", **values):
        study = self.study()
        [name] = (each.id for each in study.interactions if study.heard(each.id) == said)
        edits = {key: Edit(value, by) for key, value in values.items()}
        study.save(name, replace(study.label(name), **edits))

    def export(self, to, *flags, format_name="listing"):
        """The rows that leave, or else the message."""
        finished = self("export", format_name, "--to", self.folder / to, *flags)
        if finished.code:
            return finished.err
        files = sorted(set((self.folder / to).glob("*.json")) - {self.folder / to / "release.json"})
        return [row for file in files for row in json.loads(file.read_text())]

    def withdraw(self, participant):
        """What it names as beyond its reach."""
        finished = self._cli("withdraw", self.spec, participant, "--yes")
        assert finished.code == 0, finished.err
        return finished.out.partition("can't reach")[2]


def files_with(folder, text):
    files = (each for each in folder.rglob("*") if each.is_file())
    return sorted(each for each in files if text.encode() in each.read_bytes())
