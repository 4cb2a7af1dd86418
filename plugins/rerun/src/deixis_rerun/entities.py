"""What each kind of stream becomes in Rerun. `exo.color` is the entity `exo/color`.

Each device is a space of its own, in metres, with its depth camera at the origin.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import rerun as rr

from deixis.contracts.exporter import Cut, Excerpt, FrameCut, is_numeric
from deixis.geometry import Layout
from deixis.samples import Cues
from deixis.sessions import Body

Shown = rr.AsComponents | list[float]
"""Numbers to plot stay plain, so that they can be sent as a column, which is far quicker."""
Entry = tuple[int, list[str], Shown]
"""A session time, an entity's path, and what it is then."""

BOX, GAZE, HEAD, POINTING = (0, 200, 83), (255, 64, 129), (41, 182, 246), (255, 196, 0)
RAY_LENGTH = 0.5
"""As a share of the image's width."""
JOINT_RADIUS_M = 0.015


def calibration(cut: FrameCut) -> Iterator[tuple[list[str], rr.AsComponents]]:
    """Rerun's cameras are pinholes, so the lens's distortion is left out."""
    if not (camera := cut.camera):
        return
    yield [cut.device], rr.ViewCoordinates.RDF
    rotation, offset_m = np.reshape(camera.rotation, (3, 3)), np.divide(camera.translation_mm, 1000)
    yield _path(cut.name), rr.Transform3D(mat3x3=rotation.T, translation=-rotation.T @ offset_m)
    lens = rr.Pinhole(
        focal_length=(camera.fx, camera.fy),
        principal_point=(camera.cx + 0.5, camera.cy + 0.5),  # from a pixel's centre to its corner
        resolution=cut.size_px,
    )
    yield _path(cut.name), lens


def entries(excerpt: Excerpt) -> Iterator[Entry]:
    yield excerpt.start_ns, ["interaction"], rr.TextLog(excerpt.id)
    yield (
        excerpt.start_ns,
        ["transcript"],
        rr.TextDocument(excerpt.transcript, media_type="text/plain"),
    )
    for word in excerpt.words:
        yield word.start_ns, ["interaction", "words"], rr.TextLog(word.text)
    for moment_ns in excerpt.canonical_ns:
        yield moment_ns, ["interaction", "canonical"], rr.TextLog("canonical")
    for sound in excerpt.sounds:
        wav = rr.AssetAudio(contents=sound.wav(), media_type="audio/wav")
        yield excerpt.start_ns, _path(sound.name), wav
    for frames in excerpt.frames:
        yield from _frames(frames)
    yield from _boxes(excerpt)
    for cut in excerpt.readings:
        for time_ns, data in cut:
            for path, archetype in _reading(cut, data):
                yield time_ns, _path(cut.name) + path, archetype


def _frames(cut: FrameCut) -> Iterator[Entry]:
    path, earlier = _path(cut.name), None
    for time_ns, file, cues in zip(cut.times_ns, cut.files(), cut.cues(), strict=True):
        if cut.kind == "depth":
            yield time_ns, path, rr.EncodedDepthImage(file, media_type="image/png", meter=1000)
        else:
            media_type = "image/jpeg" if cut.kind == "video" else "image/png"
            yield time_ns, path, rr.EncodedImage(contents=file, media_type=media_type)
        if cut.kind == "video" and cues != earlier:
            yield time_ns, [*path, "rays"], ray_arrows(cues, RAY_LENGTH * cut.size_px[0])
            points = [cues.gaze_px] if cues.gaze_px else []
            yield time_ns, [*path, "fixation"], rr.Points2D(points, colors=GAZE, radii=-6)
        earlier = cues


def ray_arrows(cues: Cues, length_px: float) -> rr.Arrows2D:
    ends = np.array([ray[:4] for ray in cues.rays], float).reshape(-1, 2, 2)
    vectors = ends[:, 1] - ends[:, 0]
    return rr.Arrows2D(
        origins=ends[:, 0],
        vectors=length_px * vectors / np.linalg.norm(vectors, axis=1, keepdims=True),
        colors=[HEAD if ray.source == "head" else POINTING for ray in cues.rays],
        labels=[ray.source for ray in cues.rays],
    )


def _boxes(excerpt: Excerpt) -> Iterator[Entry]:
    """A box is true of one frame, and goes when the next comes."""
    times_ns = {cut.name: cut.times_ns for cut in excerpt.frames}
    for still in excerpt.stills:
        if still.box_px:
            path, box_format = [*_path(still.cut.name), "box"], rr.Box2DFormat.XYXY
            box = rr.Boxes2D(
                array=[still.box_px], array_format=box_format, colors=BOX, labels=still.box_by
            )
            yield still.time_ns, path, box
            later_ns = (ns for ns in times_ns.get(still.cut.name, ()) if ns > still.time_ns)
            yield (
                next(later_ns, max(excerpt.end_ns, still.time_ns + 1)),
                path,
                rr.Clear(),
            )


def _reading(cut: Cut, data: Any) -> Iterator[tuple[list[str], Shown]]:
    match cut.kind:
        case "skeleton":
            yield from _skeletons(data, cut.layout)
        case "events":
            yield [], rr.TextLog(data)
        case _ if isinstance(data, np.ndarray):
            is_cloud = data.ndim == 2 and data.shape[1] == 3
            yield [], rr.Points3D(data) if is_cloud else rr.Tensor(data)
        case _:
            fields = data if isinstance(data, dict) else getattr(data, "_asdict", dict)()
            for name, value in fields.items():
                if isinstance(value, str):
                    yield [name], rr.TextLog(value)
                elif isinstance(value, tuple) or is_numeric(value):
                    yield [name], np.ravel(value).astype(float).tolist()


def _skeletons(
    bodies: tuple[Body, ...], layout: Layout
) -> Iterator[tuple[list[str], rr.AsComponents]]:
    joints_m, bones_m = [], []
    for body in bodies:
        placed = (body.confidence > 0) & np.isfinite(body.joints_mm).all(1)
        joints_m += list(body.joints_mm[placed] / 1000)
        bones = ([*bone] for bone in layout.bones if placed[[*bone]].all())
        bones_m += [body.joints_mm[bone] / 1000 for bone in bones]
    yield ["joints"], rr.Points3D(np.reshape(joints_m, (-1, 3)), radii=JOINT_RADIUS_M)
    yield ["bones"], rr.LineStrips3D(bones_m)


def _path(stream: str) -> list[str]:
    return stream.split(".")
