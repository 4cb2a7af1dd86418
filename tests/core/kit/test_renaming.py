from pathlib import Path

import pytest

from deixis.kit import write_text


@pytest.mark.parametrize(("refusals", "left"), [(2, "new"), (99, "old")])
def test_a_file_that_windows_briefly_refuses_to_replace(tmp_path, monkeypatch, refusals, left):
    (file := tmp_path / "session.json").write_text("old")
    outcomes = iter(range(refusals))

    def replace(draft, path, replace=Path.replace):
        if next(outcomes, None) is not None:
            raise PermissionError(13, "Access is denied")
        return replace(draft, path)

    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr("deixis.kit.files.RENAME_PAUSES_S", (0, 0, 0))
    if left == "new":
        write_text(file, "new")
    else:
        with pytest.raises(PermissionError):
            write_text(file, "new")
    assert [each.read_text() for each in tmp_path.iterdir()] == [left]
