"""What the real transcriber's words are after a restart."""

import shutil

import pytest

import deixis
from tests.fakes.browser import press, reviewing, settle
from tests.fakes.simulated import record_session

SPEC = "prepare: {transcriber: {use: faster-whisper, model: base, language: en}}\n"


def words_shown(page, address):
    """By interaction: the transcript, and each word with its times."""
    api = f"{address.partition('?')[0]}api"
    names = page.request.get(f"{api}/worklist?show=all").json()["ids"]
    sheets = (page.request.get(f"{api}/interactions/{name}").json() for name in names)
    return {sheet["id"]: (sheet["transcript"], sheet["words"]) for sheet in sheets}


@pytest.mark.slow
def test_words_and_times_outlast_splitting_merging_and_moving_bounds(tmp_path, visit):
    record_session(tmp_path / "sessions", "S02", light=True, interactions=4, fps=5)
    spec = tmp_path / "pipeline.yaml"
    spec.write_text(SPEC)
    ids = [each.id for each in deixis.run(spec, until="transcribe").study.interactions]
    edits = {
        ids[0]: ("ArrowLeft", "ArrowLeft", "s", "Enter"),
        ids[1]: ("ArrowLeft", "ArrowLeft", "i"),
        ids[2]: ("g",),
    }
    with reviewing(spec) as address:
        before = words_shown(visit(address), address)
        for name, keys in edits.items():
            page = visit(f"{address}#{name}")
            press(page, *keys)
        shown, on_screen = words_shown(page, address), page.input_value("#transcript")
    assert on_screen == f"{before[ids[2]][0]} {before[ids[3]][0]}"
    assert all(shown[name][1] and shown[name] != before[name] for name in edits)

    shutil.rmtree(tmp_path / ".deixis")
    with reviewing(spec) as address:
        page = visit(f"{address}#{ids[2]}")
        settle(page, ids[2])
        assert (words_shown(page, address), page.input_value("#transcript")) == (shown, on_screen)
