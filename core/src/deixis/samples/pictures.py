"""Opens images the one way that every stage sees them: upright, in RGB."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageOps
from pillow_heif import register_heif_opener

from deixis.kit.cache import Cache
from deixis.kit.digests import digest_file
from deixis.kit.errors import InputError
from deixis.samples import Picture

__all__ = ["ImageLike", "excluded_area", "open_image"]

register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)

ImageLike = str | Path | Picture | Image.Image | NDArray[np.uint8]
"""Anything that `open_image` takes."""


def open_image(image: ImageLike) -> Image.Image:
    """A file, a PIL image or an (H, W, 3) uint8 array, as an RGB image with EXIF applied."""
    if isinstance(image, Picture):
        return image.pixels or open_image(image.path)
    if isinstance(image, np.ndarray):
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3:
            raise InputError(
                f"An image array must be (height, width, 3) uint8, not {image.shape} {image.dtype}."
            )
        return Image.fromarray(image)
    if isinstance(image, Image.Image):
        return _as_rgb(image)
    try:
        with Image.open(image) as opened:
            return _as_rgb(opened)
    except FileNotFoundError:
        raise InputError(f"no image at {image}") from None
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"can't read the image {image} ({error})") from None


def read_picture(path: Path, cache: Cache) -> Picture:
    """Checks that the whole file decodes, once for as long as it stays unchanged."""
    if not path.is_file():
        raise InputError(f"no image at {path}")
    facts = cache.about(path, "picture", lambda file: (digest_file(file), *open_image(file).size))
    return Picture(path, *facts)


def excluded_area(exclude: ArrayLike | None, picture: Picture | None) -> NDArray[np.bool_] | None:
    """`Sample.excluded`, from a box in pixels or a mask of the image's size."""
    if exclude is None or picture is None:
        return None
    given, shape = np.asarray(exclude), (picture.height, picture.width)
    if given.dtype.kind in "biuf" and given.shape == shape:
        return given.astype(bool)
    is_box = given.dtype.kind in "iuf" and given.shape == (4,) and np.isfinite(given).all()
    if not is_box or (given[2:] <= given[:2]).any():
        raise InputError(
            "What to exclude is a box x1, y1, x2, y2 in pixels, or a mask of the image's size, "
            f"which is {picture.height} rows of {picture.width}."
        )
    x1, y1, x2, y2 = given.round().clip(min=0).astype(int)
    mask = np.zeros(shape, bool)
    mask[y1:y2, x1:x2] = True
    return mask


def _as_rgb(image: Image.Image) -> Image.Image:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I;16"):  # `convert` would clip 16 bits, not scale them
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
