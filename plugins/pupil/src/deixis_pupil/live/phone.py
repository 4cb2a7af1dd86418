"""Requests to the phone, each of which ends in time, or says what the operator should do."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import aiohttp
from pupil_labs.realtime_api.device import Device, DeviceError
from pupil_labs.realtime_api.discovery import discover_devices
from pupil_labs.realtime_api.models import (
    APIPath,
    Component,
    DiscoveredDeviceInfo,
    Status,
    parse_component,
)

from deixis import InputError
from deixis_pupil.glasses import NEON, SCENE_PX, camera_details

T = TypeVar("T")

RETRY_S = 0.5
DISCOVERY_S = 4
HEARTBEAT_S = 5


async def discover() -> str:
    try:
        return only_phone([phone async for phone in discover_devices(DISCOVERY_S)])
    except OSError as error:
        raise InputError(f"The network can't be searched ({error}). Set `address`.") from None


def only_phone(found: Sequence[DiscoveredDeviceInfo]) -> str:
    """Its address. Among several it doesn't guess: the wrong one would film someone else."""
    phones = {each.name: f"{each.addresses[0]}:{each.port}" for each in found if each.addresses}
    if len(phones) == 1:
        return next(iter(phones.values()))
    listed = ", ".join(f"{name.split(':')[1]} at {at}" for name, at in phones.items())
    raise InputError(
        (f"Several Pupil phones answered: {listed}." if phones else "No Pupil phone answered.")
        + " Set `address` to the one that the Companion app shows under Stream."
    )


class Phone:
    def __init__(self, address: str, timeout_s: float) -> None:
        # It would warn of each unknown part of each status, across the recorder's display.
        logging.getLogger("pupil_labs.realtime_api").setLevel(logging.ERROR)
        self.address, self._timeout_s = address, timeout_s
        self.host, _, port = address.partition(":")
        self._device = Device(self.host, int(port))

    async def status(self) -> Status:
        return await self._ask(self._device.get_status(), "give its status")

    async def scene_details(self) -> dict[str, Any]:
        """A Neon's scene camera. Older apps don't serve it, and their recordings hold it."""
        with suppress(InputError, ValueError):
            lens = await self._ask(self._device.get_calibration(), "give its calibration")
            matrix, distortion = lens.scene_camera_matrix, lens.scene_distortion_coefficients
            return camera_details(SCENE_PX[NEON], matrix, distortion)
        return {}

    async def start_recording(self) -> str:
        return await self._ask(self._device.recording_start(), "record")

    async def save_recording(self) -> None:
        await self._ask(self._device.recording_stop_and_save(), "save its recording")

    async def send_event(self, name: str, phone_ns: int | None) -> int:
        """The time it was logged at: `phone_ns`, or else that of its arrival."""
        return (await self._ask(self._device.send_event(name, phone_ns), "log a mark")).timestamp

    async def updates(self) -> AsyncIterator[Component]:
        """Endless. The client's own `status_updates` crashes on a part that it doesn't know."""
        url = self._device.api_url(APIPath.STATUS, protocol="ws")
        while True:
            with suppress(aiohttp.ClientError, OSError):
                async with self._device.active_session.ws_connect(url, heartbeat=HEARTBEAT_S) as ws:
                    async for message in ws:
                        with suppress(ValueError, KeyError, TypeError):
                            yield parse_component(message.json())
            await asyncio.sleep(RETRY_S)

    async def close(self) -> None:
        await self._device.close()

    async def _ask(self, request: Awaitable[T], action: str) -> T:
        try:
            return await asyncio.wait_for(request, self._timeout_s)
        except DeviceError as error:
            raise InputError(
                f"The phone at {self.address} refused to {action}: {error.args[-1]}. Fix that "
                "in the Companion app."
            ) from None
        except (aiohttp.ClientResponseError, ValueError, LookupError, TypeError):
            raise InputError(
                f"What answers at {self.address} is not a Pupil phone. Set `address` to the one "
                "that the Companion app shows under Stream."
            ) from None
        except (aiohttp.ClientError, OSError):
            raise InputError(
                f"No answer from the phone at {self.address}. Open the Companion app, put both on "
                "one network, and compare `address` with the one that the app shows under Stream."
            ) from None
