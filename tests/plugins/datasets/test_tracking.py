import pytest
from PIL import Image

from deixis.contracts.dataset import Sources
from deixis.samples import Ray
from deixis.spec import load_spec
from tests.fakes import trackers
from tests.fakes.trackers import DotTracker, drawn


@pytest.fixture
def samples(tmp_path):
    Image.fromarray(drawn((20, 20), (60, 50))).save(tmp_path / "points.png")
    Image.fromarray(drawn((20, 20))).save(tmp_path / "rests.png")
    (tmp_path / "t.csv").write_text(
        "image,text,split,ray_x0,ray_y0,ray_x1,ray_y1,box\n"
        "points.png,a,test,,,,,\npoints.png,b,test,,,,,\npoints.png,c,test,1,2,3,4,\n"
        "rests.png,d,test,,,,,\n"
    )

    def load(tracker):
        data = f"{{use: table, path: t.csv, box_format: xyxy, tracker: {tracker}}}"
        (tmp_path / "s.yaml").write_text(f"data: {data}")
        spec = load_spec(tmp_path / "s.yaml", plugins=[trackers])
        return spec.sections.data.build().samples(Sources(spec.cache))

    return load


def test_rows_without_a_ray_get_the_trackers_and_each_image_is_tracked_once(samples, capsys):
    before = DotTracker.calls
    found, given = (Ray(20, 20, 60, 50),), (Ray(1, 2, 3, 4),)
    assert [sample.cues.rays for sample in samples("dots")] == [found, found, given, ()]
    assert "In 1 of 4 samples, nobody points." in capsys.readouterr().err
    assert samples("dots")[0].cues.rays == found
    assert DotTracker.calls == before + 2


def test_tables_are_not_tracked_unless_asked(samples):
    assert samples("null")[0].cues.rays == ()


def test_without_weights_it_says_once_how_to_get_them_and_goes_on(samples, capsys):
    assert len(samples("{use: pose, weights: absent}")) == 4
    assert capsys.readouterr().err.count("DEIXIS_POSE_WEIGHTS") == 1
