"""The `rerun` sink. It starts no viewer, since Rerun's sends analytics unless told not to."""

import io
import socket
import time
from collections.abc import Mapping

import numpy as np
import rerun as rr
from PIL import Image

from deixis import InputError
from deixis.contracts.sink import Answer, Preview, Sink
from deixis.geometry import Layout
from deixis.samples import Cues, Ray
from deixis.sessions import StreamInfo
from deixis_rerun import RerunSinkOptions
from deixis_rerun.entities import BOX, HEAD, RAY_LENGTH, ray_arrows

TIMELINE = "time"
ALTERNATIVE = (158, 158, 158)
PREVIEW_QUALITY = 80
CONNECT_S = 2


class RerunSink(Sink):
    previews = True

    def __init__(self, options: RerunSinkOptions) -> None:
        self._options = options
        self._recording: rr.RecordingStream | None = None

    def open(self, view: StreamInfo) -> None:
        options, recording = self._options, rr.RecordingStream("deixis-live")
        if options.file is None:
            try:
                socket.create_connection((options.host, options.port), CONNECT_S).close()
            except OSError:
                raise InputError(
                    f"No Rerun viewer listens at {options.host}:{options.port}. Start one first, "
                    "with `rerun analytics disable` and then `rerun`, or give the sink a `file`."
                ) from None
            rr.unregister_shutdown()  # at exit, it would wait for ever on a viewer that hangs
            recording.connect_grpc(f"rerun+http://{options.host}:{options.port}/proxy")
        else:
            try:
                options.file.touch(0o600, exist_ok=False)
            except OSError as error:
                raise InputError(f"Can't create {options.file}: {error.strerror}.") from None
            recording.save(options.file)
        self._recording = recording

    def show(self, preview: Preview) -> None:
        Image.fromarray(preview.image).save(jpeg := io.BytesIO(), "JPEG", quality=PREVIEW_QUALITY)
        bones = [
            np.array(list(joints.values()))[list(bone)]
            for joints in preview.skeletons
            for bone in Layout(tuple(joints)).bones
        ]
        self._log(
            preview.unix_ns,
            {
                "camera": rr.EncodedImage(contents=jpeg.getvalue(), media_type="image/jpeg"),
                "camera/skeletons": rr.LineStrips2D(bones, colors=HEAD),
            },
        )

    def send(self, answer: Answer) -> None:
        found = [each for each in (answer, *answer["alternatives"]) if each["box"]]
        colors = [BOX if each is answer else ALTERNATIVE for each in found]
        scores = ["" if each["score"] is None else f"{each['score']:.0%}" for each in found]
        boxes = np.reshape([each["box"] for each in found], (-1, 2, 2))
        rays = Cues(rays=tuple(Ray(*ray) for ray in answer["rays"]))
        said = (answer["text"], answer["decision"], answer["question"], *answer["notes"])
        placed = [index for index, each in enumerate(found) if each["size_mm"] and each["point_mm"]]
        entities: dict[str, rr.AsComponents] = {
            "answers": rr.TextLog(" | ".join(filter(None, said))),
            "camera/objects": rr.Boxes2D(
                mins=boxes[:, 0], sizes=boxes[:, 1] - boxes[:, 0], colors=colors, labels=scores
            ),
            "camera/rays": ray_arrows(rays, RAY_LENGTH * (answer["size_px"] or [0])[0]),
            "space/objects": rr.Clear(),
        }
        if placed:
            entities["space/objects"] = rr.Boxes3D(
                centers=np.divide([found[index]["point_mm"] for index in placed], 1000),
                sizes=np.divide([found[index]["size_mm"] for index in placed], 1000),
                quaternions=[answer["camera_xyzw"]] * len(placed),
                colors=[colors[index] for index in placed],
            )
        self._log(time.time_ns(), entities)

    def close(self) -> None:
        if recording := self._recording:
            self._recording = None
            recording.disconnect()

    def _log(self, unix_ns: int, entities: Mapping[str, rr.AsComponents]) -> None:
        assert self._recording is not None
        self._recording.set_time(TIMELINE, timestamp=np.datetime64(unix_ns, "ns"))
        for path, archetype in entities.items():
            self._recording.log(path, archetype, strict=True)
