"""Which recordings in the Cloud are a session's."""

from deixis import InputError
from deixis.sessions import Session
from deixis_pupil.cloud.client import Cloud
from deixis_pupil.recordings.joining import as_date, pupil_devices, recording_ids, span_ns

WITHIN_S = 120
"""How far apart the session and a recording started by hand may begin."""


def recordings_of(session: Session, cloud: Cloud) -> list[str]:
    """By the ids that the recorder kept, or else the one recording that began with the session."""
    devices = pupil_devices(session)
    if ids := [id for device in devices for id in recording_ids(session, device)]:
        return ids
    # The phone's own clock is the better guide, if it streamed.
    spans = (span for device in devices if (span := span_ns(session, device)))
    start_ns = next((first_ns for first_ns, _ in spans), session.manifest.started_unix_ns)
    if start_ns is None:
        raise InputError(
            f"{session.path} was imported, and has no start time. Give --recording ID."
        )
    listed = sorted(cloud.recordings(), key=lambda each: abs(each.start_ns - start_ns))
    near = [each for each in listed if abs(each.start_ns - start_ns) <= WITHIN_S * 10**9]
    if len(near) == 1:
        return [near[0].id]
    raise InputError(
        f"{len(near) or 'No'} recordings in the workspace began within {WITHIN_S} s of "
        f"{session.id} ({as_date(start_ns)}). Let the phone upload it, or give --recording ID.",
        *(f"  {each.id} began at {as_date(each.start_ns)}" for each in near or listed[:3]),
    )
