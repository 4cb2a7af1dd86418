import re

import pytest

from tests.fakes.lab import MEANWHILE, SPEC


def write(lab, column, first, second="yes"):
    lab.consents.write_text(f"id,release_consent,{column}\nP1,yes,{first}\nP2,yes,{second}\n")


@pytest.mark.parametrize("answer", ["no", "", "only if changed"])
def test_without_consent_to_the_voice_the_words_leave_and_the_sound_does_not(lab, answer):
    write(lab, "Voice Consent", answer)
    heard = {row["said"]: "cam.audio" in row["streams"] for row in lab.export("e", "--unreviewed")}
    assert heard == {"secret1a": False, "secret1b": False, "secret2a": True, "secret2b": True}


def test_a_refusal_in_a_forms_own_words_stops_the_export_until_the_spec_explains_it(lab):
    write(lab, "May we publish the audio of your session?", "No", "Yes")
    message = lab.export("e", "--unreviewed")
    assert not (lab.folder / "e").exists()
    lines = re.search(r"^study:\n.*?MEANING\n", message, re.DOTALL | re.MULTILINE)[0]
    lab.spec.write_text(SPEC + lines)
    assert "voice_consent" in lab.export("e", "--unreviewed")

    for meaning, heard in (("voice_consent", "2"), ("voice_refusal", "1"), ("survey", "12")):
        lab.spec.write_text(SPEC + lines.replace("MEANING", meaning))
        rows = lab.export(meaning, "--unreviewed")
        assert {row["said"][-2] for row in rows if "cam.audio" in row["streams"]} == {*heard}


@pytest.mark.parametrize("column", ["voice_consent", "face_consent"])
def test_consent_to_a_medium_that_ends_during_an_export_stops_it(lab, column):
    write(lab, column, "yes")
    lab.study()
    MEANWHILE.append(lambda: write(lab, column, "no"))
    assert "consent of P1 ended" in lab.export("e", "--unreviewed")
    assert not (lab.folder / "e").exists()
