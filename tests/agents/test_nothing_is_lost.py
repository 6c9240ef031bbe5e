"""A stand-in agent does random ordinary things, while a person leaves marked files and marked remarks."""

import functools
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

from tests.agents.sessions import Chat
from tests.support.playing import TODO, Game
from tests.support.strategies import examples_or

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


def state_of(repo):
    """Hypothesis asks many times for each step, and no step here edits the config."""
    return _state_at(repo, repo.head)


@functools.lru_cache(maxsize=1)
def _state_at(repo, head):
    return repo.state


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

    @precondition(lambda self: state_of(self.repo) in ("building", "fixing", "checking", "squashing", "done"))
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

    @precondition(lambda self: state_of(self.repo) in ("building", "fixing"))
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
        repo, state = self.repo, state_of(self.repo)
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

    @precondition(lambda self: state_of(self.repo) == "await-review" and self.repo.exists(TODO))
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
            taken_back = re.findall(r"git reset --soft (\w+)", self.said)
            kept = self.repo.git("log", "--patch", "-m", "--format=", *stashes, *taken_back, "HEAD")
            for archive in set(re.findall(r"/\S+/gtd/saved/\d+\.tar", self.said)):
                kept += self.repo.run("tar", "-xOf", archive).out
            assert [mark for mark in missing if mark not in kept] == []

    @invariant()
    def no_remark_is_squashed_before_a_prompt_has_had_it(self):
        if self.remarks and not self.repo.git("log", "--grep=^gtd(", "--format=%h"):
            assert [mark for mark in self.remarks if mark not in self.repo.read("../prompts")] == []


@pytest.mark.parametrize("examples", [1, pytest.param(15, marks=pytest.mark.slow)])
def test_nothing_of_a_persons_is_lost(empty, examples):
    Game(empty, "quick", files={"notes": "tracked\n"})
    empty.gtd("start", "An idea")
    reached = set()
    examples = examples_or(examples)
    run_state_machine_as_test(
        lambda: Play(empty, reached), settings=settings(max_examples=examples, stateful_step_count=8)
    )
    assert examples < 15 or reached == {"put back", "Squashed", "never answered"}


SESSION_DEEDS = ["git clean -fd -e 'agent-*'", "", "git add -A; git commit -qm mine"]


class SessionPlay(RuleBasedStateMachine):
    """Two sessions in one work tree. Each file is written once, and its name says by whom."""

    def __init__(self, start, reached):
        super().__init__()
        self.repo, self.reached = start.copy(), reached
        self.chats = [Chat(self.repo, "a", "cursor"), Chat(self.repo, "b", "claude")]
        self.chats[0].is_doubled = True
        # The model: who is answering a message, who has been told that it is their turn, and who wrote last.
        self.busy, self.told, self.writer = set(), set(), None
        self.persons, self.agents, self.remarks = [], [], []
        self.prompts, self.serial = "", 0

    def new_file(self, owners, kind):
        self.serial += 1
        owners.append(f"{kind}-{self.serial}")
        self.repo.write({owners[-1]: f"{owners[-1]}\n"})

    def hear(self, chat, text):
        self.prompts += text
        if "it is your turn" in text:
            self.told = {chat}
        if "edit no file" in text:
            self.told.discard(chat)

    def turns(self):
        return self.repo.git("log", "--grep=^gtd(agent)", "--format=%H").split()

    @initialize(number=st.sampled_from([0, 1]), then=st.sampled_from(SESSION_DEEDS))
    def begin(self, number, then):
        self.a_person_writes_a_file(is_committed=False)
        self.hear(self.chats[number], self.chats[number].start())
        self.a_person_sends_a_message(number, "Go on")
        self.an_agent_works(then)

    @rule(number=st.sampled_from([0, 1]))
    def a_session_is_opened(self, number):
        if self.chats[number] not in self.busy:
            self.hear(self.chats[number], self.chats[number].start("resume"))

    @rule(number=st.sampled_from([0, 1]), text=st.sampled_from(["Go on", "Go on", "gtd take over"]))
    def a_person_sends_a_message(self, number, text):
        chat = self.chats[number]
        chat.shown = ""
        self.hear(chat, chat.send(text))
        self.busy.add(chat)
        if "another session" in chat.shown:
            self.reached.add("a bystander")
        elif state_of(self.repo) in ("building", "fixing"):
            self.writer = chat

    @precondition(lambda self: self.writer in self.busy)
    @rule(then=st.sampled_from(SESSION_DEEDS))
    def an_agent_works(self, then):
        self.new_file(self.agents, "agent")
        if "commit" not in then or len(self.busy) == 1:
            self.writer.work(then)
        if "commit" in then:
            self.an_agent_stops(self.chats.index(self.writer), "completed")

    @precondition(lambda self: self.busy)
    @rule(number=st.sampled_from([0, 1]), status=st.sampled_from(["completed", "completed", "aborted"]))
    def an_agent_stops(self, number, status):
        chat = self.chats[number] if self.chats[number] in self.busy else next(iter(self.busy))
        may_hand_in = chat is self.writer and status == "completed"
        had_the_prompt, before = chat in self.told, self.turns()
        answer = chat.stop(status=status)
        self.hear(chat, answer)
        if set(self.turns()) - set(before):
            self.reached.add("a turn")
            assert may_hand_in and had_the_prompt
            assert set(self.agents) <= set(self.repo.files()), "the turn is not whole"
        if answer:
            self.writer = chat
        else:
            self.busy.discard(chat)
        self.reached |= {"put back"} if "It is put back" in chat.shown else set()

    @precondition(lambda self: self.writer not in self.busy)
    @rule(is_committed=st.booleans())
    def a_person_writes_a_file(self, is_committed):
        self.new_file(self.persons, "person")
        if is_committed:
            self.repo.git("add", self.persons[-1])
            self.repo.gtd("aside", "-m", "By hand", "--", self.persons[-1])

    @precondition(
        lambda self: len(self.remarks) <= len(self.agents) // 2 or state_of(self.repo) == "await-review"
    )
    @rule()
    def a_person_remarks(self):
        self.remarks.append(f"REMARK-{len(self.remarks)}-")
        if state_of(self.repo) == "await-review":
            self.repo.commit({}, "--allow-empty", "--only", "-m", self.remarks[-1])
        else:
            self.repo.gtd("aside", "--allow-empty", "--only", "-m", self.remarks[-1])
        self.told = set()

    @invariant()
    def a_persons_files_stay_theirs_and_on_disk(self):
        in_turns = self.repo.git("log", "--all", "--grep=^gtd(agent)", "--name-only", "--format=").split()
        assert set(self.persons).isdisjoint(in_turns)
        if self.writer not in self.busy:
            assert [path for path in [*self.persons, *self.agents] if not self.repo.exists(path)] == []

    @invariant()
    def no_work_reaches_the_review_before_a_prompt_has_had_each_remark(self):
        if self.repo.subject.endswith("await-review"):
            assert [mark for mark in self.remarks if mark not in self.prompts] == []


@pytest.mark.parametrize("examples", [1, pytest.param(12, marks=pytest.mark.slow)])
def test_a_session_hands_in_its_own_work_whole(empty, examples):
    Game(empty, "quick")
    for client in ("cursor", "claude"):
        empty.gtd("connect", client)
    empty.git("add", "-A")
    empty.commit({}, "-m", "Connect")
    empty.gtd("start", "An idea")
    reached = set()
    examples = examples_or(examples)
    run_state_machine_as_test(
        lambda: SessionPlay(empty, reached), settings=settings(max_examples=examples, stateful_step_count=10)
    )
    assert examples < 12 or reached == {"a bystander", "a turn", "put back"}
