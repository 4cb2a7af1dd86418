"""A small simulated study that a reviewer has worked on."""

import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from deixis.contracts.dataset import Sources
from deixis.prepare import prepare
from deixis.spec import load_spec
from deixis.study import BoxLabel, Edit
from tests.fakes.simulated import small_study

PARTICIPANTS = """\
id,release_consent,name,age,strategy
S01,yes,Odile Quennell,31,speech and gesture
S04,yes,Tamsin Green,27,speech alone
S05,yes,Ibrahim Okonjo,44,speech and gesture
"""


def reviewed_study(folder):
    """Writes `small_study` with `PARTICIPANTS` and transcripts ("cup 0 of S01"); gives the spec."""
    shutil.copytree(Path(_original().name), folder, dirs_exist_ok=True)
    return folder / "pipeline.yaml"


@cache
def _original():
    temporary = TemporaryDirectory()
    spec = small_study(Path(temporary.name))
    spec.with_name("participants.csv").write_text(PARTICIPANTS)
    study = prepared(spec)
    for number, each in enumerate(list(study.interactions)):
        edit(study, each, transcript=f"cup {number % 2} of {each.participant}", perspective="robot")
    prepared(spec)
    return temporary


def prepared(spec):
    checked = load_spec(spec, only=("study", "prepare", "executor"))
    with checked.sections.executor.build() as executor:
        return prepare(checked, executor)


def edit(study, interaction, **values):
    edits = {name: Edit(value) for name, value in values.items()}
    study.save(interaction.id, replace(study.label(interaction.id), **edits))


def draw(study, interaction, box, by="person", view="exo.color"):
    track = study.timeline(interaction.session)[view]
    frame = track.moment(track.nearest(interaction.canonical_ns[0]))
    study.save(interaction.id, study.label(interaction.id).with_box(BoxLabel(frame, box, by)))


def samples_of(spec, data=None):
    """What training would be given by the spec's dataset, or by `data` in its place."""
    checked = load_spec(spec, {"data": data} if data else {}, only=("study", "prepare", "data"))
    return list(checked.sections.data.build().samples(Sources(checked.cache, prepared(spec))))


def gist(sample):
    """What an export must carry of a sample. A table has room for one ray."""
    pictures = [picture.digest for picture in (sample.image, *sample.context)]
    cues = (sample.cues.rays[:1], sample.cues.gaze_px, sample.cues.facing_camera)
    facts = (sample.text, sample.box, sample.split, sample.group, sample.perspective)
    return sample.id, pictures, facts, cues


def all_bytes(folder):
    """The names and contents of all files under a folder, to search."""
    paths = sorted(folder.rglob("*"))
    return b"\n".join(
        str(path.relative_to(folder)).encode() + (path.read_bytes() if path.is_file() else b"")
        for path in paths
    )
