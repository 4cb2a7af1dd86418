"""What the built wheels hold."""

from zipfile import ZipFile

import pytest

pytestmark = pytest.mark.slow


def test_each_wheel_has_every_file_of_its_package_and_is_typed(repository, wheels):
    for source in (repository / "core/src", *repository.glob("plugins/*/src")):
        name = source.parent.name.replace("-", "_")
        [wheel] = wheels.glob(f"deixis_{name}-*.whl")
        with ZipFile(wheel) as archive:
            packed = {path for path in archive.namelist() if ".dist-info/" not in path}
        files = {
            path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()
        }
        assert packed == files
        assert any(path.endswith("/py.typed") for path in packed)
