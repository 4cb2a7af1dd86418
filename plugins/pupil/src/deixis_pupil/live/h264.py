"""Joins RTP packets (RFC 6184) into H.264 frames, without decoding them."""

import base64

from deixis.sessions import Packet
from deixis_pupil.live.rtp import RtpPacket

START_CODE = b"\0\0\0\1"
SLICE, KEY_SLICE, SPS, PPS, AGGREGATE, FRAGMENT = 1, 5, 7, 8, 24, 28


def _kind(unit: bytes | bytearray) -> int:
    return unit[0] & 0x1F


class Frames:
    """After a lost packet, frames are left out until the next keyframe: they would be smeared."""

    def __init__(self, sprop_parameter_sets: str) -> None:
        units = [base64.b64decode(text) for text in sprop_parameter_sets.split(",")]
        self._parameter_sets = {_kind(unit): unit for unit in units if unit}
        self._packets: list[RtpPacket] = []
        self._decodable = False

    def add(self, packet: RtpPacket) -> tuple[RtpPacket, Packet] | None:
        """The frame before this packet's, with its last packet, if this one begins a new frame."""
        frame = None
        if self._packets and packet.ticks != self._packets[0].ticks:
            frame = self.finish(next_follows=not packet.after_loss)
        self._packets.append(packet)
        return frame

    def finish(self, *, next_follows: bool = False) -> tuple[RtpPacket, Packet] | None:
        packets, self._packets = self._packets, []
        if not packets:
            return None
        units = _units(packets)
        self._parameter_sets |= {_kind(unit): unit for unit in units if _kind(unit) in (SPS, PPS)}
        slices = [unit for unit in units if _kind(unit) in (SLICE, KEY_SLICE)]
        # A first bit of 1 says that the slice begins at the picture's first macroblock.
        begins = bool(slices) and slices[0][1:2] >= b"\x80"
        ends = next_follows or packets[-1].marker  # a sender needn't set the marker
        whole = begins and ends and not any(each.after_loss for each in packets[1:])
        keyframe = whole and _kind(slices[0]) == KEY_SLICE and len(self._parameter_sets) == 2
        if keyframe:
            self._decodable = True
            slices = [self._parameter_sets[SPS], self._parameter_sets[PPS], *slices]
        elif any(each.after_loss for each in packets) or (slices and not whole):
            self._decodable = False
        if not (whole and self._decodable):
            return None
        return packets[-1], Packet("h264", START_CODE + START_CODE.join(slices), keyframe)


def _units(packets: list[RtpPacket]) -> list[bytes]:
    units: list[bytearray] = []
    for payload in (packet.payload for packet in packets if len(packet.payload) > 1):
        if _kind(payload) == AGGREGATE:
            rest = payload[1:]
            while rest:
                end = 2 + int.from_bytes(rest[:2])
                units.append(bytearray(rest[2:end]))
                rest = rest[end:]
        elif _kind(payload) != FRAGMENT:
            units.append(bytearray(payload))
        elif payload[1] & 0x80:
            units.append(bytearray([payload[0] & 0xE0 | payload[1] & 0x1F]) + payload[2:])
        elif units:
            units[-1] += payload[2:]
    return [bytes(unit) for unit in units if unit]
