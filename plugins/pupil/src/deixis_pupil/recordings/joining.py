"""Decides which of a session's devices a recording belongs to."""

from datetime import UTC, datetime

from deixis import InputError
from deixis.sessions import Session
from deixis_pupil.glasses import CLOCK, RECORDING_IDS
from deixis_pupil.recordings.recording import PupilRecording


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


def device_of(recording: PupilRecording, session: Session) -> str | None:
    """None for glasses that the session doesn't have yet. Refuses another take's recording."""
    devices = pupil_devices(session)
    for device in devices:
        if recording.id in recording_ids(session, device):
            return device
    first_ns = min(track.first_ns for track in recording.tracks)
    last_ns = max(track.last_ns for track in recording.tracks)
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
