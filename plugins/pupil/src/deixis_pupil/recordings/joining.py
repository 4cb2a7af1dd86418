"""Decides which of a session's devices a recording belongs to, and which streams it replaces."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import count

import numpy as np

from deixis.errors import InputError
from deixis.sessions.items import Item
from deixis.sessions.reader import Session
from deixis_pupil.glasses import CLOCK, RECORDING_IDS
from deixis_pupil.recordings.recording import Recording, Times, Track, nearest

SLACK_NS = 5 * 10**9
"""How much of a stream its replacement may lack: a recording's cameras start 2 to 3 s late."""
COVERS_NS = 250_000_000


def pupil_devices(session: Session) -> list[str]:
    return [name for name, device in session.devices.items() if device.use == "pupil"]


def recording_ids(session: Session, device: str) -> list[str]:
    return list(session.devices[device].details.get(RECORDING_IDS, ()))


def span_ns(session: Session, device: str) -> tuple[int, int] | None:
    """From the first to the last item on the device's phone clock."""
    streams = [s for s in session.streams.values() if s.clock == f"{device}.{CLOCK}" and len(s)]
    if not streams:
        return None
    return min(int(s.times_ns.min()) for s in streams), max(int(s.times_ns.max()) for s in streams)


def as_date(unix_ns: int) -> str:
    return f"{datetime.fromtimestamp(unix_ns // 10**9, UTC):%Y-%m-%d %H:%M:%S} UTC"


def device_of(recording: Recording, session: Session) -> str | None:
    """None for glasses that the session doesn't have yet. Refuses another take's recording."""
    devices = pupil_devices(session)
    for device in devices:
        if recording.id in recording_ids(session, device):
            return device
    first_ns = min(int(track.times_ns.min()) for track in recording.tracks)
    last_ns = max(int(track.times_ns.max()) for track in recording.tracks)
    spans = {device: span for device in devices if (span := span_ns(session, device))}
    meanwhile = [name for name, (start, end) in spans.items() if start < last_ns and first_ns < end]
    if spans and not meanwhile and session.manifest.started_unix_ns is not None:
        ids = [id for device in devices for id in recording_ids(session, device)]
        raise InputError(
            f"{recording.folder.name} began at {as_date(first_ns)}, and so isn't part of "
            f"{session.id}, which began at {as_date(min(spans.values())[0])}."
            + (f" Its own recording has the id {', '.join(ids)}." if ids else "")
        )
    if serial := recording.details.get("serial"):
        same = [name for name in meanwhile if session.devices[name].details.get("serial") == serial]
    else:
        same = [name for name in meanwhile if not recording_ids(session, name)]
    return same[0] if len(same) == 1 else None


def in_place(track: Track, session: Session, device: str, lacks: list[str]) -> Track:
    """The track as it joins the device: under a free name, if replacing would hide data."""
    name = f"{device}.{track.info.name}"
    if (present := session.streams.get(name)) is None or not len(present):
        return track
    if (lacking_ns := _lacking_ns(track, present.times_ns)) <= SLACK_NS:
        details = {**present.details, **track.info.details}
        return replace(track, info=replace(track.info, details=details))
    number = next(number for number in count(2) if f"{name}-{number}" not in session.streams)
    lacks.append(
        f"The recording lacks {lacking_ns / 1e9:.0f} s of {name}, "
        f"which therefore stays in use. Its own is stored as {name}-{number}."
    )
    info = replace(track.info, name=f"{track.info.name}-{number}", required=False)
    contents = (
        each._replace(stream=info.name)
        if isinstance(each, Item)
        else replace(each, stream=info.name)
        for each in track.contents
    )
    return replace(track, info=info, contents=contents)


def _lacking_ns(track: Track, present_ns: Times) -> int:
    """For how long the present stream has items and the track has none."""
    lacking = (present_ns < track.times_ns.min()) | (present_ns > track.times_ns.max())
    if track.info.rate_hz:
        lacking |= (
            np.abs(track.times_ns[nearest(track.times_ns, present_ns)] - present_ns) > COVERS_NS
        )
    return int(np.diff(present_ns).clip(0, 10**9)[lacking[1:]].sum())
