"""Simulated sessions, written in this process, with the truth behind them."""

from pathlib import Path

from deixis.contracts.sensor import Take
from deixis.plugins import Registry
from deixis.sessions import SessionWriter
from deixis_simulator import SimulatedOptions
from deixis_simulator.rig import SimulatedRig
from deixis_simulator.script import Script

SMALL = {"light": True, "interactions": 2, "fps": 4}
SPEC = "prepare: {transcriber: null}\ndata: sessions\nexecutor: {workers: 1}\n"


def record_session(sessions, participant="S01", **options):
    """Writes `<sessions>/<participant>-01`, and returns that path and the session's script."""
    path, settings = sessions / f"{participant}-01", SimulatedOptions(**options)
    rig = SimulatedRig(settings)
    device = rig.open(Take(path.name, participant, "rig", realtime=False))
    with SessionWriter.create(path, participant, simulated=True) as session:
        writer = session.add_device("rig", device)
        rig.start()
        while (readings := rig.read()) is not None:
            writer.write(readings)
    return path, Script(settings, path.name, participant)


def synchronizer():
    return Registry().part("synchronizer", "timestamp", {}, Path()).build()


def small_study(folder, participants=("S01", "S04", "S05"), spec=SPEC, **options):
    """Writes sessions, consents and `folder/pipeline.yaml`, and returns the last.

    By their names, S01 is in train, S04 in val and S05 in test. `options` are the rig's.
    """
    for participant in participants:
        record_session(folder / "sessions", participant, **SMALL | options)
    consents = "".join(f"{participant},yes\n" for participant in participants)
    (folder / "participants.csv").write_text(f"id,release_consent\n{consents}")
    (folder / "pipeline.yaml").write_text(spec)
    return folder / "pipeline.yaml"
