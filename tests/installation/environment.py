"""A throw-away virtual environment, used from a shell as a person would."""

import json
import os
import re
import shlex
import shutil
import site
import subprocess
import sysconfig
import tomllib
import venv
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class Environment:
    """With `borrow`, it also sees the packages of the tests' own, which it never changes."""

    def __init__(self, folder, borrow=False):
        self.folder, self.work = folder / "venv", folder / "work"
        self.work.mkdir()
        venv.create(self.folder, with_pip=True, symlinks=True)
        self.variables = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")} | {
            "PATH": f"{self.folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "VIRTUAL_ENV": str(self.folder),
            "PIP_COMPILE": "false",  # most of the time would go on files that are never imported
            "PIP_LOG": str(folder / "pip.log"),
        }
        if borrow:
            [packages] = self.folder.glob("lib/*/site-packages")
            lines = (f"import site; site.addsitedir({path!r})\n" for path in site.getsitepackages())
            (packages / "borrowed.pth").write_text("".join(lines))

    def add_libraries(self, packages):
        """Installs the other libraries that these folders of Deixis declare, and their builder.

        uv links them from its cache in seconds, where pip would unpack gigabytes. The bytecode
        that the tests' own environment has compiled for the same files comes along.
        """
        projects = (tomllib.loads((each / "pyproject.toml").read_text()) for each in packages)
        declared = {line for each in projects for line in each["project"]["dependencies"]}
        core = tomllib.loads((ROOT / "core/pyproject.toml").read_text())["project"]
        for extra in re.findall(r"deixis-core\[(.+?)\]", " ".join(declared)):
            for name in extra.split(","):
                declared.update(core["optional-dependencies"][name])
        wanted = ["hatchling", *(line for line in declared if not line.startswith("deixis"))]
        self.run(f"uv pip install --quiet {shlex.join(wanted)}")
        [fresh] = self.folder.glob("lib/*/site-packages")
        own = Path(sysconfig.get_path("purelib"))
        for compiled in own.rglob("__pycache__"):
            place = fresh / compiled.relative_to(own)
            if place.parent.is_dir() and not place.exists():
                with suppress(shutil.Error):  # another test's import may be writing there
                    shutil.copytree(compiled, place)

    def run(self, command, cwd=None, code=0):
        done = subprocess.run(
            command,
            shell=True,
            cwd=cwd or self.work,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=1800,
        )
        assert done.returncode == code, f"{command}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
        return done

    def install(self, command, cwd=None):
        """Runs a pip command that must look up no part of Deixis. Returns what it did look up."""
        log = Path(self.variables["PIP_LOG"])
        log.unlink(missing_ok=True)
        self.run(f"{command} || (tail -n 100 {log} >&2; false)", cwd)  # a build's errors go there
        asked = set(re.findall(r"to search for versions of ([\w.-]+)", log.read_text()))
        assert not [name for name in asked if name.lower().startswith("deixis")]
        return asked

    def components(self):
        listed = self.run("python -m deixis plugins --json")
        assert not listed.stderr
        return {(c["kind"], c["name"], c["distribution"]) for c in json.loads(listed.stdout)}

    def advice(self, spec):
        """The command that `deixis validate` gives for the plugin that this spec lacks."""
        (self.work / "lacking.yaml").write_text(spec)
        [command] = re.findall("`(.+)`", self.run("deixis validate lacking.yaml", code=2).stderr)
        return command


def snapshot(folder, only_plugins=("",)):
    """A repository with one commit of the working tree as it is now."""
    listed = subprocess.check_output(["git", "ls-files", "-coz", "--exclude-standard"], cwd=ROOT)
    for name in filter(None, listed.decode().split("\0")):
        kept = tuple(f"plugins/{each}" for each in only_plugins)
        wanted = not name.startswith("plugins/") or name.startswith(kept)
        if wanted and (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Snapshot", "--no-gpg-sign"]):
        subprocess.run([*git, *step], cwd=folder, check=True)
    return folder
