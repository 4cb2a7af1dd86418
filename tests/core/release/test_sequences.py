"""Random sequences of all that a lab does, on two studies that share a cache and their ids."""

import os
import re
import shutil
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from tests.fakes.lab import Lab

PEOPLE = ("P1", "P2", "P3")
labs, people = st.sampled_from("AB"), st.sampled_from(PEOPLE)
kills = st.sampled_from([None, None, 1, 2, 3, 4, 6, 9])


class Killed(BaseException):
    pass


@contextmanager
def killed_at(step, root):
    """Leaves `root` as it was just before that many renames and deletions, as `kill -9` would."""
    steps, snapshot = count(1), root.with_name(f"{root.name}-killed")

    def watched(function):
        def call(*arguments, **keywords):
            if next(steps) == step:
                shutil.copytree(root, snapshot, symlinks=True)
                raise Killed
            return function(*arguments, **keywords)

        return call

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        patch.setattr(Path, "replace", watched(Path.replace))
        patch.setattr(os, "rmdir", watched(os.rmdir))
        yield
    if snapshot.exists():
        shutil.rmtree(root)
        snapshot.rename(root)


def secrets_under(root):
    """The numbers of the takes that each file has words of."""
    contents = {file: file.read_bytes() for file in root.rglob("*") if file.is_file()}
    return {file: {*map(int, re.findall(rb"secret(\d+)", each))} for file, each in contents.items()}


class TwoStudies(RuleBasedStateMachine):
    def __init__(self, root, cli):
        super().__init__()
        self.root, self.cli, self.numbers = root, cli, count(1)
        os.environ["DEIXIS_CACHE"] = str(root / "cache")
        self.labs = {name: Lab(root / name, cli, PEOPLE) for name in "AB"}
        self.consents = {(name, who): "yes" for name in "AB" for who in PEOPLE}
        self.takes, self.verdicts, self.withdrawn, self.named = {}, {}, set(), ""
        for name in "AB":
            self.take(name, "P1", None)
            self.take(name, "P2", None)
            self.export(name, True, None)

    def in_use(self, lab):
        return [n for n, owner in self.takes.items() if owner[0] == lab and owner in self.consents]

    @contextmanager
    def sparing_the_other(self, lab):
        """Nothing that holds the other study's words goes, and nothing in its folder changes."""
        other = "AB".replace(lab, "")

        def state():
            own = {*self.in_use(other)}
            files = [f for f, found in secrets_under(self.root).items() if found & own]
            files += (file for file in (self.root / other).rglob("*") if file.is_file())
            return {file: file.read_bytes() for file in files}

        before = state()
        yield
        assert state() == before

    @rule(lab=labs, who=people, kill=kills)
    def take(self, lab, who, kill):
        number = next(self.numbers)
        with self.sparing_the_other(lab), killed_at(kill, self.root):
            self.labs[lab].take(
                who if number % 2 else f"{who.lower()} ", number, f"sessions/{number}"
            )
        if (self.root / lab / f"sessions/{number}").exists():
            assert (lab, who) in self.consents, "someone who withdrew was imported"
            self.takes[number] = lab, who

    @rule(
        lab=labs,
        at=st.integers(0, 99),
        status=st.sampled_from(["accepted", "rejected", "withheld"]),
    )
    def label(self, lab, at, status):
        if said := [f"secret{number}{which}" for number in self.in_use(lab) for which in "ab"]:
            self.labs[lab].label(said[at % len(said)], status=status)
            self.verdicts[said[at % len(said)]] = status

    @rule(lab=labs, who=people, consent=st.sampled_from(["no", "yes", ""]))
    def change_consent(self, lab, who, consent):
        if (lab, who) in self.consents:
            self.consents[lab, who] = consent
            rows = (f"{p},{answer}\n" for (name, p), answer in self.consents.items() if name == lab)
            self.labs[lab].consents.write_text("id,release_consent\n" + "".join(rows))

    @rule(lab=labs, out=st.sampled_from(["{}/out/s", "paper-{}", "{}/results"]), kill=kills)
    def run(self, lab, out, kill):
        with self.sparing_the_other(lab), killed_at(kill, self.root):
            self.labs[lab]("run", "--out", self.root / out.format(lab))

    @rule(lab=labs, unreviewed=st.booleans(), kill=kills)
    def export(self, lab, unreviewed, kill):
        to = self.root / f"export-{next(self.numbers)}"
        with self.sparing_the_other(lab), killed_at(kill, self.root):
            self.labs[lab].export(to, *["--unreviewed"] * unreviewed)
        allowed = {
            said
            for number in self.in_use(lab)
            if self.consents[self.takes[number]] == "yes"
            for said in (f"secret{number}a", f"secret{number}b")
            if self.verdicts.get(said) in ("accepted", *[None] * unreviewed)
        }
        left = {w for file in to.glob("*") for w in re.findall(r"secret\d.", file.read_text())}
        assert left == allowed or (kill and not to.exists())

    @rule(lab=labs)
    def prune(self, lab):
        with self.sparing_the_other(lab):
            assert self.cli("cache", self.labs[lab].spec, "--prune", "--days", 0).code == 0

    @rule(lab=labs, who=people, kill=kills)
    def withdraw(self, lab, who, kill):
        """After a kill, it is simply run again."""
        with self.sparing_the_other(lab):
            if kill:
                with killed_at(kill, self.root):
                    self.labs[lab].withdraw(who)
            self.named += self.labs[lab].withdraw(who)
        self.consents.pop((lab, who), None)
        self.withdrawn |= {number for number, owner in self.takes.items() if owner == (lab, who)}

    @invariant()
    def nothing_of_the_withdrawn_is_left_unnamed(self):
        for file, found in secrets_under(self.root).items():
            assert not found & self.withdrawn or f"{file.parent}: the listing export" in self.named
        for manifest in self.root.glob("[AB]/sessions/*/session.json"):
            who = re.search(r'"participant": "(.*)"', manifest.read_text())[1].upper()
            assert (manifest.parents[2].name, who) in self.consents

    @invariant()
    def nothing_of_anyone_else_is_gone(self):
        for lab in "AB":
            for number in self.in_use(lab):
                assert any((self.root / lab / f"sessions/{number}").rglob("audio.wav"))
                if {f"secret{number}a", f"secret{number}b"} & {*self.verdicts}:
                    assert (self.root / lab / f"labels/{number}.json").exists()


@pytest.mark.parametrize(
    ("sequences", "steps"), [(2, 20), pytest.param(12, 30, marks=pytest.mark.slow)]
)
def test_nothing_is_lost_and_nothing_leaks(tmp_path, cli, monkeypatch, sequences, steps):
    monkeypatch.setenv("DEIXIS_CACHE", "")
    run_state_machine_as_test(
        lambda: TwoStudies(Path(mkdtemp(dir=tmp_path)), cli),
        settings=settings(
            max_examples=sequences,
            stateful_step_count=steps,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
