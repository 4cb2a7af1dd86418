"""Tells the recordings that need an importer from an extra, when that extra isn't installed.

Without this, a general importer could take a Kinect's file for plain video, and lose its depth.
"""

from itertools import islice
from pathlib import Path
from zipfile import ZipFile, is_zipfile

from deixis.plugins.catalogue import PLUGIN_OF
from deixis.plugins.installing import comes_with
from deixis.plugins.registry import Registry

HEAD_BYTES = 1 << 16
MOST_ENTRIES = 1000

TITLES = {
    "kinect": "an Azure Kinect's file",
    "pupil": "a Pupil recording",
    "realsense": "a RealSense recording",
    "rosbag": "a ROS bag",
}
KINECT_WORDS = (b"k4arecord", b"K4A_", b'"k4abt_sdk_version"', b'"CalibrationInformation"')
KINECT_STARTS = (b"\x1a\x45\xdf\xa3", b"{")
BAG_STARTS = (b"#ROSBAG", b"\x89MCAP")
BAG_ENDINGS = (".bag", ".bag.active", ".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
PUPIL_ENDINGS = ("gaze.csv", "gaze_positions.csv", " ps1.time", "info.player.json", "sections.csv")


def missing_importer(path: Path, registry: Registry) -> str | None:
    """The message for a path that only an importer which isn't installed can read."""
    installed = {each.component.name for each in registry.of_kind("importer")}
    if installed >= TITLES.keys():
        return None
    importer = _importer_of(path)
    if importer is None or importer in installed:
        return None
    advice = comes_with(PLUGIN_OF["importer"][importer])
    return f"{path} seems to be {TITLES[importer]}, whose importer isn't installed. {advice}"


def _importer_of(path: Path) -> str | None:
    if path.is_dir():
        return _importer_of_entries(path)
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if head.startswith(KINECT_STARTS) and any(word in head for word in KINECT_WORDS):
        return "kinect"
    if head.startswith(BAG_STARTS) or path.name.lower().endswith(BAG_ENDINGS):
        return "realsense" if b"/file_version" in head else "rosbag"
    if path.suffix.lower() == ".zip" and is_zipfile(path):
        with ZipFile(path) as archive:
            if any(name.endswith(PUPIL_ENDINGS) for name in archive.namelist()):
                return "pupil"
    return None


def _importer_of_entries(folder: Path) -> str | None:
    names = [each.name for each in islice(folder.iterdir(), MOST_ENTRIES)]
    if any(name.lower().endswith(BAG_ENDINGS) for name in names):
        return "rosbag"
    # An unpacked download of Pupil's has a folder for each recording.
    names += [each.name for each in islice(folder.glob("*/*"), MOST_ENTRIES)]
    return "pupil" if any(name.endswith(PUPIL_ENDINGS) for name in names) else None
