"""The `kinect` importer: which files are a Kinect's, and which device of a session each joins."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from deixis import InputError, Options, Session
from deixis.contracts.importer import Imported, Importer, Lack
from deixis.contracts.sensor import Device
from deixis.kit import digest
from deixis_kinect.bodies import TrackedBodies
from deixis_kinect.calibration import Calibration
from deixis_kinect.recording import KinectRecording
from deixis_kinect.streams import skeleton_stream

NAME = "exo"
HEAD_BYTES = 1 << 16
WRAP_NS = 2**32 * 1000
"""Microsoft's playback keeps only 32 bits of a start offset in µs, and a Femto's has more."""
WIRED = ("master", "subordinate")
SIGNS = {
    "recording": (b"\x1a\x45\xdf\xa3", (b"k4arecord", b"K4A_")),
    "bodies": (b"{", (b'"k4abt_sdk_version"', b'"bone_list"', b'"joint_positions"')),
    "calibration": (b"{", (b'"CalibrationInformation"',)),
}
"""How each form of file begins, and words of which it soon has one. Names are no guide."""


class KinectImporter(Importer):
    accepts = "a Kinect or Femto .mkv, its calibration JSON, or the body tracker's offline JSON"

    def __init__(self, options: Options) -> None:
        pass

    def recognises(self, path: Path) -> bool:
        return _form(path) is not None

    def depends(self, path: Path) -> bool:
        return _form(path) != "recording"

    def read(self, path: Path, session: Session) -> Iterator[Imported]:
        readers = {"recording": _recording, "bodies": _bodies, "calibration": _calibration}
        yield readers[_form(path) or "recording"](path, session)


def _form(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    for form, (start, words) in SIGNS.items():
        if head.startswith(start) and any(word in head for word in words):
            return form
    return None


def _recording(path: Path, session: Session) -> Imported:
    recording = KinectRecording(path)
    # A digest, since people name recordings after who is in them.
    details = recording.details | {"file_name_digest": digest(path.name)}
    streams = recording.streams
    if details["sync"] in WIRED and (clock := _wired_clock(session, details["serial"])):
        streams = [replace(stream, clock=clock) for stream in streams]
    for name, device in session.devices.items():
        if device.details == {"file_name_digest": details["file_name_digest"]}:
            # Its skeletons came first.
            return Imported(name, Device(streams, details), recording.contents(), joins=True)
    return Imported(NAME, Device(streams, details), recording.contents())


def _wired_clock(session: Session, serial: str) -> str | None:
    """Devices on one sync cable count the same time, so their recordings share a clock."""
    serials: dict[str, set[str]] = {}
    for stream in session.streams.values():
        details = session.devices[stream.device].details
        if "file_name_digest" in details and details.get("sync") in WIRED:
            serials.setdefault(stream.clock, set()).add(details["serial"])
    return next((clock for clock, present in serials.items() if serial not in present), None)


def _bodies(path: Path, session: Session) -> Imported:
    """Joins the recording that has depth frames at the skeletons' times."""
    bodies = TrackedBodies(path)
    times_ns = np.array([item.time_ns for item in bodies.items])
    source = digest(bodies.source_name)
    ranks = {
        depth: (_match(times_ns, depth.times_ns)[0], details["file_name_digest"] == source)
        for depth in session.of_kind("depth")
        if "file_name_digest" in (details := session.devices[depth.device].details)
    }
    if not ranks:
        alone = Lack(f"{path.name} came without its recording. Import that .mkv too.")
        device = Device([skeleton_stream(None)], {"file_name_digest": source})
        return Imported(NAME, device, [*bodies.items, *bodies.lacks, alone])
    best = [depth for depth, rank in ranks.items() if rank == max(ranks.values())]
    if not ranks[best[0]][0]:
        raise InputError(
            f"{path} was not made from a recording in this session: no depth frame has its times. "
            f"Import {bodies.source_name or 'its .mkv'} with it."
        )
    if len(best) > 1:
        raise InputError(
            f"{path} fits {' and '.join(depth.device for depth in best)} equally well. In that "
            'file, set "source_file" to the name of its .mkv.'
        )
    stream = replace(skeleton_stream(best[0].rate_hz), clock=best[0].clock)
    _, shift_ns = _match(times_ns, best[0].times_ns)
    items = [item._replace(time_ns=item.time_ns + shift_ns) for item in bodies.items]
    return Imported(best[0].device, Device([stream]), [*items, *bodies.lacks], joins=True)


def _match(times_ns: NDArray[np.int64], depth_ns: NDArray[np.int64]) -> tuple[int, int]:
    """How many skeletons have a depth frame, and what must be added to their times for that."""
    lost_ns = round((int(depth_ns[0]) - int(times_ns[0])) / WRAP_NS) * WRAP_NS
    return max((int(np.isin(times_ns + ns, depth_ns).sum()), ns) for ns in (0, lost_ns))


def _calibration(path: Path, session: Session) -> Imported:
    try:
        stored = Calibration(path.read_bytes()).json
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    serial = stored["CalibrationInformation"].get("Metadata", {}).get("SerialId", "")
    device = Device([], {"serial": serial, "calibration": stored})
    for name, known in session.devices.items():
        if known.details.get("serial") == serial:
            return Imported(name, device, [], joins=True)
    return Imported("calibration", device, [])
