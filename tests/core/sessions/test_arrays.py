import json

import numpy as np
import pytest

from deixis import Session
from deixis.contracts.sensor import Device
from deixis.sessions import Item, SessionWriter, StreamInfo


def write(folder, values, kind="array"):
    with SessionWriter.create(folder, "P01") as session:
        lidar = session.add_device("lidar", Device([StreamInfo("points", kind)]))
        lidar.write(Item("points", number, value) for number, value in enumerate(values))


def test_arrays_come_back_exactly_and_take_their_own_size(tmp_path):
    random = np.random.default_rng(0)
    clouds = [random.normal(size=(count, 3)).astype(np.float32) for count in (5000, 0, 70)]
    clouds.append(np.arange(24, dtype=np.int16).reshape(2, 3, 4).T)
    write(tmp_path / "s", clouds)
    stream = Session(tmp_path / "s").streams["lidar.points"]
    for item, cloud in zip(stream, clouds, strict=True):
        np.testing.assert_array_equal(item.data, cloud, strict=True)
    assert not stream.verify()
    stored_bytes = sum(file.stat().st_size for file in stream.folder.iterdir())
    assert stored_bytes < 1.05 * sum(cloud.nbytes for cloud in clouds)


@pytest.mark.parametrize("value", [{"x": 1}, ["a name"]])
def test_an_array_holds_only_numbers(tmp_path, value):
    with pytest.raises(ValueError, match="holds numbers"):
        write(tmp_path / "s", [value])


def test_a_kind_of_that_name_that_was_stored_as_json_opens(tmp_path):
    write(tmp_path / "s", [{"x": [1, 2]}], kind="microphones")
    manifest = tmp_path / "s/session.json"
    manifest.write_text(manifest.read_text().replace(json.dumps("microphones"), '"array"'))
    assert Session(tmp_path / "s").streams["lidar.points"][0].data == {"x": [1, 2]}
