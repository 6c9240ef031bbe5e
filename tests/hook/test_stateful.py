"""Random everyday git against a simple model. For a long run: GTD_TEST_OPERATIONS=5000."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.workflows import SIMPLE

OPERATIONS = int(os.environ.get("GTD_TEST_OPERATIONS", "200"))
IN_ONE_RUN = 40
ACTORS = {"idle": "human", "building": "agent", "checking": "check", "review": "human", "done": "human"}


class Model:
    """`log` holds what is on the branch since the last squash: a state for each turn, or else None."""

    def __init__(self, repo, data):
        self.repo = repo
        self.choose = lambda choices: data.draw(st.sampled_from(choices))
        self.log = []
        self.before_squash = None
        self.has_merges = False
        self.code = {}
        self.serial = 0
        self.done = set()

    @property
    def turns(self):
        return [state for state in self.log if state]

    @property
    def state(self):
        return self.turns[-1] if self.turns else "idle"

    def new_file(self, directory="src"):
        self.serial += 1
        file = {f"{directory}/{self.serial}": f"content {self.serial}\n"}
        self.code |= file
        return file

    def enter(self, target):
        since_reset = (
            self.turns[len(self.turns) - self.turns[::-1].index("review") :]
            if "review" in self.turns
            else self.turns
        )
        self.log.append("review" if target == "building" and since_reset.count("building") >= 3 else target)

    def step(self):
        self.serial += 1
        if self.state == "idle":
            files, target = {"TODO.md": f"idea {self.serial}"}, "building"
        elif self.state == "building":
            files, target = self.new_file(), "checking"
        elif self.state == "checking" and self.choose([False, True]):
            files, target = {"FEEDBACK.md": f"red {self.serial}"}, "building"
        elif self.state == "checking":
            files, target = {"FEEDBACK.md": None} if self.repo.exists("FEEDBACK.md") else {}, "review"
        elif self.state == "review" and self.choose([False, False, True]):
            files, target = self.new_file(), "building"
        elif self.state == "review":
            files, target = {"MSG.md": f"Finish {self.serial}"}, "done"
        else:
            return self.squash()
        form = self.choose([["--no-edit"], ["-m", "a note"], ["--no-verify", "-m", "gtd(human): idle"]])
        self.repo.commit(files, "--allow-empty", *form, actor=ACTORS[self.state])
        self.enter(target)
        return True

    def out_of_turn(self):
        if self.state == "idle":
            return False
        before = self.repo.snapshot()
        self.repo.commit({}, "--allow-empty", "-m", "x", actor="stranger", status=1)
        assert self.repo.snapshot() == before
        return True

    def amend(self):
        """Adding code to an agent's turn is legal. The refused forms must leave HEAD alone."""
        if not self.log or self.log[-1] != "checking":
            return False
        head = self.repo.head
        self.repo.stage(self.new_file())
        if self.choose([False, True]):
            self.repo.commit(
                {}, "--amend", "-m", "reworded", actor=self.choose(["agent", "check"]), status=None
            )
            assert self.repo.head == head
        self.repo.commit({}, "--amend", "--no-edit", *self.choose([[], ["--reset-author"]]), actor="agent")
        return True

    def aside(self):
        if self.state == "idle":
            self.repo.commit(self.new_file(), "-m", "Ordinary")
            self.before_squash = None
            return True
        self.repo.stage(self.new_file("docs"))
        if self.choose([False, True]):
            self.repo.gtd("aside", "-m", "Hotfix")
        else:
            self.repo.commit({}, "--fixup", "HEAD")
        self.log.append(None)
        return True

    def move_main(self):
        self.repo.at("../main").commit(self.new_file("upstream"), "-m", "Upstream")
        self.before_squash = None

    def merge(self):
        self.move_main()
        self.repo.git("merge", "--no-ff", "--no-edit", "main")
        self.log += [None] if self.turns else []
        self.has_merges = True
        return True

    def rebase(self):
        if self.has_merges:
            return False
        self.move_main()
        self.repo.git("rebase", "main")
        return True

    def conflict(self):
        """Main gets another version of a file that an agent's turn has added."""
        added = self.repo.git("diff", "--name-only", "--diff-filter=A", "main...HEAD", "--", "src").split()
        if not (added and self.turns):
            return False
        path = self.choose(added)
        self.repo.at("../main").commit({path: "theirs\n"}, "-m", "Upstream")
        how = "merge" if self.has_merges or self.choose([False, True]) else "rebase"
        self.repo.git(how, "main", status=1)
        self.repo.stage({path: self.code[path]})
        self.repo.git(how, "--continue", env={"GIT_EDITOR": "true"})
        if how == "merge":
            self.log.append(None)
        self.has_merges, self.before_squash = self.has_merges or how == "merge", None
        return True

    def push(self):
        """A branch may hold anything, and the default branch no turn of a cycle under way."""
        self.repo.git("push", "-qf", "../remote", "HEAD:refs/heads/topic")
        self.repo.git("push", "-qf", "../remote", "HEAD:refs/heads/main", status=1 if self.turns else 0)
        return True

    def undo(self):
        if self.log and self.log[-1]:
            self.repo.gtd("undo")
            self.log.pop()
            # Put the turn's files aside, and keep its code.
            steering = {"TODO.md", "FEEDBACK.md", "MSG.md"} & set(
                self.repo.git("diff", "--cached", "--name-only").split()
            )
            if steering:
                self.repo.git("restore", "--staged", "--worktree", "--source=HEAD", *steering)
            self.repo.git("reset", "--quiet")
            return True
        if not self.log and self.before_squash:
            self.repo.gtd("undo")
            self.log, self.has_merges = self.before_squash
            self.before_squash = None
            return True
        return False

    def squash(self):
        if self.state != "done":
            self.repo.gtd("squash", status=1)
            return False
        files = set(self.repo.files()) - {"TODO.md", "FEEDBACK.md", "MSG.md"}
        self.repo.gtd("squash")
        assert set(self.repo.files()) == files
        assert "gtd(" not in self.repo.git("log", "--format=%s")
        self.before_squash, self.log = (self.log, self.has_merges), []
        self.done.add("squash")
        return True

    def publish(self):
        """Main takes the finished work, so that a later rebase has no merge to flatten."""
        if self.log:
            return False
        self.repo.at("../main").git("merge", "--no-edit", "topic")
        self.repo.git("merge", "--ff-only", "main")
        self.has_merges, self.before_squash = False, None
        return True

    def check(self):
        assert self.repo.state == self.state
        on_disk = self.repo.work_tree()
        assert {path: on_disk.get(path, b"").decode() for path in self.code} == self.code
        assert on_disk["untracked"] == b"precious"


WEIGHTS = {
    "step": 8,
    "out_of_turn": 1,
    "amend": 3,
    "aside": 1,
    "merge": 1,
    "rebase": 2,
    "conflict": 2,
    "push": 2,
    "undo": 2,
    "squash": 1,
    "publish": 2,
}


@pytest.mark.slow
def test_the_state_follows_the_model_and_nothing_is_lost(empty):
    empty.configure(SIMPLE)
    empty.install()
    empty.git("switch", "-qc", "topic")
    empty.write({"untracked": "precious"})
    done = set()

    @settings(max_examples=max(5, OPERATIONS // IN_ONE_RUN))
    @given(st.data())
    def play(data):
        repo = empty.copy()
        repo.git("worktree", "add", "-q", "../main", "main")
        repo.git("init", "-q", "--bare", "../remote")
        model = Model(repo, data)
        for _ in range(IN_ONE_RUN):
            name = model.choose([name for name, weight in WEIGHTS.items() for _ in range(weight)])
            if getattr(model, name)():
                done.update({name}, model.done)
                model.check()
                if name in ("rebase", "merge", "conflict") or model.state == "done":
                    repo.gtd("verify", "main..topic")

    play()
    assert done >= WEIGHTS.keys() - {"out_of_turn", "publish"}
