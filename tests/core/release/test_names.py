import pytest

from deixis.spec.locations import Locations
from deixis.study.names import Names, is_name_column, name_forms
from deixis.study.participants import Participants


@pytest.fixture(params=["listed", "withdrawn"])
def names_of(request, tmp_path):
    """The names that a study knows, if P1 has this one: in its file, or from a withdrawal."""

    def make(name, header="name"):
        study = Locations.in_folder(tmp_path).study
        study.participants.write_text(f"id,{header}\nP1,{name}\n", encoding="utf-8")
        if request.param == "withdrawn":
            participants = Participants.of(study)
            participants.withdrawals.add("P1", name_forms(participants.find("P1")))
            study.participants.unlink()
            record = study.withdrawals.read_text(encoding="utf-8").casefold()
            assert not any(part in record for part in name.casefold().split() if part[3:])
        return Names(Participants.of(study))

    return make


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("Ada Lovelace", "give it to ada lovelace"),
        ("Ada Lovelace", "give it to Dr. Lovelace"),
        ("Ada Lovelace", "Ada, pass the cup"),
        ("Ada Lovelace", "That one. Lovelace wants it"),
        ("Ada Lovelace", "it is lovelace's cup"),
        ("Ada Lovelace", "hand it to ada"),
        ("Li Wu", "give it to Li Wu"),
        ("Li Wu", "give it to Wu"),
        ("Tamsin Green", "ask mrs. green"),
        ("Tamsin Green", "Green, take this"),
        ('"O\'Brien, Seán"', "that is for sean o'brien"),
        ("Søren Łukasz", "Pass it to Soren"),
        ("王小明", "把杯子给王小明"),
        ("王小明", "请把杯子给小明吧"),
        ("王小明", "给王先生"),
        ("王小明", "give it to wang xiaoming"),
        ("Xiaoming Wang", "把杯子给王小明"),
        ("山田 太郎", "山田さんに渡して"),
        ("김민수", "민수에게 주세요"),
        ("Анна Иванова", "дай это Ивановой"),
        ("Ivan Petrov", "дай это, Иван"),
        ("محمد حسن", "أعطه لمحمد"),
        ("राहुल शर्मा", "यह राहुल को दो"),
    ],
)
def test_a_spoken_name_is_found(names_of, name, said):
    assert names_of(name).in_speech(said)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("Tamsin Green", "Green cup. Green one, the green one."),
        ("Will Marsh", "Will you pass the cup next to the marsh picture?"),
        ("Ann Lee", "Another one, in the annex"),
        ("Li Wu", "lift the lid"),
        ("Dr Ada van der Berg", "Der Becher, please. Van first"),
        ("王小明", "把小杯子给我"),
        ("x", "mark the X"),
    ],
)
def test_ordinary_words_are_not(names_of, name, said):
    assert not names_of(name).in_speech(said)


@pytest.mark.parametrize(
    "text", ["Ada-Lovelace-2026", "AdaLovelace", "alovelace_cam", "take_ADA_2", "adalovelace"]
)
def test_a_name_is_found_in_an_id(names_of, text):
    names = names_of("Ada Lovelace")
    assert names.in_id(text)
    assert not any(map(names.in_id, ["P1-01", "exo", "camA", "canada", "adapter"]))


@pytest.mark.parametrize(
    ("header", "is_name"),
    [
        *(
            (each, True)
            for each in (
                *(
                    "name_of_participant",
                    "what_is_your_name?",
                    "surname",
                    "name_of_study_participant",
                    "participantname",
                ),
                *("full_name_(print)", "nickname", "vorname", "prénom", "apellidos", "фио", "姓名"),
            )
        ),
        *((each, False) for each in ("age", "object_name", "file_name", "tournament", "strategy")),
    ],
)
def test_which_headers_mean_a_name(header, is_name):
    assert is_name_column(header) == is_name
