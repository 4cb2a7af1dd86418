"""Writes Matroska as the Kinect SDK's recorder does, element by element and without FFmpeg."""

import struct
from itertools import groupby

from tests.fakes.kinect import SERIAL, calibration

UNKNOWN_SIZE = b"\x01" + b"\xff" * 7


def element(id, *parts):
    as_bytes = {int: lambda n: n.to_bytes(8), str: str.encode, bytes: bytes}
    body = b"".join(as_bytes[type(part)](part) for part in parts)
    return bytes.fromhex(id) + (1 << 56 | len(body)).to_bytes(8) + body


def video(name, fourcc, size, bits=16, fps=30):
    header = struct.pack("<IiiHH4s20x", 40, *size, 1, bits, fourcc)
    pixels = element("e0", element("b0", size[0]), element("ba", size[1]))
    codec = element("86", "V_MS/VFW/FOURCC") + element("63a2", header)
    return (
        element("536e", name) + element("83", 1) + codec + element("23e383", 10**9 // fps) + pixels
    )


def subtitle(name="IMU", codec="S_K4A/IMU"):
    return element("536e", name) + element("83", 0x11) + element("86", codec)


def imu_sample(time_ns, accel=(0.5, -0.25, -9.75), gyro=(0.125, 0, -1)):
    return struct.pack("<Q3fQ3f", time_ns, *accel, time_ns, *gyro)


def write_mkv(path, tracks, *, closed=True, attachment=None, **tags):
    """`tracks` maps each one's header to {pts in µs: bytes, or a list of them to lace}."""
    tags = {"device_serial_number": SERIAL, "start_offset_ns": 0} | tags
    info = element("2ad7b1", 1000), element("4d80", "test"), element("5741", "k4arecord-1.4.1")
    entries = [
        element("ae", element("d7", number), element("73c5", number), header)
        for number, header in enumerate(tracks, 1)
    ]
    simple_tags = [
        element("67c8", element("45a3", f"K4A_{key.upper()}"), element("4487", str(value)))
        for key, value in tags.items()
        if value is not None
    ]
    attached = element("466e", "calibration.json") + element("4660", "application/octet-stream")
    attached += element("465c", attachment or calibration()) + element("46ae", 1)
    segment = [
        element("1549a966", *info),
        element("1654ae6b", *entries),
        element("1941a469", element("61a7", attached)),
        element("1254c367", element("7373", element("63c0"), *simple_tags)),
    ]
    blocks = sorted(
        (pts, number, data)
        for number, packets in enumerate(tracks.values(), 1)
        for pts, data in packets.items()
    )
    for pts, together in groupby(blocks, lambda block: block[0]):
        cluster = [_block(number, data) for _, number, data in together]
        segment.append(element("1f43b675", element("e7", pts), *cluster))
    whole = element("18538067", *segment)
    header = element(
        "1a45dfa3", element("4282", "matroska"), element("4287", 2), element("4285", 2)
    )
    path.write_bytes(header + (whole if closed else whole[:4] + UNKNOWN_SIZE + whole[12:]))
    return path


def _block(track, data):
    keyframe, fixed_lacing = 0x80, 0x04
    if isinstance(data, list):
        return element(
            "a3", bytes([0x80 | track, 0, 0, keyframe | fixed_lacing, len(data) - 1]), *data
        )
    return element("a3", bytes([0x80 | track, 0, 0, keyframe]), data)
