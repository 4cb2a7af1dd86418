"""The fake phone's RTSP server: RTP and sender reports (RFC 3550), over UDP or interleaved."""

import asyncio
import base64
import re
import socket
import struct
from functools import cache

import av
import numpy as np

CLOCK_HZ = 90_000
NTP_TO_UNIX_S = 2_208_988_800
MAX_PAYLOAD = 200  # far below a real network's, so that tiny frames are fragmented too
GOP = 10
SIZE = (96, 64)


def grey_level(index):
    """The mean level of the scene's frame `index`."""
    return 30 + 20 * (index % GOP)


@cache
def h264_clip():
    """The parameter sets, and the slices of each frame of one group of pictures."""
    codec = av.CodecContext.create("libx264", "w")
    codec.width, codec.height = SIZE
    codec.pix_fmt, codec.framerate = "yuv420p", 30
    codec.options = {"tune": "zerolatency", "x264-params": "scenecut=0:threads=1", "qp": "20"}
    noise = np.random.default_rng(0)
    frames = []
    for index in range(GOP):
        pixels = grey_level(index) + noise.integers(-9, 10, (*SIZE[::-1], 1)).repeat(3, 2)
        frame = av.VideoFrame.from_ndarray(pixels.astype(np.uint8), format="rgb24")
        frame.pts = index
        (packet,) = codec.encode(frame)
        frames.append(re.split(b"\0?\0\0\1", bytes(packet))[1:])
    parameter_sets = [unit for unit in frames[0] if unit[0] & 31 in (7, 8)]
    return parameter_sets, [[unit for unit in units if unit[0] & 31 in (1, 5)] for units in frames]


def h264_payloads(index):
    """A frame as single units or FU-A fragments (RFC 6184)."""
    payloads = []
    for unit in h264_clip()[1][index % GOP]:
        pieces = [unit[at : at + MAX_PAYLOAD] for at in range(1, len(unit), MAX_PAYLOAD)]
        if len(pieces) == 1:
            payloads.append(unit)
            continue
        for number, piece in enumerate(pieces):
            ends = (number == 0) << 7 | (number == len(pieces) - 1) << 6
            payloads.append(bytes([unit[0] & 0xE0 | 28, ends | unit[0] & 31]) + piece)
    return payloads


def describe(camera):
    media = {
        "gaze": "m=video 0 RTP/AVP 96\r\na=rtpmap:96 com.pupillabs.gaze1/90000",
        "imu": "m=application 0 RTP/AVP 96\r\na=rtpmap:96 com.pupillabs.imu1/90000",
    }.get(camera)
    if not media:
        sets = ",".join(base64.b64encode(unit).decode() for unit in h264_clip()[0])
        media = (
            "m=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n"
            f"a=fmtp:96 packetization-mode=1;sprop-parameter-sets={sets}"
        )
    return f"v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=Fake\r\nt=0 0\r\n{media}\r\n"


class Connection:
    """One client's stream of one of the phone's sensors."""

    def __init__(self, phone, reader, writer):
        self.phone, self.reader, self.writer = phone, reader, writer
        self.udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.udp.bind(("127.0.0.1", 0))
        self.client_ports = self.playing = None

    async def serve(self):
        try:
            while True:
                await self.answer()
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        finally:
            if self.playing:
                self.playing.cancel()
            self.udp.close()
            self.writer.close()

    async def answer(self):
        first = await self.reader.readexactly(1)
        if first == b"$":  # an interleaved receiver report
            _, length = struct.unpack("!BH", await self.reader.readexactly(3))
            await self.reader.readexactly(length)
            return
        request = (first + await self.reader.readuntil(b"\r\n\r\n")).decode()
        method, camera = request.split()[0], re.search(r"camera=(\w+)", request)[1]
        status, headers, body = "200 OK", ["CSeq: " + re.search(r"CSeq: (\d+)", request)[1]], ""
        if method == "OPTIONS":
            headers.append("Public: OPTIONS, DESCRIBE, SETUP, PLAY, TEARDOWN")
        elif method == "DESCRIBE":
            body = describe(camera)
            headers += ["Content-Type: application/sdp", f"Content-Length: {len(body)}"]
        elif method == "SETUP":
            if ports := re.search(r"client_port=(\d+)-(\d+)", request):
                self.client_ports = [int(port) for port in ports.groups()]
            headers += ["Session: 1", re.search(r"Transport: \S+", request)[0]]
        elif method == "PLAY" and camera in self.phone.refuses_play:
            status = "500 Internal Server Error"
        elif method == "PLAY":
            self.playing = asyncio.create_task(self.play(camera))
        self.writer.write("\r\n".join([f"RTSP/1.0 {status}", *headers, "", body]).encode())

    def send(self, channel, packet):
        if self.client_ports:
            self.udp.sendto(packet, ("127.0.0.1", self.client_ports[channel]))
        elif not self.writer.is_closing():
            self.writer.write(struct.pack("!cBH", b"$", channel, len(packet)) + packet)

    async def play(self, camera):
        phone = self.phone
        began_ns = phone.host_ns()
        sequence, index = 65_500, 0  # the sequence number soon wraps
        report_due_ns = began_ns + round(phone.first_report_s * 1e9)
        offset_ns = phone.time_ns(began_ns) - began_ns

        def ticks(at_ns):
            return (phone.first_tick + round((at_ns - began_ns) * CLOCK_HZ / 1e9)) % 2**32

        while True:
            await asyncio.sleep(0.005)
            now_ns, packets = phone.host_ns(), []
            while (at_ns := began_ns + round(index * 1e9 / phone.rates_hz[camera])) <= now_ns:
                if camera not in phone.silent:
                    if at_ns >= report_due_ns:
                        self.send_all(camera, packets)
                        self.report(phone.time_ns(at_ns), ticks(at_ns))
                        report_due_ns = at_ns + round(phone.report_every_s * 1e9)
                        offset_ns = phone.time_ns(at_ns) - at_ns
                    payloads = phone.payloads(camera, index, phone.time_ns(at_ns))
                    for number, payload in enumerate(payloads, 1):
                        kind = (number == len(payloads)) << 7 | 96
                        header = struct.pack("!BBHII", 0x80, kind, sequence, ticks(at_ns), 7)
                        packets.append((index, header + payload))
                        sequence = (sequence + 1) % 2**16
                    phone.sent[camera].append(at_ns + offset_ns)
                index += 1
            self.send_all(camera, packets)

    def send_all(self, camera, packets):
        for _, packet in self.phone.network(camera, packets):
            self.send(0, packet)
        packets.clear()

    def report(self, phone_ns, ticks):
        ntp = ((phone_ns + NTP_TO_UNIX_S * 10**9) << 32) // 10**9
        self.send(1, struct.pack("!BBHIQIII", 0x80, 200, 6, 7, ntp, ticks, 0, 0))
