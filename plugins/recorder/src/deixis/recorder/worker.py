"""A sensor's process. It speaks in pickled tuples, over its standard input and output.

recorder: open    start    hear, press ...         stop
worker:   opened  started  readings ... [ended]    stopping, readings, closed

It may say `failed` at any step. After `closed` it can be opened for another take. When its input
ends, the recorder has gone: it stops the sensor and exits.
"""

import faulthandler
import os
import pickle
import sys
import time
import traceback
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import replace
from queue import SimpleQueue
from threading import Thread
from typing import IO, Any

from deixis.contracts.sensor import Reading, Sensor, Take
from deixis.kit.errors import InputError
from deixis.recorder.outbox import Outbox
from deixis.sessions.items import Item, Probe, qualified

ORPHAN_GRACE_S = 5
FROZEN_S = 120
IDLE_S = 0.005
HEARTBEAT_S = 0.1

Commands = SimpleQueue[tuple[Any, ...]]


def main() -> None:
    inbound, outbound = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what an SDK prints must not get into the pipe
    commands, outbox = Commands(), Outbox(outbound)
    Thread(target=_listen, args=(inbound, commands), daemon=True).start()
    Thread(target=_exit_if_frozen, daemon=True).start()
    while (command := commands.get())[0] != "exit":
        if command[0] != "open":
            continue
        _, sys.path[:], pickled_part, take, limit_bytes = command
        try:
            with closing(pickle.loads(pickled_part).build()) as sensor:
                _serve(sensor, take, limit_bytes, commands, outbox)
            outbox.send("closed")
        except BaseException as error:  # an SDK may call `sys.exit`
            if not (explained := isinstance(error, InputError)):
                with suppress(OSError):
                    traceback.print_exc()
            outbox.send("failed", str(error) if explained else repr(error), explained)
    os._exit(0)  # an SDK's own threads must not keep the process alive


def _serve(sensor: Sensor, take: Take, limit_bytes: float, inbox: Commands, outbox: Outbox) -> None:
    device = sensor.open(take)
    streams = [
        replace(
            each, name=qualified(take.sensor, each.name), clock=qualified(take.sensor, each.clock)
        )
        for each in device.streams
    ]
    outbox.expect({each.name: each.kind for each in streams}, limit_bytes, take.realtime)
    outbox.send("opened", replace(device, streams=streams))
    while (command := inbox.get()[0]) != "start":
        if command == "stop":
            return
    sensor.start()
    outbox.send("started")
    ended, sent_s = False, 0.0
    while _obey(sensor, inbox):
        found = () if ended else sensor.read()
        if found is None:
            ended = True
            outbox.send("ended")
        readings = _named(take, found or ())
        if readings or time.monotonic() - sent_s > HEARTBEAT_S:
            outbox.send_readings(readings)
            sent_s = time.monotonic()
        else:
            time.sleep(IDLE_S)
    outbox.send("stopping")
    outbox.send_readings(_named(take, sensor.stop()))


def _obey(sensor: Sensor, commands: Commands) -> bool:
    """False once it is told to stop."""
    while not commands.empty():
        match commands.get():
            case ("hear", mark):
                sensor.hear(mark)
            case ("press", key, time_ns):
                sensor.press(key, time_ns)
            case ("stop",):
                return False
    return True


def _named(take: Take, readings: Iterable[Reading]) -> list[Reading]:
    def named(reading: Reading) -> Reading:
        if isinstance(reading, Item):
            return Item(qualified(take.sensor, reading.stream), *reading[1:])
        if isinstance(reading, Probe):
            return Probe(qualified(take.sensor, reading.clock), *reading[1:])
        return reading

    return [named(reading) for reading in readings]


def _listen(inbound: IO[bytes], commands: Commands) -> None:
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            commands.put(pickle.load(inbound))
    commands.put(("stop",))
    commands.put(("exit",))
    time.sleep(ORPHAN_GRACE_S)
    os._exit(1)


def _exit_if_frozen() -> None:
    """Native code that keeps the GIL would stop `_listen` too. This timer doesn't need it."""
    while True:
        faulthandler.dump_traceback_later(FROZEN_S, exit=True)
        time.sleep(1)


if __name__ == "__main__":
    main()
