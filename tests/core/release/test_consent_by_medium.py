import pytest

from tests.fakes.lab import MEANWHILE


def write(lab, column, first, second="yes"):
    lab.consents.write_text(f"id,release_consent,{column}\nP1,yes,{first}\nP2,yes,{second}\n")


@pytest.mark.parametrize("answer", ["no", "", "only if changed"])
def test_without_consent_to_the_voice_the_words_leave_and_the_sound_does_not(lab, answer):
    write(lab, "Voice Consent", answer)
    heard = {row["said"]: "cam.audio" in row["streams"] for row in lab.export("e", "--unreviewed")}
    assert heard == {"secret1a": False, "secret1b": False, "secret2a": True, "secret2b": True}


def test_a_column_that_looks_like_consent_stops_the_export(lab):
    for column in (
        *("video_consent", "VideoConsent", "consent", "voice_consent (y/n)", "voice_concent"),
        *("voice_content", "ok to share video", "no_audio", "opt-out", "Einwilligung Video"),
        *("photo permission", "Do you consent to the video being shown at conferences?"),
    ):
        write(lab, column, "no")
        assert "looks like consent" in lab.export("e", "--unreviewed"), column
    assert not (lab.folder / "e").exists()


def test_a_survey_question_does_not(lab):
    columns = "consent_date,plays video games,content,I agree that the voice of the robot was clear"
    write(lab, columns, "2026-01-02,no,no,no", ",,,")
    assert len(lab.export("e", "--unreviewed")) == 4


@pytest.mark.parametrize("column", ["voice_consent", "face_consent"])
def test_consent_to_a_medium_that_ends_during_an_export_stops_it(lab, column):
    write(lab, column, "yes")
    lab.study()
    MEANWHILE.append(lambda: write(lab, column, "no"))
    assert "consent of P1 ended" in lab.export("e", "--unreviewed")
    assert not (lab.folder / "e").exists()
