"""For bags that only their maker's SDK can interpret, and only when they are whole."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from rosbags import rosbag1
from rosbags.interfaces import Connection

from deixis_ros import bags

__all__ = ["is_realsense_recording", "repaired"]


def is_realsense_recording(path: Path) -> bool:
    """By the first topic that the RealSense SDK writes."""
    head = bags.head(path) if path.is_file() else b""
    return head.startswith((bags.ROS1, bags.SQLITE)) and b"/file_version" in head


def repaired(file: Path, folder: Path) -> tuple[Path, bool]:
    """A ROS 1 or SQLite bag that is whole, and whether it had to be rebuilt in `folder`."""
    file = bags.unpacked(file, folder)
    if bags.head(file).startswith(bags.ROS1):
        with suppress(rosbag1.ReaderError), rosbag1.Reader(file):
            return file, False
        return _rewrite_ros1(file, folder / "repaired.bag"), True
    with closing(bags.connect(file)) as database, suppress(sqlite3.Error):
        database.execute("SELECT max(id) FROM messages").fetchall()
        return file, False
    return _rewrite_sqlite(file, folder / "repaired.db3"), True


def _rewrite_ros1(file: Path, target: Path) -> Path:
    connections: dict[str, Connection] = {}
    with rosbag1.Writer(target) as writer, suppress(bags.CutOff):
        for topic, type_name, received_ns, raw, ros1 in bags.records(file):
            if topic not in connections and ros1:
                text, md5 = ros1.get_string("message_definition"), ros1.get_string("md5sum")
                connections[topic] = writer.add_connection(
                    topic, type_name, msgdef=text, md5sum=md5
                )
            writer.write(connections[topic], received_ns, raw)
    return target


def _rewrite_sqlite(file: Path, target: Path) -> Path:
    with closing(bags.connect(file)) as source, closing(sqlite3.connect(target)) as copy:
        source.execute(bags.READ_WHAT_IS_THERE)
        with suppress(sqlite3.Error):
            for (table,) in source.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
                name = '"{}"'.format(table.replace('"', '""'))
                rows = source.execute(f"SELECT * FROM {name}")
                columns = [column[0].replace('"', '""') for column in rows.description]
                listed = ", ".join(f'"{column}"' for column in columns)
                copy.execute(f"CREATE TABLE {name} ({listed})")
                with suppress(sqlite3.Error):
                    slots = ", ".join("?" * len(columns))
                    copy.executemany(f"INSERT INTO {name} VALUES ({slots})", rows)
        copy.commit()
    return target
