import socket
from collections import defaultdict

import numpy as np
import pytest
from rerun.chunk import RrdReader

from deixis import InputError
from deixis.testing.sink import VIEW, check_sink
from deixis_rerun import RerunSinkOptions
from deixis_rerun.sink import RerunSink


def test_it_shows_the_camera_skeletons_rays_and_answers(tmp_path):
    options = RerunSinkOptions(file=tmp_path / "live.rrd")
    check_sink(lambda: RerunSink(options))
    found = defaultdict(list)
    for chunk in RrdReader(options.file).stream():
        for name, rows in chunk.to_record_batch().to_pydict().items():
            found[chunk.entity_path, name] += [row for row in rows if row]
    assert len(found["/camera", "EncodedImage:blob"]) == 4
    assert found["/camera/skeletons", "LineStrips2D:strips"][0] == [[[5, 6], [2, 2]]]
    assert found["/camera/rays", "Arrows2D:origins"][0] == [[2, 2]]
    assert found["/camera/objects", "Boxes2D:centers"][0] == [[16, 21], [45, 21], [2.5, 2.5]]
    centres_m = found["/space/objects", "Boxes3D:centers"][0]
    assert np.allclose(centres_m, [[1.2, 0.3, 0.75], [1.25, -0.2, 0.75]])
    assert "The left one or the right one?" in found["/answers", "TextLog:text"][1][0]
    with pytest.raises(InputError, match="File exists"):
        RerunSink(options).open(VIEW)


def test_with_no_viewer_it_says_how_to_start_one():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Rerun viewer listens"):
            RerunSink(RerunSinkOptions(port=unused.getsockname()[1])).open(VIEW)
