"""Playing a bundled workflow, and noting what each turn has changed."""

import json
import re

from gtd_hooks.machine.patterns import Change

TODO, REVIEW, FEEDBACK, MESSAGE = (f".gtd/{name}.md" for name in ("TODO", "REVIEW", "FEEDBACK", "COMMIT_MSG"))
BAD_PLAN = "## Open Questions\n\n### Which?\n\nNo label "
REVIEW_TEXT = """\
# Review: abc1234

<!-- base: def5678 -->

## The app

- [ ] ./app#1 — the main part, whose note is long enough that a formatter will want to wrap it somewhere
- [ ] ./pkg/__init__.py
"""
TICKED = REVIEW_TEXT.replace("[ ]", "[x]")
TEST_COMMAND = "if grep -q bug app; then echo always the same; exit 1; fi"


def task(number):
    return f".gtd/tasks/{number}-task.md"


class Game:
    def __init__(self, repo, workflow, test_command=TEST_COMMAND, files=None):
        self.repo = repo
        self.turns = []
        self.state = "idle"
        self._builds = 0
        config = {"workflow": workflow, "vars": {"testCommand": test_command}}
        repo.configure(json.dumps(config), {"app": "start\n", **(files or {})})
        repo.install()

    @property
    def actor(self):
        if self.state in ("idle", "escalate", "await-review") or self.state.endswith("-answer"):
            return "human"
        return "agent"

    def prompt(self):
        return self.repo.gtd("next").out

    def turn(self, files, expected, note=None):
        """With `expected` None, the turn must be refused."""
        arguments = ("--allow-empty", *(["-m", note] if note else ["--no-edit"]))
        result = self.repo.commit(files, *arguments, actor=self.actor, status=0 if expected else 1)
        if expected:
            self._arrive(result, expected)
        else:
            self.repo.git("reset", "-q", "--hard")

    def check(self, expected):
        self._arrive(self.repo.gtd("run"), expected)
        assert self.repo.git("status", "--short") == ""

    def paste(self, lead, expected):
        """Run the first command that the message shows after `lead`."""
        command = re.search(r":\s+((?:git|gtd|mkdir) .*)", self.prompt().partition(lead.rstrip(":"))[2])[1]
        self._arrive(self.repo.run("sh", "-c", command), expected)

    def jump(self, state, files=None):
        """Enter `state` as if an agent's turn had led there."""
        files = {
            name: text for name, text in (files or {}).items() if text is not None or self.repo.exists(name)
        }
        self.repo.commit_unhooked(files, f"gtd(agent): {state}")
        self.state = state

    def edit(self, files, word):
        self._builds += 1
        self.turn({**files, "app": f"{word} {self._builds}\n"}, "checking")

    def build(self, files, expected):
        self.edit(files, "good")
        self.check(expected)

    def build_with_every_failure(self, files, expected):
        """Red with the same output each time, two escalations with a fresh budget after each, then green."""
        self.edit(files, "bug")
        for hint in ({FEEDBACK: "Look at the cache."}, {}):
            for _ in range(3):
                self.check("fixing")
                self.edit({}, "bug")
            self.check("escalate")
            self.turn({name: self.repo.read(name) + text for name, text in hint.items()}, "checking")
        self.check("fixing")
        assert all(part in self.prompt() for part in ("Look at the cache.", "always the same"))
        self.build({}, expected)

    def finish(self, *flags):
        self.repo.run("gtd-squash", *flags)
        assert len(self.repo.subjects) == 2
        assert self.repo.files() == sorted(self.repo.work_tree()) == [".gtdrc.yaml", "app"]
        self.state = "idle"

    def _arrive(self, result, expected):
        source, target = re.search(r"gtd: (\S+) → (\S+) \(", result.text).groups()
        assert (source, target) == (self.state, expected)
        if source != target:
            rows = self.repo.git("show", "--format=", "--name-status", "--no-renames").splitlines()
            self.turns.append((source, [Change(*row.split("\t")) for row in rows]))
        self.state = target
