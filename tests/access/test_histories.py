"""Over random histories, at no moment can a caller read text that neither the old nor the new state allows."""

import re
import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from random import Random

import pytest
from redis.connection import Connection

from redisnav import Caller, RedisnavError
from redisnav.access.rules import RuleChange
from redisnav.formats.includes import Includes
from redisnav.ingest import plan
from support import drop_namespace, write_files

SEEDS = range(12)
STEPS = 7
FOLDERS = ("open", "hr", "ops")
GROUPS = ("nobody", "hr")
WRITES = (b"MULTI", b"HSET", b"HDEL", b"SADD", b"SREM")
WORDS = ["pay", "plan", "lunch", "server", "budget", "rota", "leave", "audit", "office", "travel", "badge", "laptop"]


class Killed(BaseException):
    pass


@dataclass(frozen=True)
class File:
    """Its number is its secret, which stays through edits and moves."""

    folder: str
    prose: str
    group: str | None = None
    includes: int | None = None


class History:
    def __init__(self, seed, open_docs, root, monkeypatch):
        self.chance, self.open_docs, self.root, self.monkeypatch = Random(seed), open_docs, root, monkeypatch
        self.files = {number: File("open" if number < 5 else "ops", self.prose()) for number in range(7)}
        self.ruled = {"hr"}
        self.reader = open_docs()
        self.visible = {group: set() for group in GROUPS}
        self.is_synced = False

    def prose(self):
        return " ".join(self.chance.choices(WORDS, k=12))

    def change(self):
        number, other = self.chance.sample(sorted(self.files), 2)
        file, (origin, target) = self.files[number], self.chance.sample(FOLDERS, 2)
        match self.chance.choice(["edit", "access", "include", "include", "move", "move all", "rule"]):
            case "edit":
                self.files[number] = replace(file, prose=self.prose())
            case "access":
                self.files[number] = replace(file, group=self.chance.choice([None, "hr", "ops"]))
            case "include" if self.files[other].includes is None:
                self.files[number] = replace(file, includes=other)
            case "move":
                self.files[number] = replace(file, folder=target)
            case "move all":
                moving = {one: file for one, file in self.files.items() if file.folder == origin}
                self.files |= {one: replace(file, folder=target, prose=self.prose()) for one, file in moving.items()}
            case "rule":
                self.ruled ^= {self.chance.choice(FOLDERS[1:])}

    def save(self):
        shutil.rmtree(self.root / "docs", ignore_errors=True)
        texts = {"mkdocs.yml": ""}
        for number, file in self.files.items():
            front = f"---\naccess: {{groups: [{file.group}]}}\n---\n" if file.group else ""
            include = "" if file.includes is None else f'--8<-- "{self.path(file.includes)}"'
            texts[self.path(number)] = f"{front}Text secret{number} on {file.prose}.\n\n{include}"
        write_files(self.root / "docs", texts)

    def path(self, number):
        return f"{self.files[number].folder}/page{number}.md"

    def allowed(self, group):
        return {
            number
            for number, file in self.files.items()
            if file.group in (None, group) and (file.folder not in self.ruled or file.folder == group)
        }

    def look(self, group):
        with suppress(RedisnavError):
            reply = self.reader.search_chunks("text", limit=100, max_tokens=8000, caller=Caller(groups=[group]))
            return set(map(int, re.findall(r"secret(\d+)", reply.model_dump_json())))
        return set()

    def sync(self, project, ruled, killed_at=None, **options):
        """Check before each write and at the end. Returns whether it was not killed."""
        rules = "".join(f'[[rules]]\npath = "{folder}/**"\ngroups = ["{folder}"]\n' for folder in sorted(ruled))
        write_files(self.root, {f"{project}.toml": rules or "rules = []"})
        send, writes = Connection.send_packed_command, count()

        def watched(connection, command, **keywords):
            if any(b"\n" + word + b"\r" in b"".join(command) for word in WRITES):
                if killed_at is not None and next(writes) >= killed_at:
                    raise Killed
                self.check_old_or_new()
            send(connection, command, **keywords)

        with self.monkeypatch.context() as patch:
            patch.setenv("REDISNAV_CONFIG", str(self.root / f"{project}.toml"))
            patch.setattr(Connection, "send_packed_command", watched)
            try:
                with suppress(RedisnavError), self.open_docs() as docs:
                    docs.ingest(self.root / "docs", embed=False, **options)
            except Killed:
                return False
            finally:
                patch.undo()
                self.visible = self.check_old_or_new()
        return True

    def check_old_or_new(self):
        now = {group: self.look(group) for group in GROUPS}
        for group in GROUPS:
            assert now[group] <= self.visible[group] | self.allowed(group), "a leak during a sync"
        return now

    def check_new(self):
        for group in GROUPS:
            assert self.visible[group] <= self.allowed(group), "a leak after a sync"

    def step(self):
        way = self.chance.choice(["plain", "plain", "killed", "elsewhere", "unreadable"]) if self.is_synced else "again"
        if way == "unreadable":
            self.ruled |= {self.chance.choice(FOLDERS[1:])}
            shutil.rmtree(self.root / "docs", ignore_errors=True)
        elif way != "elsewhere":
            self.change()
            self.change()
        if way != "unreadable":
            self.save()
        if way == "elsewhere":
            self.sync("elsewhere", {"drafts"})
        else:
            is_killed = way == "killed" or (way == "again" and self.chance.random() < 0.3)
            self.is_synced = self.sync("home", self.ruled, self.chance.randrange(25) if is_killed else None)
        if self.is_synced:
            self.check_new()

    def run(self):
        for _ in range(STEPS):
            self.step()
        self.save()
        self.sync("home", self.ruled, confirm_removals=True)
        assert self.visible == {group: self.allowed(group) for group in GROUPS}


@pytest.fixture
def run_history(open_docs, client, tmp_path, monkeypatch):
    def run(seed):
        history = History(seed, open_docs, tmp_path, monkeypatch)
        drop_namespace(client, history.reader.settings.namespace)
        history.run()

    return run


@pytest.mark.parametrize("seed", SEEDS)
def test_no_history_shows_text_that_was_never_allowed(run_history, seed):
    run_history(seed)


def confirming_everything(source, settings, confirmed, of=RuleChange.of):
    return of(source, settings, confirmed=True)


@pytest.mark.parametrize(
    ("owner", "name", "fault"),
    [
        (Includes, "may_show", lambda *_: True),
        (RuleChange, "of", confirming_everything),
        (plan, "_restrictions", lambda *_: set()),
    ],
    ids=["included file", "other folder", "moved pages"],
)
def test_the_histories_find_a_fix_that_is_taken_out(run_history, monkeypatch, owner, name, fault):
    monkeypatch.setattr(owner, name, fault)
    with pytest.raises(AssertionError, match="a leak"):
        for seed in SEEDS:
            run_history(seed)
