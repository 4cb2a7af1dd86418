"""The `pose` tracker: MediaPipe's body, hand and face networks, run in LiteRT.

crops -> networks -> landmarks -> search (who is there) -> gestures (do they point) -> tracker

`faces` is a search of its own, for blurring, which also runs CenterFace in ONNX Runtime.
"""

import os
from pathlib import Path

from pydantic import Field, HttpUrl, PositiveInt

from deixis import Component, Options, SpecPath, hookimpl

CONTRACT_VERSION = 1
CENTERFACE_URL = (
    "https://raw.githubusercontent.com/Star-Clouds/CenterFace/"
    "b82ec0c4844e89fd5a0305986aed9bdf33c72585/models/onnx/centerface_bnmerged.onnx"
)


class PoseOptions(Options):
    weights: SpecPath | None = Field(
        default_factory=lambda: os.environ.get("DEIXIS_POSE_WEIGHTS") or None, validate_default=True
    )
    """A folder with the `.tflite` files, or Google's `mediapipe` wheel. The default is
    `DEIXIS_POSE_WEIGHTS`. Without either, they are downloaded once."""
    url: HttpUrl = Field(
        default=HttpUrl("https://storage.googleapis.com/mediapipe-assets/"), validate_default=True
    )
    """Where they are downloaded from."""
    centerface_url: HttpUrl = Field(default=HttpUrl(CENTERFACE_URL), validate_default=True)
    """Where `deixis fetch`, or the first export that blurs faces, downloads CenterFace from. With
    `weights`, it is looked for in that folder first, and only `deixis fetch` downloads it."""
    people: PositiveInt = 4
    """How many heads are searched for a body, the nearest first. The rest get only a face's box."""
    smallest_face_px: int = Field(default=20, ge=14)
    """Exports look for faces down to this size. A larger one is quicker in HD video."""

    def fetch(self) -> dict[str, Path]:
        from deixis_pose.weights import fetch

        return fetch(self)


@hookimpl
def deixis_trackers() -> list[Component]:
    return [
        Component(
            "pose",
            "deixis_pose.tracker:PoseTracker",
            PoseOptions,
            summary="Bodies, hands, faces and pointing rays from any colour camera.",
        )
    ]
