import pytest

from deixis import InputError
from deixis.spec import load_spec
from deixis.study.participants import Participants


@pytest.fixture
def section(tmp_path):
    (tmp_path / "spec.yaml").write_text("study: {}")
    return load_spec(tmp_path / "spec.yaml").sections.study


@pytest.fixture
def read(section):
    def of(text):
        section.participants.write_bytes(text.encode())
        return Participants.of(section)

    return of


@pytest.mark.parametrize(
    "text",
    [
        "id,release_consent,age\n007,yes,31\n008,no,\n",
        "id,release_consent,age\n007,yes,31\n008,no,24\nTotal,1,55\n",
        "\ufeffID;Release Consent;Age\r\n007;Yes;31\r\n008;No;\r\n;;\r\n",
        'sep=;\n"id";"release-consent";"age"\n"007";"TRUE";"31"\n"008";"FALSE";""\n',
        "Pointing study,,\n,,\nage,Participant ID,release_consent\n31, 007 ,y \n\n,008,N\n",
        "id\trelease_consent\tage\t\n007\t1\t31\t\n008\t0\n",
    ],
)
def test_reads_the_file_as_spreadsheets_save_it(read, text):
    participants = read(text)
    assert list(participants.listed) == ["007", "008"]
    assert participants.listed["007"].answers == {"age": "31"}
    assert participants.may_release("007")
    assert participants.why_withheld("008") == "did not consent to release"


@pytest.mark.parametrize("value", ["", "yes?", "maybe", "yes (no video)", "x", "2", "n/a", "-"])
def test_an_unclear_consent_means_no(read, value):
    assert not read(f"id,release_consent\nP01,{value}\n").may_release("P01")


def test_consent_to_something_else_is_not_consent_to_release(read):
    assert read("id,consent\nP01,yes\n").why_withheld("P01") == "no release_consent is recorded"


def test_an_id_without_its_zeros_is_not_taken_for_the_same(read):
    participants = read("id,release_consent\nP07,yes\nP17,yes\n")
    participants.check("P07")
    with pytest.raises(InputError, match='Did you mean "P07"'):
        participants.check("P7")
    assert 'Did you mean "P07"' in participants.why_withheld("P7")


def test_without_a_file_anyone_is_recorded_and_nobody_released(section):
    Participants.of(section).check("P01")
    assert not Participants.of(section).may_release("P01")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,release_consent\nP01,yes\nP01,no\n", r'csv:3: "P01" is also at .*csv:2'),
        ("id,release_consent\n,yes\n", "csv:2: this row has no id"),
        ("name,release_consent\nP01,yes\n", "no column named id"),
        ("id,release_consent\nP01,yes, but not the video\n", "csv:2: more cells"),
    ],
)
def test_an_ambiguous_file_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_withdrawal_outweighs_consent_and_is_never_forgotten(read, section):
    Participants.of(section).withdrawals.add("P01")
    Participants.of(section).withdrawals.add("P02")
    participants = read("id,release_consent\nP01,yes\n")
    assert participants.why_withheld("P01") == "withdrew"
    with pytest.raises(InputError, match="has withdrawn"):
        participants.check("P01")
    section.withdrawals.write_text("{")
    with pytest.raises(InputError, match="Restore it"):
        Participants.of(section)


@pytest.mark.parametrize(
    "rows",
    [
        "P01,1,0,1\nP02,1,1,0\nP03,1,,\n",
        "P01,1.0,0.0,1.0\nP02,1.0,1.0,0.0\nP03,1.0,,\n",  # as pandas writes a column with a gap
        'P01,"1,0","0,0",1.00E+00\nP02,1,\uff11,0e0\nP03,1,,\n',
        "---,---,---,---\nP01,yes,no,yes\nP02,yes,yes,no\nP03,yes\n```\n",
    ],
)
def test_consent_by_medium_is_read_however_its_answers_are_spelt(read, rows):
    people = read(f"id,release_consent,face_consent,voice_consent\n{rows}")
    assert {
        who: (people.may_release(who), people.face_consent(who), people.may_release_voice(who))
        for who in people.listed
    } == {"P01": (True, False, True), "P02": (True, True, False), "P03": (True, None, False)}


@pytest.mark.parametrize("value", ["NaN", "n/a", "#REF!", "0.5", "-1", "10", "inf", "approx. 1"])
def test_an_unclear_consent_to_a_medium_is_a_refusal(read, value):
    people = read(f"id,release_consent,face_consent,voice_consent\nP01,yes,{value},{value}\n")
    assert (people.face_consent("P01"), people.may_release_voice("P01")) == (False, False)


def test_tables_pasted_together_never_swap_their_answers(read):
    first = "id,release_consent,face_consent,voice_consent\nP01,yes,yes,yes\n"
    assert list(read(first + first.replace("P01", "P02")).listed) == ["P01", "P02"]
    with pytest.raises(InputError, match="csv:3: this is a second header"):
        read(first + "ID,Release Consent,Voice Consent,Face Consent\nP02,yes,no,yes\n")


def with_column(read, header, *cells):
    rows = "".join(f'P{number},yes,"{cell}"\n' for number, cell in enumerate(cells))
    return read(f'id,release_consent,"{header}"\n{rows}')


@pytest.mark.parametrize(
    "column",
    [
        ("can_use_voice", "no"),
        ("withdrawn", "yes", ""),
        ("withdrawal_date", "2026-01-02", ""),
        ("status", "active", "withdrawn"),
        ("q7", "1.0", "0.0"),
        ("q7", "TRUE", "FALSE"),
        ("q7", "x", ""),
        ("q7", "✓", "✗"),
        ("Ton", "Ja", "Nein"),
        ("Ääni", "Ei"),
        ("音声", "いいえ"),
        ("q7", "No, thank you", "Yes, that is fine"),
        ("q7", "I do not want this", "I agree to this"),
        ("Ingabe singalishicilela izwi lakho?", "Yebo", "Cha"),
        ("We may show you at talks", "1", "2"),
        ("Tick here to be left out of the dataset", "", ""),
        ("audio", "keep", "delete"),
        ("VideoConsent", "on paper"),
        ("voice_concent", "?"),
    ],
)
def test_a_column_that_may_hold_a_refusal_must_be_explained(read, column):
    with pytest.raises(InputError, match="study:\n  columns:\n"):
        with_column(read, *column).check_consent_columns()


@pytest.mark.parametrize(
    "column",
    [
        ("age", "31", "27"),
        ("gender", "f", "m", "x"),
        ("gender", "f"),
        ("handedness", "left", "right"),
        ("Which hand do you point with?", "left", "right"),
        ("The voice of the robot was clear", "1", "4", "5"),
        ("name", "Si Chen", "Ada Example", "Ben Sample"),
        ("consent_date", "2026-01-02", ""),
        ("concentration", "high", "low"),
        ("notes", "", "-"),
        ("simulated", "yes"),
    ],
)
def test_other_columns_need_no_explaining(read, column):
    assert with_column(read, *column).unexplained_columns == []


def test_every_column_that_the_spec_explains_must_allow_it(tmp_path):
    columns = "{Teilen?: release_consent, Left: release_refusal, Gesicht: face_consent}"
    (tmp_path / "spec.yaml").write_text(f"study: {{columns: {columns}}}")
    (tmp_path / "participants.csv").write_text(
        "id,Teilen?,left,gesicht\nA,Ja,,Ja\nB,Ja,nein,\nC,Ja,May,Nein\nD,,,\nE,Ja aber,,\n"
    )
    people = Participants.of(load_spec(tmp_path / "spec.yaml").sections.study)
    assert [who for who in people.listed if people.may_release(who)] == ["A", "B"]
    assert list(map(people.face_consent, "ABC")) == [True, None, False]
