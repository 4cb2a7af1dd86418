import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from deixis import InputError
from deixis.kit import Cache
from deixis.samples import Box
from deixis.samples.pictures import open_image, read_picture

edges = st.lists(st.integers(0, 20), min_size=2, max_size=2, unique=True).map(sorted)
boxes = st.builds(lambda x, y: Box(x[0], y[0], x[1], y[1]), edges, edges)


@given(boxes, boxes)
def test_iou_is_the_share_of_pixels_in_both(first, second):
    a, b = ({(x, y) for x in range(o.x1, o.x2) for y in range(o.y1, o.y2)} for o in (first, second))
    assert first.iou(second) == pytest.approx(len(a & b) / len(a | b))


@pytest.mark.parametrize(
    ("mode", "colour", "expected"),
    [
        ("L", 90, (90, 90, 90)),
        ("I;16", 0x8000, (128, 128, 128)),
        ("RGBA", (9, 9, 9, 0), (255,) * 3),
    ],
)
def test_any_mode_opens_as_a_viewer_shows_it(tmp_path, mode, colour, expected):
    Image.new(mode, (4, 4), colour).save(tmp_path / "a.png")
    assert open_image(tmp_path / "a.png").getpixel((0, 0)) == expected


def test_a_rotated_photo_is_upright(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (40, 20)).save(tmp_path / "a.jpg", exif=exif)
    picture = read_picture(tmp_path / "a.jpg", Cache(tmp_path / "cache"))
    assert (picture.width, picture.height) == (20, 40)


def test_a_cut_off_file_and_a_float_array_are_refused(tmp_path):
    Image.effect_noise((64, 64), 50).save(path := tmp_path / "a.jpg")
    path.write_bytes(path.read_bytes()[:-400])
    with pytest.raises(InputError, match="can't read the image"):
        read_picture(path, Cache(tmp_path / "cache"))
    with pytest.raises(InputError, match="uint8"):
        open_image(np.zeros((4, 4, 3)))


def test_a_phones_heic_photo_opens_upright(tmp_path):
    lying, exif = Image.new("RGB", (64, 32), "red"), Image.Exif()
    lying.paste("blue", (0, 0, 32, 32))
    exif[ExifTags.Base.Orientation] = 6  # to be turned clockwise, which brings the left to the top
    lying.save(tmp_path / "IMG.HEIC", exif=exif.tobytes())
    upright = open_image(tmp_path / "IMG.HEIC")
    assert upright.size == (32, 64)
    assert upright.getpixel((16, 8)) == pytest.approx((0, 0, 255), abs=12)
