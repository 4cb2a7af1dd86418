"""CPU time and peak memory of the commands and Python entry points, on a small and a large input.

    python -m tests.benchmarks.commands [--times 100] [--only WORD] [--beside OTHER/bin/python]

Each runs in a process of its own, on one thread. The study is simulated, and the table's backbone
has no weights, so what is measured is Deixis and its libraries. `--beside` names the Python of
another installation, which gets the same inputs. Recording, `live`, `review`, the importers and
real models have benchmarks of their own.
"""

import argparse
import csv
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.fakes import counting_plugin, length_plugin
from tests.fakes.pictures import write_pictures
from tests.fakes.simulated import SPEC, small_study

ROWS, ROWS_AN_IMAGE = 1000, 10
TABLE_SPEC = "{data: {use: table, path: table.csv}, model: {backbone: apart}, train: {epochs: 0}}"
FORMATS = ("coco", "elan", "huggingface", "refer360", "rerun")
STUDY, TABLE = "pipeline.yaml --plugin length_plugin.py", "table.yaml --plugin counting_plugin.py"
MODEL = "deixis.load(next(Path('out/table/models').iterdir()), plugins=['counting_plugin.py'])"

LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"{used.ru_utime + used.ru_stime:.1f} s, {used.ru_maxrss / 1000:.0f} MB")
"""
"""A process counts its parent's memory in its own peak, so a small one starts each command."""
FIXED = {
    name: f"-m deixis {name}"
    for name in ("--help", "plugins", "schema", "init new", "new-plugin head mine")
} | {"import deixis": "-c 'import deixis'"}
ON_A_STUDY = {
    "validate": f"-m deixis validate {STUDY}",
    "fetch": f"-m deixis fetch {STUDY}",
    "inspect --verify": "-m deixis inspect sessions/S01-01 --verify",
    "deixis.Session": "-c \"import deixis; deixis.Session('sessions/S01-01')\"",
    "run, a study": f"-m deixis run {STUDY} --until transcribe",
    "run, a study, unchanged": f"-m deixis run {STUDY} --until transcribe",
    "stats": f"-m deixis stats {STUDY}",
    **{f"export {name}": f"-m deixis export {STUDY} {name} --to {name}" for name in FORMATS},
    "cache": "-m deixis cache pipeline.yaml",
    "withdraw": "-m deixis withdraw pipeline.yaml S01 --yes",
}
ON_A_TABLE = {
    "run, a table": f"-m deixis run {TABLE} --set executor.workers=1",
    "run, a table, unchanged": f"-m deixis run {TABLE}",
    "deixis.run, a table, unchanged": (
        "-c \"import deixis; deixis.run('table.yaml', plugins=['counting_plugin.py'])\""
    ),
    "evaluate, a table": f"-m deixis evaluate MODEL {TABLE}",
    "predict, a table's model": (
        "-m deixis predict MODEL --image images/0.png --text red --plugin counting_plugin.py"
    ),
    "deixis.load, a table's model": f'-c "import deixis; from pathlib import Path; {MODEL}"',
}


def write_study(folder, times):
    small_study(folder, spec=SPEC.replace("null", "length"), interactions=times)
    shutil.copy(length_plugin.__file__, folder)


def write_table(folder, times):
    table = write_pictures(folder, times * ROWS // ROWS_AN_IMAGE, colours=("red",))
    header, *rows = csv.reader(table.read_text().splitlines())
    rows = [[row[0], f"{row[1]} {n}", *row[2:6]] for row in rows for n in range(ROWS_AN_IMAGE)]
    with table.open("w", newline="") as file:
        csv.writer(file).writerows([header[:6], *rows])
    (folder / "table.yaml").write_text(TABLE_SPEC)
    shutil.copy(counting_plugin.__file__, folder)


def measure(python, arguments, folder):
    """CPU seconds and peak megabytes, as text."""
    model = next(folder.glob("out/table/models/*"), "")
    words = [str(model) if word == "MODEL" else word for word in shlex.split(arguments)]
    environment = {"OMP_NUM_THREADS": "1", "DEIXIS_CACHE": "", "PYTHONPATH": ""}
    done = subprocess.run(
        [sys.executable, "-c", LAUNCHER, python, *words],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(f"{python} {arguments} failed:\n{done.stderr}")
    return done.stdout.strip()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=100, help="how much larger the large input is")
    parser.add_argument("--only", default="", help="only the rows that have this in their name")
    parser.add_argument("--beside", metavar="PYTHON")
    given = parser.parse_args()
    columns = [("Small", sys.executable, 1), (f"{given.times}×", sys.executable, given.times)]
    columns += [(f"{given.times}×, beside", given.beside, given.times)] if given.beside else []
    print(f"| Command | {' | '.join(title for title, *_ in columns)} |")
    print("|---" * (1 + len(columns)) + "|")
    for write, commands in ((None, FIXED), (write_study, ON_A_STUDY), (write_table, ON_A_TABLE)):
        if not (chosen := [name for name in commands if given.only in name]):
            continue
        with TemporaryDirectory() as work:
            places = []
            for title, python, times in columns if write else columns[:1]:
                (folder := Path(work, title)).mkdir()
                if write:
                    write(folder, times)
                places.append((python, folder))
            for name in chosen:
                cells = [measure(python, commands[name], folder) for python, folder in places]
                print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
