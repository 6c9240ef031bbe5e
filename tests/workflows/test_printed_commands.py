"""Every command that we print works as pasted, wherever a walk through a bundled workflow meets it."""

import re
from random import Random

import pytest

from tests.support.playing import REVIEW, TODO, Game
from tests.support.sandbox import STAND_IN
from tests.support.strategies import examples_or

OFFER = re.compile(
    r"^(?:  |(?:To|Or|gtd [a-z]+) [^:\n]*: )((?:git|gtd|gtd-squash|mkdir|GTD_ACTOR=\S+) .*|gtd-squash)$", re.M
)
VERB = re.compile(r"^(gtd (?:diff|approve|reply)\b.*?)   ", re.M)
AGENTS = [*[STAND_IN] * 5, "true", "echo Which? $RANDOM > .gtd/QUESTION.md", "echo bug $RANDOM >> app"]


def kind_of(command):
    return " ".join(command.split()[:2])


class Walk:
    def __init__(self, repo, choose, seen):
        self.repo, self.choose, self.seen = repo, choose, seen
        self.edits = 0

    def edit(self, path):
        self.edits += 1
        old = self.repo.read(path) if self.repo.exists(path) else ""
        self.repo.write({path: f"{old}edit {self.edits}\n"})

    def paste(self, text, cwd, file=None):
        offers = [*OFFER.findall(text), *VERB.findall(text)]
        for diff in (offer for offer in offers if offer.startswith("gtd diff")):
            assert "theirs" not in self.repo.run("sh", "-c", diff, cwd=cwd).out
        offers = [offer for offer in offers if not offer.startswith(("gtd diff", "gtd abandon"))]
        if not offers:
            return
        command = self.choose([offer for offer in offers if kind_of(offer) not in self.seen] or offers)
        # These two follow the words "edit it" and "edit and run".
        if file and ("commit -a --no-edit" in command or "gtd step" in command):
            self.edit(file if file in self.repo.files() else "app")
        self.seen.add(kind_of(command))
        self.repo.run("sh", "-c", command, cwd=cwd, env={"GIT_EDITOR": "sed -i 1iTyped"})

    def step(self):
        repo, cwd = self.repo, self.choose([".", "sub"])
        told = repo.gtd("next", "--json", cwd=cwd).json
        move = self.choose([*["on"] * 5, "merge", "interrupt", "both"])
        if move == "merge" and told["state"] != "idle":
            repo.git("switch", "-q", "main")
            repo.commit_unhooked({"theirs": repo.head}, "Main moves on")
            repo.git("switch", "-q", "topic")
            repo.git("merge", "-q", "main")
        elif move == "interrupt" and told["kind"] == "prompt":
            path, flags = self.choose(
                [("app", ["-a"]), ("app", ["app"]), (None, ["--allow-empty"]), (TODO, ["-a"])]
            )
            self.edit(path) if path in repo.files() else flags.append("--allow-empty")
            self.paste(repo.run("git", "commit", "-m", "Mine", *flags, status=1).err, cwd)
        elif move == "both" and told["state"] == "await-review":
            self.edit("app")
            repo.git("rm", "-q", "--ignore-unmatch", TODO, REVIEW)
            repo.commit({}, "-a", "--no-edit")
        elif told["kind"] == "message":
            self.paste(told["content"], cwd, told.get("file", "app"))
        else:
            result = repo.gtd("loop", "--command", self.choose(AGENTS), status=None, cwd=cwd)
            if "no progress" in result.err and repo.state in ("building", "fixing"):
                self.paste(result.err, cwd, "app")
        repo.git("reset", "-q", "--hard")
        repo.git("clean", "-qfd")


@pytest.mark.slow
@pytest.mark.parametrize("workflow", ["advanced", "default", "quick"])
def test_what_the_messages_offer_works(empty, workflow):
    Game(empty, workflow, files={"sub/file": ""})
    empty.git("switch", "-qc", "topic")
    empty.gtd("start", "An idea")
    seen = set()
    for seed in range(examples_or(2)):
        way = Walk(empty.copy(), Random(seed).choice, seen)
        for _ in range(14):
            way.step()
    assert {"git commit", "gtd approve", "gtd reply"} <= seen
