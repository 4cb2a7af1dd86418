from unittest.mock import Mock

import pytest

import deixis
from deixis.contracts.dataset import Sources
from deixis.spec import load_spec
from deixis_review.proposals import Proposer, store_proposals
from deixis_simulator.devices import frame_number
from tests.fakes.tiny_detectors import tiny_detector


def splits(folder):
    spec = load_spec(folder.spec, plugins=[folder.plugin])
    samples = spec.sections.data.build().samples(Sources(spec.cache, folder.prepared()))
    return [sample.split for sample in samples]


def test_the_model_gets_frame_words_and_cues_and_nothing_is_stored(folder, ids, tab, proposer):
    one = tab(folder.app(proposer), ids[0])
    offers = one.client.get(f"{one.address}/proposals/exo.color/{one.still['index']}").json
    assert [each["box_px"] for each in offers] == [[4, 6, 24, 26], [40, 20, 64, 40]]
    [(image, text, more)] = proposer.predictor.asked
    assert (frame_number(image), text) == (one.still["index"], "that cop")
    assert more["cues"].rays
    assert folder.label(ids[0]) is None


def test_stored_proposals_reach_the_test_split_only_once_confirmed(folder, ids, tab, proposer):
    tab(folder.app(), ids[0]).draw([1, 1, 9, 9])
    assert store_proposals(folder.prepared(), proposer) == 11
    assert store_proposals(folder.prepared(), proposer) == 0
    assert {box["by"] for box in folder.label(ids[0])["boxes"]} == {"person", "model"}
    assert splits(folder) == ["train", "train"]

    one = tab(folder.app(), ids[4])
    one.set("status", value="accepted")
    assert splits(folder) == ["train", "train"]
    [offer] = one.still["offers"]
    one.draw(offer["box_px"], source=offer["source"])
    assert (one.still["box"]["box_px"], one.still["box"]["origin"]) == ([4, 6, 24, 26], "confirmed")
    assert splits(folder) == ["train", "train", "test"]
    one.draw([5, 6, 25, 26], source=offer["source"])
    assert (one.still["box"]["source"], one.still["box"]["origin"]) == ("two-boxes", "adjusted")


def test_a_remote_model_proposes_nothing(proposer, monkeypatch, tmp_path):
    proposer.predictor.predictor = Mock(is_remote=True)
    monkeypatch.setattr(deixis, "load", Mock(return_value=proposer.predictor))
    with pytest.raises(deixis.InputError, match="another computer"):
        Proposer.trained(tmp_path, ())
    assert proposer.predictor.asked == []


def test_an_untrained_detector_proposes_from_the_command_line(cli, folder, ids, tmp_path):
    detector = tiny_detector(tmp_path / "detector")
    with folder.spec.open("a") as spec:
        spec.write(f"model: {{backbone: {detector}, head: select}}\n")
    finished = cli("review", folder.spec, "--plugin", folder.plugin, "--zero-shot", "--propose-all")
    assert (finished.code, finished.out) == (0, "Stored 12 proposals.\n")
    made = {(box["by"], box["source"]) for box in folder.label(ids[0])["boxes"]}
    assert made == {("model", "zero-shot owlvit")}


def test_the_ready_model_is_loaded_on_first_use_and_may_fail(
    folder, ids, tab, proposer, monkeypatch, capsys
):
    def offers(load):
        monkeypatch.setattr(deixis, "load", load)
        one = tab(folder.app(Proposer(None, "ready")), ids[0])
        load.assert_not_called()
        address = f"{one.address}/proposals/exo.color/{one.still['index']}"
        found = [len(one.client.get(address).json) for _ in range(2)]
        load.assert_called_once()
        return found

    assert offers(Mock(return_value=proposer.predictor)) == [2, 2]
    assert offers(Mock(side_effect=deixis.InputError("offline"))) == [0, 0]
    assert "offline" in capsys.readouterr().err
