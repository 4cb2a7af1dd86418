"""The `microphone` sensor. Its clock is its count of samples, which drifts like any other."""

import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deixis import InputError
from deixis.contracts.sensor import Device, Reading, Sensor, Take
from deixis.sessions import Item, StreamInfo, host_ns
from deixis_media import MicrophoneOptions

BLOCK_S = 0.02
MAX_BLOCKS = 3000
MAX_DEFAULT_CHANNELS = 8
WASAPI = "Windows WASAPI"


class Microphone(Sensor):
    def __init__(self, options: MicrophoneOptions) -> None:
        self.options = options
        self._input: Any = None
        self._blocks: deque[Item] = deque(maxlen=MAX_BLOCKS)
        self._frames = 0
        self._arrival_ns: int | None = None

    def open(self, take: Take) -> Device:
        try:
            import sounddevice
        except OSError:
            raise InputError("PortAudio is missing: `sudo apt install libportaudio2`.") from None
        try:
            found = _find_input(sounddevice, self.options.device)
            # The system's input is often a sound server, which claims any number of channels.
            most = 1 if self.options.device is None else MAX_DEFAULT_CHANNELS
            channels = self.options.channels or min(found["max_input_channels"], most)
            self._rate_hz = self.options.rate_hz or round(found["default_samplerate"])
            self._input = sounddevice.InputStream(
                device=found["index"],
                channels=channels,
                samplerate=self._rate_hz,
                dtype="int16",
                blocksize=round(BLOCK_S * self._rate_hz),
                callback=self._receive,
                extra_settings=_conversion(sounddevice, found),
            )
        except (ValueError, sounddevice.PortAudioError) as error:
            inputs = [
                f"{each['index']} ({each['name']}, {each['max_input_channels']} channels)"
                for each in sounddevice.query_devices()
                if each["max_input_channels"]
            ]
            advice = f"Set `device` to one of: {', '.join(inputs)}." if inputs else "Plug one in."
            raise InputError(f"can't open the microphone ({error}). {advice}") from None
        stream = StreamInfo("audio", "audio", "device", self._rate_hz)
        return Device([stream], {"name": found["name"], "channels": channels})

    def start(self) -> None:
        self._input.start()

    def read(self) -> Iterable[Reading]:
        if not self._blocks and not self._input.active:
            raise InputError("the microphone stopped delivering. Check its cable.")
        time.sleep(BLOCK_S)
        return self._unread()

    def stop(self) -> Iterable[Reading]:
        self._input.stop()
        return self._unread()

    def close(self) -> None:
        if self._input:
            self._input.close()

    def _unread(self) -> list[Item]:
        return [self._blocks.popleft() for _ in range(len(self._blocks))]

    def _receive(self, block: NDArray[np.int16], frames: int, _: Any, status: Any) -> None:
        arrival_ns = host_ns()
        if status.input_overflow and self._arrival_ns is not None:
            # Samples were lost. Counting on would make all that follows early.
            passed = round((arrival_ns - self._arrival_ns) * self._rate_hz / 1e9)
            self._frames += max(0, passed - frames)
        time_ns = self._frames * 10**9 // self._rate_hz
        self._blocks.append(Item("audio", time_ns, block.copy(), arrival_ns))
        self._frames, self._arrival_ns = self._frames + frames, arrival_ns


def _find_input(sounddevice: Any, device: int | str | None) -> Any:
    """Windows lists an input once for each host API, of which WASAPI has the least delay."""
    try:
        return sounddevice.query_devices(device, "input")
    except ValueError:
        if isinstance(device, str):
            with suppress(ValueError):  # a query's words are sought in "NAME, HOST API"
                return sounddevice.query_devices(f"{device} {WASAPI}", "input")
        raise


def _conversion(sounddevice: Any, found: Any) -> Any:
    """Unless asked to convert, WASAPI refuses any rate but the device's own."""
    is_wasapi = sounddevice.query_hostapis(found["hostapi"])["name"] == WASAPI
    return sounddevice.WasapiSettings(auto_convert=True) if is_wasapi else None
