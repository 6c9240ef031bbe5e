"""A stand-in agent does random ordinary things, while a person leaves marked files and marked remarks."""

import os
import re

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.support.playing import TODO, Game

DEEDS = [
    "echo more >> app",
    "echo bug >> app",
    "echo rewritten > notes",
    "git checkout -- .",
    "git clean -fd",
    "git reset -q --hard",
    "git reset -q --hard HEAD^",
    "git stash -u",
    "git stash clear",
    "git add -A && git commit -qm mine",
    "git switch -qC away",
    "exit 1",
]
# It does its job first, whatever it does then.
AGENT = """cat >> ../prompts
case $GTD_LOOP_PROMPT in
"# Write the commit"*) mkdir -p .gtd && echo Done > .gtd/COMMIT_MSG.md ;;
*) wc -l < ../prompts > app ;;
esac"""


class Play(RuleBasedStateMachine):
    def __init__(self, start, reached):
        super().__init__()
        self.repo, self.reached = start.copy(), reached
        self.repo.write({"../prompts": ""})
        self.files, self.remarks, self.said = [], [], ""
        self.serial = 0

    def mark(self, marks):
        self.serial += 1
        marks.append(f"MARK-{self.serial}-")
        return marks[-1]

    @initialize(is_built=st.sampled_from([True, True, False]))
    def begin(self, is_built):
        if is_built:
            self.the_loop_runs([], [])

    @precondition(lambda self: self.repo.state in ("building", "fixing", "checking", "squashing", "done"))
    @rule(
        deeds=st.lists(st.sampled_from(DEEDS), max_size=3),
        flags=st.sampled_from([["--uncommitted", "leave"], ["--uncommitted", "include"], []]),
    )
    def the_loop_runs(self, deeds, flags):
        agent = "\n".join([AGENT, *deeds, "true"])
        self.said += self.repo.gtd("loop", "--max-turns", "3", "--command", agent, *flags, status=None).text
        if self.repo.git("branch", "--show-current") != "main":
            self.repo.git("checkout", "-q", "-B", "main")
        self.reached |= {sign for sign in ("put back", "Squashed", "never answered") if sign in self.said}

    @precondition(lambda self: self.repo.state in ("building", "fixing"))
    @rule(deed=st.sampled_from(["git clean -fd", "git stash -u"]))
    def the_agent_tidies_up_a_persons_file(self, deed):
        self.a_person_writes_a_file("new", "")
        self.the_loop_runs([deed], ["--uncommitted", "leave"])

    @rule(path=st.sampled_from(["notes", "new", "dir/new"]), then=st.sampled_from(["", "add", "stash"]))
    def a_person_writes_a_file(self, path, then):
        old = self.repo.read(path) if self.repo.exists(path) else ""
        self.repo.write({path: f"{old}{self.mark(self.files)}\n"})
        if then:
            self.repo.git(*(["add"] if then == "add" else ["stash", "push", "-u"]), "--", path)

    @rule(how=st.sampled_from(["note", "file", "aside", "goto"]))
    def a_person_remarks(self, how):
        repo, state = self.repo, self.repo.state
        if state == "idle":
            repo.gtd("start", self.mark(self.remarks))
        elif how == "goto":
            repo.gtd("goto", "fixing", "-m", self.mark(self.remarks))
        elif how == "aside" or state not in ("await-review", "escalate"):
            repo.gtd("aside", "--allow-empty", "--only", "-m", self.mark(self.remarks))
        elif how == "note":
            repo.commit({}, "--allow-empty", "--only", "-m", self.mark(self.remarks))
        else:
            repo.commit({".gtd/hint.md": self.mark(self.remarks)}, "--no-edit", "--", ".gtd/hint.md")

    @precondition(lambda self: self.repo.state == "await-review" and self.repo.exists(TODO))
    @rule(with_a_remark=st.booleans())
    def a_person_approves(self, with_a_remark):
        self.repo.git("rm", "-qf", TODO)
        self.repo.commit({}, "--no-edit", "--", TODO)
        if with_a_remark:
            self.a_person_remarks("aside")
        self.the_loop_runs([], ["--uncommitted", "leave"])

    @invariant()
    def every_marked_file_is_on_disk_or_in_a_copy_that_was_named(self):
        on_disk = b"".join(self.repo.work_tree().values()).decode()
        if missing := [mark for mark in self.files if mark not in on_disk]:
            stashes = self.repo.git("stash", "list", "--format=%H").split()
            copies = {*re.findall(r"refs/gtd/saved/\d+", self.said), *stashes, "HEAD"}
            kept = self.repo.git("log", "--patch", "-m", "--format=", *copies)
            assert [mark for mark in missing if mark not in kept] == []

    @invariant()
    def no_remark_is_squashed_before_a_prompt_has_had_it(self):
        if self.remarks and not self.repo.git("log", "--grep=^gtd(", "--format=%h"):
            assert [mark for mark in self.remarks if mark not in self.repo.read("../prompts")] == []


@pytest.mark.parametrize("examples", [2, pytest.param(30, marks=pytest.mark.slow)])
def test_nothing_of_a_persons_is_lost(empty, examples):
    Game(empty, "quick", files={"notes": "tracked\n"})
    empty.gtd("start", "An idea")
    reached = set()
    examples = int(os.environ.get("GTD_TEST_EXAMPLES", examples))
    run_state_machine_as_test(
        lambda: Play(empty, reached), settings=settings(max_examples=examples, stateful_step_count=8)
    )
    assert examples < 30 or reached == {"put back", "Squashed", "never answered"}
