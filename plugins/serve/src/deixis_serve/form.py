"""The form that `POST /v1/predict` takes, and the checks that need no model."""

from io import BytesIO
from typing import Annotated, Self

from PIL import Image
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from deixis import InputError
from deixis.samples import Perspective
from deixis.samples.pictures import open_image
from deixis_serve.limits import MOST_PIXELS

NEW = "new"
IMAGE_FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "BMP", "GIF", "PPM")
UNREADABLE = (OSError, SyntaxError, ValueError, EOFError)


def _text(given: bytes) -> str:
    try:
        return given.decode()
    except UnicodeDecodeError:
        raise ValueError("it isn't valid UTF-8") from None


def _numbers(given: bytes) -> list[str]:
    return _text(given).strip("()[] ").split(",")


File = Annotated[bytes, WithJsonSchema({"type": "string", "format": "binary"})]
Text = Annotated[str, BeforeValidator(_text)]
Flag = Annotated[bool, BeforeValidator(_text)]
Numbers = Annotated[
    list[FiniteFloat], BeforeValidator(_numbers), WithJsonSchema({"type": "string"})
]


class Form(BaseModel):
    """An image, and either a text or a sound."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    image: File | None = None
    """A photo: JPEG, PNG, WebP, HEIF and so on. In a conversation it defaults to the last one."""
    text: Text | None = None
    """The sentence, or the reply to a question."""
    sound: File | None = None
    """The sentence as a clip of speech: WAV, MP3, FLAC, Ogg, WebM or MP4."""
    conversation: Text | None = None
    """`new` begins a conversation, whose id is in the answer. That id continues it."""
    mask: Flag = False
    """Whether the answer has the object's `mask`, and with depth its `points_mm`."""
    depth: File | None = None
    """Depth that is aligned with the image: a 16-bit PNG, a TIFF or a .npy file."""
    intrinsics: File | None = None
    """The camera, for `depth`: `FX,FY,CX,CY`, or a file as ROS, Open3D or RealSense write it."""
    depth_unit_mm: Annotated[FiniteFloat, BeforeValidator(_text), Field(gt=0)] | None = None
    """What a depth value of 1 stands for; by default 1 mm, or 1 m in floats."""
    ray: Annotated[Numbers, Field(min_length=4, max_length=4)] | None = None
    """Pointing, as `X0,Y0,X1,Y1` in pixels: its origin, then a point."""
    gaze: Annotated[Numbers, Field(min_length=2, max_length=2)] | None = None
    """The point looked at, as `X,Y` in pixels."""
    pointing: Flag = True
    """Without a `ray`, whether to look in the image for someone who points."""
    perspective: Annotated[Perspective, BeforeValidator(_text)] | None = None
    """Whose left and right, unless the text says."""

    @field_validator("image")
    @classmethod
    def _is_an_image(cls, image: bytes) -> bytes:
        """Reads only the header."""
        too_large = f"it would unpack to more than {MOST_PIXELS:,} pixels"
        try:
            with Image.open(BytesIO(image), formats=IMAGE_FORMATS) as header:
                pixels = header.width * header.height
        except Image.DecompressionBombError:
            raise ValueError(too_large) from None
        except UNREADABLE:
            raise ValueError(
                "this is no image. Send the file itself, as with `curl -F image=@photo.jpg`"
            ) from None
        if pixels > MOST_PIXELS:
            raise ValueError(too_large)
        return image

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.image is None and self.conversation in (None, NEW):
            raise InputError("The form has no `image`.")
        if (self.text is None) == (self.sound is None):
            raise InputError("The form needs either `text` or `sound`.")
        if (self.depth is None) != (self.intrinsics is None):
            raise InputError("A 3D point needs both `depth` and `intrinsics`.")
        return self

    def pixels(self) -> Image.Image | None:
        if self.image is None:
            return None
        try:
            with Image.open(BytesIO(self.image), formats=IMAGE_FORMATS) as opened:
                return open_image(opened)
        except UNREADABLE as error:
            raise InputError(f"image: it is damaged ({error}).") from None
