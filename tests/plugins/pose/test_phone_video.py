"""Real frames of a gesture, with a synthetic voice, from import to the box."""

import subprocess
from importlib.resources import files

import pytest

import deixis
from deixis.cues import SessionCues
from deixis.samples import Box

BOWL = Box(464, 307, 547, 365)
POINTING_AT_THE_BOWL = range(27, 33)


@pytest.mark.slow
def test_an_imported_video_gets_a_ray_its_apex_and_the_box(
    cli, program, shared, pose_weights, tmp_path
):
    frames, voice = shared / "pointing/rgbd/color/%05d.jpg", files("deixis_simulator") / "clips"
    sentence = "[1][2]concat=v=0:a=1,adelay=2000,apad[a]"
    command = [program("ffmpeg"), "-v", "error", "-framerate", "10", "-i", frames]
    command += ["-i", voice / "give-me.opus", "-i", voice / "that-bowl.opus"]
    command += ["-filter_complex", sentence, "-map", "0:v", "-map", "[a]", "-t", "3.6"]
    subprocess.run([*command, "-pix_fmt", "yuv420p", tmp_path / "phone.mp4"], check=True)
    session = tmp_path / "sessions/P01-01"
    assert cli("import", tmp_path / "phone.mp4", "--to", session, "--participant", "P01").code == 0
    (tmp_path / "s.yaml").write_text("prepare: {segmenter: speech, transcriber: null}")

    study = deixis.run(tmp_path / "s.yaml").study
    [interaction], timeline = study.interactions, study.timeline("P01-01")
    index = timeline["phone.video"].nearest(*interaction.canonical_ns)
    assert (index in POINTING_AT_THE_BOWL, interaction.flags) == (True, ())
    cues = SessionCues(timeline).at("phone.video", index).cues
    answer = deixis.load().predict(
        timeline["phone.video"].stream[index].data, "that one", cues=cues
    )
    assert answer.box.iou(BOWL) > 0.5
