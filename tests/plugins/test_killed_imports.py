"""An importer that is killed leaves its unpacked copy where a withdrawal deletes it."""

import shutil
import tempfile
from pathlib import Path

import pytest

from tests.fakes.pupil_files import cloud_export, live_session
from tests.fakes.ros import START_NS, Messages, write_bag

REALSENSE_BAG = Path(__file__).parent / "realsense/sdk-2.56.bag"


def pupil_zip(folder):
    return shutil.make_archive(folder / "export", "zip", cloud_export(folder / "export"))


def compressed_bag(folder):
    imu = Messages().imu(START_NS, (0, 0, 9.75), (0, 0, 0))
    return write_bag(folder / "bag", [("/imu", START_NS, imu)], compression="FILE")


def cut_realsense_bag(folder):
    content = REALSENSE_BAG.read_bytes()
    (cut := folder / "cut.bag").write_bytes(content[: content.rindex(b"topic=/file_version")])
    return cut


@pytest.mark.parametrize("make", [pupil_zip, compressed_bag, cut_realsense_bag])
def test_a_withdrawal_deletes_what_an_importer_unpacked(cli, tmp_path, monkeypatch, make):
    study, sources, temporary = (tmp_path / name for name in ("study", "sources", "temporary"))
    for folder in (study / "sessions", sources, temporary):
        folder.mkdir(parents=True)
    (study / "spec.yaml").write_text("{}")
    live_session(session := study / "sessions/P01-01")
    source = make(sources)
    with monkeypatch.context() as killed:
        killed.setattr(tempfile, "tempdir", str(temporary))
        killed.setattr(tempfile.TemporaryDirectory, "_rmtree", lambda *_, **__: None)
        assert cli("import", source, "--to", session, "--participant", "P01").code == 0

    assert cli("withdraw", study / "spec.yaml", "P01", "--yes").code == 0
    left = [*(study / "sessions").rglob("*"), *temporary.rglob("*")]
    assert [file for file in left if file.is_file() and file.stat().st_size] == []
