"""What the built wheels hold."""

from email import message_from_bytes
from zipfile import ZipFile

import pytest
from packaging.requirements import Requirement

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


def test_the_whole_names_its_extras(wheels):
    [wheel] = wheels.glob("deixis-*.whl")
    with ZipFile(wheel) as archive:
        [name] = (each for each in archive.namelist() if each.endswith("METADATA"))
        required = map(Requirement, message_from_bytes(archive.read(name)).get_all("Requires-Dist"))
    with_ros = {it.name for it in required if not it.marker or it.marker.evaluate({"extra": "ros"})}
    assert {"deixis-core", "deixis-ros"} <= with_ros
    assert not {"deixis-dask", "deixis-kinect", "deixis-realsense"} & with_ros
