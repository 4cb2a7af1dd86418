"""The cameras' modes, and how each one's image is cut from its sensor."""

from typing import NamedTuple


class Mode(NamedTuple):
    code: int
    """Its number in the SDK."""
    scaled: tuple[int, int]
    """The size that the whole sensor is scaled to."""
    crop: tuple[int, int]
    """Where the image's top left corner lies in that."""
    size: tuple[int, int]


COLOR_MODES = {
    "720p": Mode(1, (1280, 960), (0, 120), (1280, 720)),
    "1080p": Mode(2, (1920, 1440), (0, 180), (1920, 1080)),
    "1440p": Mode(3, (2560, 1920), (0, 240), (2560, 1440)),
    "1536p": Mode(4, (2048, 1536), (0, 0), (2048, 1536)),
    "2160p": Mode(5, (3840, 2880), (0, 360), (3840, 2160)),
    "3072p": Mode(6, (4096, 3072), (0, 0), (4096, 3072)),
}

DEPTH_MODES = {
    "nfov-binned": Mode(1, (512, 512), (96, 90), (320, 288)),
    "nfov": Mode(2, (1024, 1024), (192, 180), (640, 576)),
    "wfov-binned": Mode(3, (512, 512), (0, 0), (512, 512)),
    "wfov": Mode(4, (1024, 1024), (0, 0), (1024, 1024)),
    "passive-ir": Mode(5, (1024, 1024), (0, 0), (1024, 1024)),
}
