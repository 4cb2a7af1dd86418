import gzip
import struct
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deixis import InputError, Session
from deixis.sessions import SessionWriter
from deixis_xdf.loading import load


def chunk(tag, body):
    return struct.pack("<BIH", 4, len(body) + 2, tag) + body


def stream(id, name, content, form, rate_hz, samples, offset_s=100.0):
    """`samples` are (time, the sample's bytes), one a chunk, on one channel."""
    header = (
        f"<info><name>{name}</name><type>{content}</type><channel_count>1</channel_count>"
        f"<nominal_srate>{rate_hz}</nominal_srate><channel_format>{form}</channel_format>"
        "<hostname>adas-laptop</hostname><desc><channels><channel><label>Cz</label>"
        "<unit>uV</unit></channel></channels></desc></info>"
    )
    return b"".join(
        [
            chunk(2, struct.pack("<I", id) + header.encode()),
            *(chunk(4, struct.pack("<Idd", id, time_s, offset_s)) for time_s in (0, 5)),
            *(chunk(3, struct.pack("<IBBBd", id, 1, 1, 8, at) + value) for at, value in samples),
            chunk(6, struct.pack("<I", id) + b"<info/>"),
        ]
    )


def xdf(*streams, date=""):
    header = f"<info><version>1.0</version><datetime>{date}</datetime></info>"
    return b"XDF:" + chunk(1, header.encode()) + b"".join(streams)


COUNTER = xdf(stream(1, "EEG", "EEG", "int32", 1, [(n, struct.pack("<i", n)) for n in range(20)]))


@pytest.fixture
def importing(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(source, name="a.xdf", *arguments):
        if isinstance(source, bytes):
            (tmp_path / name).write_bytes(source)
            source = tmp_path / name
        finished = cli("import", source, "--to", tmp_path / "s", "--participant", "P01", *arguments)
        streams = Session(tmp_path / "s").streams if finished.code == 0 else finished.code
        return streams, " ".join((finished.err + finished.out).split())

    return run


def test_the_formats_own_example(shared, importing):
    streams, said = importing(shared / "devices/lsl_xdf/minimal.xdf")
    numbers, words = streams["lsl.SendDataC"], streams["lsl.SendDataString"]
    assert (numbers.kind, numbers.clock, len(numbers)) == ("eeg", "lsl.recorder", 9)
    assert numbers[0].data == {"values": [192, 255, 238]}
    assert numbers[0].time_ns == pytest.approx(5e9, abs=1000)  # 5.1 s, with an offset of -0.1 s
    assert [item.data for item in words][1:3] == ["Hello", "World"]
    assert words.clock != numbers.clock
    assert "SendDataString has no clock offsets" in said


def test_empty_streams_are_named_and_left_out(shared, importing):
    streams, said = importing(shared / "devices/lsl_xdf/empty_streams.xdf")
    assert (len(streams), said.count("has no samples")) == (2, 2)


def test_a_clock_reset_does_not_stretch_minutes_into_days(shared, importing):
    path = shared / "devices/lsl_xdf/clock_resets.xdf"
    streams, _ = importing(path)
    eeg, markers = sorted(streams.values(), key=len, reverse=True)
    assert (markers.kind, eeg.rate_hz, len(eeg[0].data["values"])) == ("events", 100, 8)
    for each in (eeg, markers):  # 115 offsets, about 5 s apart, and the time it took to restart
        assert 400 < np.ptp(each.times_ns) / 1e9 < 900
        assert np.diff(each.times_ns).min() > -1e8
    assert abs(eeg.times_ns[0] - markers.times_ns[0]) < 10e9


def test_each_streams_offset_brings_it_onto_one_clock(importing, tmp_path):
    streams, _ = importing(
        xdf(
            stream(1, "Keys (left)", "Markers", "string", 0, [(1, b"\1\5start")], offset_s=100),
            stream(2, "Keys (left)", "Markers", "int32", 0, [(51, b"\7\0\0\0")], offset_s=50),
            stream(3, "Tobii", "Gaze", "float32", 60, [(1, struct.pack("<f", 0.5))]),
        )
    )
    firsts = {name: (each.kind, each[0].data) for name, each in streams.items()}
    assert firsts == {
        "lsl.Keys-left": ("events", "start"),
        "lsl.Keys-left-2": ("events", "7"),
        "lsl.Tobii": ("lsl-gaze", {"values": [0.5]}),
    }
    assert [each[0].time_ns for each in streams.values()] == pytest.approx([101e9] * 3, abs=1000)
    assert streams["lsl.Tobii"].details["channels"] == [{"label": "Cz", "unit": "uV"}]
    assert "adas-laptop" not in (tmp_path / "s/session.json").read_text()


def test_a_restarted_outlet_is_one_stream_and_its_twin_another(importing):
    def outlet(id, *times_s):
        return stream(id, "Keys", "Markers", "string", 0, [(at, b"\1\1x") for at in times_s])

    numbers = [stream(id, "EEG", "EEG", "int8", 1, [(id, bytes([id]))]) for id in (4, 5)]
    streams, _ = importing(xdf(outlet(1, 7, 8), outlet(2, 1, 2), outlet(3, 1.5, 9), *numbers))
    assert {
        name: (each.times_ns / 1e9 - 100).round(1).tolist() for name, each in streams.items()
    } == {
        "lsl.Keys": [1, 2, 7, 8],
        "lsl.Keys-2": [1.5, 9],
        "lsl.EEG": [4, 5],
    }


@pytest.mark.parametrize(
    ("system", "date", "host_s", "refusal"),
    [
        ("linux", "2026-01-01T01:00:00+0100", 97, None),
        ("win32", "", 97, None),
        ("darwin", "", 97, "on macOS"),
        ("linux", "2026-01-01T01:01:00+0100", 100, "60 s apart"),
        ("linux", "", 5000, "doesn't overlap"),
    ],
)
def test_same_computer_is_refused_where_the_clocks_differ(
    importing, tmp_path, monkeypatch, system, date, host_s, refusal
):
    monkeypatch.setattr("deixis_xdf.importer.sys", SimpleNamespace(platform=system))
    started = {"started_unix_ns": 1_767_225_600 * 10**9, "started_host_ns": host_s * 10**9}
    SessionWriter.create(tmp_path / "s", "P01", **started).close()
    content = xdf(stream(1, "EEG", "EEG", "int8", 1, [(1, b"\1")]), date=date)
    streams, said = importing(content, "a.xdf", "--set", "xdf.same_computer=true")
    assert refusal in said if refusal else streams["lsl.EEG"].clock == "host"


def test_sound_keeps_its_gaps(importing):
    times_s = [n / 1000 for n in (*range(150), *range(400, 500))]
    samples = [(at, struct.pack("<f", 0.5)) for at in times_s]
    audio = importing(xdf(stream(1, "Mic", "Audio", "float32", 1000, samples)))[0]["lsl.Mic"]
    sound = audio.span(100 * 10**9, 100_500_000_000)[:, 0]
    assert sound.tolist() == [16384] * 150 + [0] * 250 + [16384] * 100


@pytest.mark.parametrize("name", ["a.xdfz", "a.xdf.gz"])
def test_a_compressed_file(importing, name):
    assert len(importing(gzip.compress(COUNTER), name)[0]["lsl.EEG"]) == 20


def test_a_cut_off_file_says_so_and_a_second_import_doubles_nothing(importing):
    streams, said = importing(COUNTER[:-20])
    assert len(streams["lsl.EEG"]) == 19
    assert "cut off" in said
    assert [len(each) for each in importing(COUNTER[:-20])[0].values()] == [19]


@given(st.integers(0, len(COUNTER) - 1))
def test_wherever_it_is_cut_no_sample_is_invented(tmp_path_factory, length):
    path = tmp_path_factory.mktemp("cut") / "a.xdf"
    path.write_bytes(COUNTER[:length])
    if length < 4:
        with pytest.raises(InputError, match="not an XDF file"):
            load(path)
        return
    streams, lacks, _ = load(path)
    for each in streams:
        assert each["time_series"][:, 0].tolist() == list(range(len(each["time_stamps"])))
        assert lacks


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\x1aE\xdf\xa3 a Matroska file", "not an XDF file: it begins with"),
        (xdf(), "holds no samples"),
        (COUNTER.replace(b"int32", b"int99"), "is damaged"),
    ],
)
def test_what_cannot_be_read_is_named(importing, content, message):
    code, said = importing(content)
    assert code == 2
    assert message in said
