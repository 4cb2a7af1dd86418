"""Records a simulated rig's sessions with no operator, as fast as it can make them."""

import shutil
from pathlib import Path

from deixis.kit.errors import InputError
from deixis.kit.files import UNFINISHED, as_name, file_lock, whole
from deixis.kit.progress import track, warn
from deixis.recorder.process import SensorProcess
from deixis.recorder.recording import refuse_mixing
from deixis.recorder.rig import Rig
from deixis.recorder.take_writer import TakeWriter
from deixis.sessions.manifest import read_manifest
from deixis.sessions.writer import SessionWriter
from deixis.spec.loader import Spec
from deixis.spec.study import RecordSection
from deixis.study.participants import Participants


def record_simulated(spec: Spec) -> list[Path]:
    """Records the sessions of `record.participants` that are missing, and returns those.

    Each appears whole or not at all. It does nothing unless every sensor is simulated.
    """
    study, section = spec.sections.study, spec.sections.record
    if section is None or not section.is_simulated:
        return []
    refuse_mixing(study.sessions, simulated=True)
    participants = Participants.of(study)
    ids = section.participants
    wanted = {
        study.sessions / f"{as_name(each)}-01": each
        for each in ([f"P{n:02}" for n in range(1, ids + 1)] if isinstance(ids, int) else ids)
        if not participants.has_withdrawn(each)
    }
    if kept := next((path for path in wanted if path.exists()), None):
        _warn_if_outdated(kept, section)
    if not (missing := [path for path in wanted if not path.exists()]):
        return []
    for path in missing:
        participants.check(wanted[path])
    spec.locations.note("sessions", study.sessions)
    spares: dict[str, SensorProcess] = {}
    with file_lock(study.sessions / ".recording.lock"):
        for abandoned in study.sessions.glob(f"{UNFINISHED}*"):
            shutil.rmtree(abandoned)
        missing = [path for path in missing if not path.exists()]
        try:
            for path in track(missing, "Recording simulated sessions"):
                _record(Rig(section, path.name, wanted[path], False, spares), path, wanted[path])
        finally:
            for process in spares.values():
                process.close()
    return missing


def _record(rig: Rig, path: Path, participant: str) -> None:
    with whole(path) as draft, rig:
        writer = TakeWriter(
            rig, SessionWriter.create(draft, participant, id=path.name, simulated=True)
        )
        try:
            rig.start(writer)
            while not rig.wait(0.5):
                writer.check_room()
        finally:
            rig.stop()
            writer.close("finished")
        rig.raise_failures()
        if writer.failure or writer.complaints:
            raise OSError(f"{path} was not recorded: {writer.failure or writer.complaints[0]}")


def _warn_if_outdated(path: Path, section: RecordSection) -> None:
    try:
        devices = read_manifest(path).devices
    except InputError:
        return  # preparing reports it
    if any(
        name not in devices
        or {"use": devices[name].use, **devices[name].options} != part.as_written()
        for name, part in section.sensors.items()
    ):
        warn(
            f"{path.name} was simulated with other settings, and sessions are never overwritten. "
            f"Delete {path.parent} to record with the present ones."
        )
