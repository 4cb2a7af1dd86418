"""Pictures that show their number, and media files made of them."""

import io
from fractions import Fraction

import av
import numpy as np
from PIL import Image

from deixis.sessions import Packet

BITS = 8


def numbered(number):
    bits = [255 * (number >> bit & 1) for bit in range(BITS)]
    return np.tile(np.repeat(np.array(bits, np.uint8), 8)[:, None], (48, 1, 3))


def number_of(image):
    return sum(int(image[24, 8 * bit + 4, 0] > 127) << bit for bit in range(BITS))


def jpeg(image):
    Image.fromarray(image).save(file := io.BytesIO(), "JPEG", quality=85)
    return file.getvalue()


def h264_packets(count, keyframe_every):
    """As a live camera sends them."""
    codec = av.CodecContext.create("libx264", "w")
    codec.width, codec.height, codec.pix_fmt, codec.time_base = 64, 48, "yuv420p", Fraction(1, 30)
    codec.options = {"tune": "zerolatency", "x264-params": f"keyint={keyframe_every}:scenecut=0"}
    frames = [av.VideoFrame.from_ndarray(numbered(n), "rgb24") for n in range(count)]
    packets = [packet for frame in frames for packet in codec.encode(frame)]
    return [Packet("h264", bytes(packet), packet.is_keyframe) for packet in packets]


def write_media(path, frames=(), sound=None, video="libx264", audio="aac", rate_hz=16_000, shift=0):
    """Frame `n` shows `n + shift`, at `n / 25` s. `sound` is (frames, channels) int16."""
    with av.open(path.resolve(), "w") as file:
        if frames:
            pictures = file.add_stream(video, 25, {"g": "12"}, width=64, height=48)
            pictures.pix_fmt = "yuvj420p" if video == "mjpeg" else "yuv420p"
        if sound is not None:
            layout = ("mono", "stereo")[sound.shape[1] - 1]
            track = file.add_stream(audio, rate_hz, layout=layout)
            for start in range(0, len(sound), 1024):  # in blocks, which lie between the frames
                samples = sound[start : start + 1024].reshape(1, -1)
                block = av.AudioFrame.from_ndarray(samples, "s16", layout)
                block.rate, block.pts, block.time_base = rate_hz, start, Fraction(1, rate_hz)
                file.mux(track.encode(block))
            file.mux(track.encode(None))
        for number in frames:
            frame = av.VideoFrame.from_ndarray(numbered(number + shift), "rgb24")
            frame.pts, frame.time_base = number, Fraction(1, 25)
            file.mux(pictures.encode(frame))
        if frames:
            file.mux(pictures.encode(None))
    return path


def beep(at_s, length_s=3, rate_hz=16_000):
    """Silence, but for a tenth of a second."""
    times_s = np.arange(round(length_s * rate_hz)) / rate_hz
    tone = 12_000 * np.sin(2 * np.pi * 880 * times_s) * (np.abs(times_s - at_s - 0.05) < 0.05)
    return tone.astype(np.int16)[:, None]


def field_coded(path, count):
    """50i H.264 with a packet for each field, as AVCHD has and x264 can't write. Frame `n` is
    16x32 pixels of the grey `40 + 5 * n`, in uncompressed macroblocks."""

    def golomb(*values):
        return "".join(f"{v + 1:0{2 * (v + 1).bit_length() - 1}b}" for v in values)

    def unit(kind, bits):
        bits += "1" + "0" * (-(len(bits) + 1) % 8)
        return b"\0\0\0\1" + bytes([kind]) + int(bits, 2).to_bytes(len(bits) // 8, "big")

    main_profile = f"{77:08b}{0:08b}{30:08b}"
    sequence = unit(0x67, main_profile + golomb(0, 4, 0, 4, 2) + "0" + golomb(0, 0) + "00100")
    picture = unit(0x68, golomb(0, 0) + "00" + golomb(0, 0, 0) + "000" + golomb(0, 0, 0) + "000")
    with av.open(path, "w", "mpegts") as file:
        track = file.add_mux_stream("h264", 25, width=16, height=32)
        for field in range(2 * count):
            frame, is_key = field // 2, field == 0
            bits = golomb(0, 7, 0) + f"{frame:08b}1{field % 2}" + golomb(0) * is_key
            bits += f"{field:08b}0" + "0" * is_key + golomb(0, 25)
            bits += "0" * (-len(bits) % 8) + f"{40 + 5 * frame:08b}" * 256 + f"{128:08b}" * 128
            packet = av.Packet((sequence + picture) * is_key + unit(0x61 + 4 * is_key, bits))
            packet.stream, packet.time_base, packet.is_keyframe = track, Fraction(1, 50), is_key
            packet.pts = packet.dts = 50 + field
            file.mux(packet)
    return path
