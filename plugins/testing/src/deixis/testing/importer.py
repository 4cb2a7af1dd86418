"""Checks an importer against `deixis.contracts.importer`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from deixis.contracts.importer import Importer, Lack
from deixis.kit.digests import digest_path
from deixis.kit.files import as_name
from deixis.sessions.reader import Session
from deixis.sessions.writer import SessionWriter
from deixis.testing.sensor import check_times_rise

__all__ = ["check_importer"]


def check_importer(importer: Importer, path: Path, steps: bool = False) -> None:
    """Imports `path`, a source that stands alone. `steps` says that its clocks really go back."""
    assert getattr(importer, "accepts", ""), "`accepts` must say what it reads"
    before = digest_path(path)
    assert importer.recognises(path), f"it must recognise {path}"
    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary)
        (folder / "empty").mkdir()
        (folder / "other.unknown").write_bytes(bytes(range(256)))
        for other in (folder / "empty", folder / "other.unknown"):
            assert not importer.recognises(other), f"it must not recognise any {other.name}"
        first, second = (_imported(importer, path, folder / name) for name in ("first", "second"))
        assert digest_path(path) == before, "it must not change its source"
        filled = [stream for stream in first.streams.values() if len(stream)]
        assert filled, "it must give at least one item"
        for stream in filled:
            list(stream.items([0, len(stream) - 1]))
        assert first.digest == second.digest, "the same source must give the same session"
        if not steps:
            check_times_rise(first)


def _imported(importer: Importer, path: Path, folder: Path) -> Session:
    with SessionWriter.create(folder, "P01", id="checked", simulated=True) as session:
        for each in importer.read(path, Session(folder)):
            try:
                device = session.add_device(as_name(each.name), each.device)
                device.write(content for content in each.contents if not isinstance(content, Lack))
            except (TypeError, ValueError) as error:
                raise AssertionError(f"its contents must fit its streams: {error}") from error
    return Session(folder)
