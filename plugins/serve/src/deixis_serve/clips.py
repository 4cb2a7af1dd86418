"""Decodes a clip of speech in memory."""

from io import BytesIO

import av

from deixis import InputError
from deixis.voice import RATE_HZ, Sound, joined
from deixis_serve.limits import LONGEST_CLIP_S

# Neither a playlist nor a link in a file can make FFmpeg open anything else.
ALLOWED = {"format_whitelist": "wav,mp3,flac,ogg,matroska,mov,aac,aiff", "protocol_whitelist": "-"}


def decode_clip(clip: bytes) -> Sound:
    resampler = av.AudioResampler("flt", "mono", RATE_HZ)
    blocks, length_s = [], 0.0
    try:
        with av.open(BytesIO(clip), "r", container_options=ALLOWED) as file:
            for frame in file.decode(file.streams.audio[0]):
                length_s += frame.samples / frame.rate
                if length_s > LONGEST_CLIP_S:
                    raise InputError(f"sound: a clip may last {LONGEST_CLIP_S} s at most.")
                blocks += resampler.resample(frame)
        blocks += resampler.resample(None)
    except (av.FFmpegError, IndexError, ValueError):
        raise InputError("sound: this is no WAV, MP3, FLAC, Ogg, WebM or MP4 of sound.") from None
    return joined([block.to_ndarray()[0] for block in blocks])
