"""A study to export, in which a red dot stands for a face, and a green one for a badge."""

import io
from dataclasses import replace

import numpy as np
from PIL import Image

from deixis import Component, hookimpl
from deixis.contracts.exporter import Exporter
from deixis.contracts.sensor import Device
from deixis.geometry import Camera
from deixis.prepare import prepare
from deixis.release.exporting import export
from deixis.samples import Box
from deixis.sessions import HOST, Body, Item, Mark, SessionWriter, StreamInfo
from deixis.spec import load_spec
from tests.fakes import trackers

TICK_NS, TICKS = 100_000_000, 12
CAMERA = Camera(160, 120, 100, 100, 80, 60)
BADGE = Box(10, 90, 50, 118)


class Stranger(Exporter):
    def __init__(self, options):
        pass

    def export(self, release, folder):
        pass

    @staticmethod
    @hookimpl
    def deixis_exporters():
        return [Component("stranger", Stranger)]


def face_px(tick):
    return 20 + 6 * tick, 40


def dotted(point):
    """Infrared, or depth: a fine pattern where the face is, in which the tracker finds nothing."""
    image = np.full((120, 160), 1000, np.uint16)
    image[point[1] - 4 : point[1] + 5 : 2, point[0] - 4 : point[0] + 5] = 9000
    return image


def is_sharp(pixels, point):
    patch = pixels[point[1] - 6 : point[1] + 7, point[0] - 6 : point[0] + 7].astype(float)
    return abs(np.diff(patch, axis=0)).max() > (80 if pixels.ndim == 3 else 4000)


class Site:
    def __init__(self, folder, unseen=(), skeleton=False, first_ns=0, use="", **facts):
        """In the `unseen` frames, the face has a colour that the tracker misses."""
        self.folder, self.exports = folder, 0
        self.consent("")
        kinds = {"color": "video", "ir": "infrared", "depth": "depth"}
        details = {"camera": CAMERA.to_json()}
        streams = [
            StreamInfo(name, kind, HOST, 10, details=details) for name, kind in kinds.items()
        ]
        streams += [StreamInfo("cloud", "array"), StreamInfo("tf", "transforms")]
        streams += [StreamInfo("body", "skeleton")] * skeleton
        with SessionWriter.create(folder / "sessions" / "P1-01", "P1", **facts) as session:
            rig = session.add_device("cam", Device(streams), use)
            for tick in range(TICKS):
                image, time_ns = trackers.drawn(face_px(tick), (30, 104)), first_ns + tick * TICK_NS
                if tick in unseen:
                    image[image[..., 0] == 255] = 255
                joints = np.tile(CAMERA.unproject(face_px(tick), 1500), (32, 1)).astype("f4")
                data = {
                    "color": image,
                    "ir": dotted(face_px(tick)),
                    "depth": dotted(face_px(tick)),
                    "cloud": np.ones((2, 3)),
                    "tf": {"stamp_ns": time_ns, "age_ns": 10**9, "links": [{"stamp_ns": time_ns}]},
                    "body": (Body(1, joints, np.ones((32, 4), "f4"), np.ones(32, "u1")),),
                }
                rig.write(Item(each.name, time_ns, data[each.name]) for each in streams)
            marks = {"start": 0, "canonical": 5, "end": TICKS}
            rig.write(Mark(name, first_ns + tick * TICK_NS) for name, tick in marks.items())
        (folder / "s.yaml").write_text("prepare: {tracker: dots, transcriber: null}\n")

    def consent(self, face):
        text = f"id,release_consent,face_consent\nP1,yes,{face}\nP2,no,\n"
        (self.folder / "participants.csv").write_text(text)

    def spec(self, overrides=None):
        return load_spec(self.folder / "s.yaml", overrides, [trackers, Stranger])

    def study(self):
        spec = self.spec()
        with spec.sections.executor.build() as executor:
            return prepare(spec, executor)

    def label(self, **values):
        study = self.study()
        name = study.interactions[0].id
        study.save(name, replace(study.label(name), **values))

    def excerpt(self, overrides=None, format_name="stranger", **choices):
        spec, self.exports = self.spec(overrides), self.exports + 1
        self.to = self.folder / f"export{self.exports}"
        part = spec.registry.part("exporter", format_name)
        done = export(spec, part, self.to, unreviewed=True, **choices)
        return next(done.release.sessions[0].excerpts())


def bare(excerpt, kind="video", at=face_px):
    """The ticks at which a point is sharp, by any of the ways in which an exporter gets pixels."""
    cuts = [*excerpt.frames, *(still.cut for still in excerpt.stills)]
    return {
        tick
        for cut in cuts
        if cut.kind == kind
        for (time_ns, pixels), file in zip(cut, cut.files(), strict=True)
        for tick in [(time_ns - excerpt.start_ns) // TICK_NS]
        if is_sharp(pixels, at(tick))
        or is_sharp(np.asarray(Image.open(io.BytesIO(file))), at(tick))
    }
