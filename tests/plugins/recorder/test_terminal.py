"""The recorder as a process: keys typed in a pseudo-terminal, signals, and a pipe."""

import os
import signal
import subprocess
import threading
from contextlib import contextmanager, suppress

import pytest

from deixis import Session
from tests.fakes.operator import PATIENCE_S, is_gone, until

termios = pytest.importorskip("termios")

RIG = {"exo": {}, "keys": {"use": "keystroke"}}


@contextmanager
def in_terminal(lab):
    ours, theirs = os.openpty()
    screen = bytearray()

    def watch():
        with suppress(OSError):
            while shown := os.read(ours, 4096):
                screen.extend(shown)

    threading.Thread(target=watch, daemon=True).start()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "80"}
    with lab.running(lab.command(RIG), env=environment, **streams) as process:
        until(lambda: b"between interactions" in screen)
        yield process, (lambda keys: os.write(ours, keys)), screen
        assert termios.tcgetattr(theirs)[3] & termios.ECHO
    os.close(theirs)
    os.close(ours)


def marks(lab):
    return [item.data for item in Session(lab.take).streams["keys.marks"]]


def test_keys_are_marked_echoed_and_passed_to_the_other_sensors(lab):
    with in_terminal(lab) as (process, press, screen):
        press(b" " * 20)
        until(lambda: b"IN AN INTERACTION" in screen)
        press(b"\x1bOQ\x1b[G\x13G x")  # F2, a keypad key and Ctrl-S do nothing
        until(lambda: "exo hear discard" in lab.log)
        press(b"q")
        assert process.wait(PATIENCE_S) == 0
        until(lambda: b"The take" in screen)
    assert marks(lab) == ["start", "canonical", "end", "discard"]
    for shown in (b"  start", b"  canonical", b"  end", b"  discard\x1b", b"exo.imu", b"GB left"):
        assert shown in screen


def test_keys_may_come_from_a_pipe_whose_end_ends_the_take(lab):
    with lab.running(lab.command(RIG), stdin=subprocess.PIPE) as process:
        process.communicate(b" g ", PATIENCE_S)
    assert process.returncode == 0
    assert marks(lab) == ["start", "canonical", "end"]


@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP"])
def test_a_signal_to_the_whole_job_ends_the_take_in_good_order(lab, cli, name):
    def as_in_a_shell():
        os.setpgid(0, 0)
        signal.signal(getattr(signal, name), signal.SIG_DFL)

    command = lab.command({"exo": {}})
    with lab.running(command, stderr=subprocess.PIPE, preexec_fn=as_in_a_shell) as process:
        next(line for line in process.stderr if line.startswith(b"Recording"))
        (lab.folder / "m.csv").write_text("time,name\n0,start\n")
        refused = cli("import", lab.folder / "m.csv", "--to", lab.take, "--participant", "P07")
        os.killpg(process.pid, getattr(signal, name))
        out, _ = process.communicate(timeout=PATIENCE_S)
    assert (refused.code, "is being recorded" in refused.err) == (2, True)
    assert process.returncode == 0
    assert b"exo:" not in out
    assert lab.log[-1] == "exo stop"
    assert Session(lab.take).manifest.ended == "finished"


def test_a_killed_recorder_leaves_its_sensors_stopped_and_its_session_readable(lab, cli):
    with lab.running(lab.command({"exo": {"kinds": ["video", "audio"]}})):
        until(lambda: lab.count("exo.audio") > 10)
    until(lambda: all(map(is_gone, lab.pids)))
    assert lab.log[-1] == "exo stop"
    assert all(len(list(stream)) > 10 for stream in Session(lab.take).streams.values())
    done = cli("inspect", lab.take, "--verify")
    assert (done.code, "the recorder was killed" in done.out) == (0, True)
