import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from huggingface_hub import ModelCard, constants

import deixis
from deixis import InputError
from deixis.kit import read_json
from tests.fakes import hub
from tests.fakes.bench import GUESSING
from tests.fakes.reviewed import all_bytes

CONSENTS = "id,release_consent,name\nP0,yes,Odile Quennell\nP1,yes,Tamsin Green\nP2,yes,\nP3,yes,\n"
EVERYONE = {"data__folds": "participants", "data__final_model": True, "reporters": ["csv"]}


@pytest.fixture
def study(bench):
    """Twelve pictures of four people, for a predictor that needs no torch."""
    bench.name_participants(4)
    (bench.folder / "participants.csv").write_text(CONSENTS)
    return bench


@pytest.fixture
def pack(cli, tmp_path_factory):
    def run(model, plugin=GUESSING):
        to = tmp_path_factory.mktemp("packed") / "model"
        finished = cli("pack", model, "--to", to, "--plugin", plugin, "--license", "mit")
        assert (finished.code, to.exists()) in ((0, True), (2, False))
        return to, finished.err

    return run


@pytest.fixture
def on_hub(monkeypatch, tmp_path):
    """The repositories of a stand-in hub, and the requests that it got. The cache is fresh."""
    repositories = {}
    with hub.serving(repositories) as (address, requests):
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", address)
        monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", tmp_path / "a")
        yield repositories, requests


def test_the_final_model_is_trained_on_everyone_and_has_the_scores_of_the_folds(study, pack):
    run = study.guess("remembering", **EVERYONE)
    [model] = run.final_models
    entries = read_json(run.out / "results.json")
    assert [run.out / entry["final_model"] for entry in entries] == [model] * 4
    assert model not in [result.model for result in run.results]

    card = ModelCard.load(pack(model)[0] / "README.md")
    assert (card.data.library_name, card.data.license) == ("deixis", "mit")
    assert "trained on 20 samples, and 4 more served for validation" in card.text
    assert "of 4 participants" in card.text
    assert "24 test samples in 4 groups" in card.text
    estimates = run.summaries[0].variants[0].estimates.values()
    assert f"| This model | {' | '.join(each.text() for each in estimates)} |" in card.text
    assert re.search(r"- `deixis-tasks` \d.*\n- `guessing_plugin.py`", card.text)


def test_a_final_model_needs_folds(study):
    with pytest.raises(InputError, match=r"data: `final_model` .* Add `folds: participants`"):
        study.guess("remembering", data__final_model=True)


def test_nothing_about_a_participant_or_this_machine_is_packed(study, pack):
    [model] = study.guess("remembering", **EVERYONE).final_models
    (model / "notes.txt").write_text("P1 is left-handed")
    private = [*read_json(model / "origin.json")["trained_on"], "P0", "P1", "Quennell"]
    private += [*(model / "trained-on.txt").read_text().split(), str(study.folder), "table.csv"]
    packed, _ = pack(model)
    assert {file.name for file in packed.iterdir()} == {"README.md", "model.json", "spec.yaml"}
    assert [each for each in private if each.encode() in all_bytes(packed)] == []


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("P2,no,\n", "P2: did not consent to release"),
        ("", "1 whom .*participants.csv lacks"),
    ],
)
def test_a_model_is_refused_without_consent_and_the_advice_gives_one_that_is_not(
    study, pack, row, reason
):
    [model] = study.guess("remembering", **EVERYONE).final_models
    (study.folder / "participants.csv").write_text(CONSENTS.replace("P2,yes,\n", row))
    _, message = pack(model)
    assert re.search(f"trained on {reason}.*\n.*`only_consenting: true`", message)
    [model] = study.guess("remembering", **EVERYONE, data__only_consenting=True).final_models
    assert "of 3 participants" in (pack(model)[0] / "README.md").read_text()


def test_a_withdrawal_is_found_when_the_model_or_its_whole_study_has_moved(
    study, pack, cli, tmp_path_factory
):
    [model] = study.guess("remembering", **EVERYONE).final_models
    moved = shutil.copytree(model, tmp_path_factory.mktemp("elsewhere") / "model")
    copy = shutil.copytree(study.folder, tmp_path_factory.mktemp("copy") / "study")
    assert cli("withdraw", copy / "guess.yaml", "P1", "--yes").code == 0
    assert "trained on P1, who withdrew. Run" in pack(copy / model.relative_to(study.folder))[1]
    assert pack(moved)[0].exists()
    assert cli("withdraw", study.folder / "guess.yaml", "P3", "--yes").code == 0
    assert "trained on P3, who withdrew. Run" in pack(moved)[1]
    assert pack(study.guess("remembering", **EVERYONE).final_models[0])[0].exists()


def test_a_model_of_unknown_origin_and_a_folder_in_use_are_refused(study, pack, cli):
    model = study.guess("remembering", data__folds=4).results[0].model
    assert "overwrites nothing" in cli("pack", model, "--to", study.folder).err
    (model / "origin.json").unlink()
    assert "isn't known whom it was trained on" in pack(model)[1]


def test_a_model_loads_by_its_name_and_again_without_the_hub(study, pack, on_hub, monkeypatch):
    [model] = study.guess("remembering", **EVERYONE).final_models
    on_hub[0]["lab/pointing"] = pack(model)[0]
    question = study.folder / "images" / "3.png", "the red square"
    expected = deixis.load(model, plugins=[GUESSING]).predict(*question)
    assert deixis.load("lab/pointing", plugins=[GUESSING]).predict(*question).box == expected.box
    assert {request.split()[0] for request in on_hub[1]} == {"GET", "HEAD"}

    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert deixis.load("lab/pointing", plugins=[GUESSING]).predict(*question).box == expected.box


def test_the_hub_is_asked_only_for_names_and_gives_only_models(on_hub, tmp_path, monkeypatch):
    repositories, requests = on_hub
    monkeypatch.chdir(tmp_path)
    (tmp_path / "out").mkdir()
    with pytest.raises(InputError, match="not a model's folder"):
        deixis.load("out/typo")
    assert requests == []
    repositories["lab/other"] = tmp_path / "out"
    (tmp_path / "out" / "huge.safetensors").touch()
    for name in ("lab/missing", "lab/other"):
        with pytest.raises(InputError, match=f'"{name}" is no folder here, and no model that'):
            deixis.load(name)
    assert not any("huge" in request for request in requests)


@pytest.mark.parametrize("option", ["url", "model"])
def test_a_model_from_the_hub_may_name_no_server_and_no_file_outside_it(on_hub, tmp_path, option):
    on_hub[0]["lab/nosy"] = folder = tmp_path / "nosy"
    folder.mkdir()
    outside = {"url": constants.ENDPOINT, "model": str(tmp_path)}
    model = {"use": "vlm", "model": "qwen", "candidates": "ready", option: outside[option]}
    (folder / "model.json").write_text('{"format": 1, "revisions": []}')
    (folder / "spec.yaml").write_text(json.dumps({"task": "boxes", "model": model}))
    with pytest.raises(InputError, match=f"model.{option} is .* outside the model"):
        deixis.load("lab/nosy")


@pytest.mark.slow
def test_a_trained_network_gives_the_same_answers_from_the_hub_in_a_fresh_cache(
    study, pack, tiny_backbone, tmp_path_factory
):
    vision = shutil.copytree(tiny_backbone["vision"], study.folder / "quennell-vit")
    settings = {"data.folds": 2, "data.final_model": True, "train.epochs": 1}
    run = study.run(settings | {"model.backbone": tiny_backbone | {"vision": str(vision)}})
    image = study.folder / "images" / "3.png"
    expected = deixis.load(run.final_models[0]).predict(image, "the red square")
    packed, _ = pack(run.final_models[0], study.plugin)
    assert b"quennell" not in all_bytes(packed)
    shutil.rmtree(vision)

    with hub.serving({"lab/pointing": packed}) as (address, _):
        variables = {name: it for name, it in os.environ.items() if not name.startswith("HF_")}
        variables |= {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path_factory.mktemp("fresh"))}
        command = [
            "predict",
            "lab/pointing",
            "--image",
            image,
            "--text",
            "the red square",
            "--json",
        ]
        printed = subprocess.check_output([sys.executable, "-m", "deixis", *command], env=variables)
    assert json.loads(printed)["box"] == pytest.approx(expected.box, abs=1e-3)
