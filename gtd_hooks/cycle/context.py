"""What a state's templates see. Each name is computed only if a template uses it."""

from __future__ import annotations

from gtd_hooks.config.templates.render import render
from gtd_hooks.config.templates.values import RenderError, Vars
from gtd_hooks.machine.workflow import LINT_COMMAND, TEST_COMMAND, TEST_PATHS
from gtd_hooks.support import hints

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from gtd_hooks.config.model import Config
    from gtd_hooks.git.repo import Repo
    from gtd_hooks.machine.cycle import Cycle
    from gtd_hooks.machine.workflow import State, Template

# `review/` lays these out, and the judge does without them.
OF_A_REVIEW = (
    "weakenedTests",
    "evidence",
    "roundSummary",
    "approveCommand",
    "reviewCommands",
    "openQuestions",
)


class Context:
    """The templates of `state`, when `cycle` ends at the commit `head`.

    They read the work tree, or with `files` that commit, tree or STAGED alone. `or_work_tree` then lets
    the work tree stand in for a file that no commit holds.
    """

    def __init__(
        self,
        repo: Repo,
        config: Config,
        cycle: Cycle,
        head: str | None,
        state: State,
        files: str | None = None,
        *,
        or_work_tree: bool = False,
    ) -> None:
        self.repo = repo
        self.config = config
        self.cycle = cycle
        self.head = head
        self.state = state
        self.files = files
        self.or_work_tree = or_work_tree
        self.base = cycle.base if cycle.commits else head
        self.vars = Vars(config.vars(repo.environment), self._detect_test_command)
        # The paths, from the repository's root, that templates have read, and have asked for in vain.
        self.files_read: set[str] = set()
        self.files_missed: set[str] = set()

    def of(self, state: State) -> Context:
        """The same moment, for another state's templates."""
        other = Context(
            self.repo, self.config, self.cycle, self.head, state, self.files, or_work_tree=self.or_work_tree
        )
        other.vars = self.vars
        return other

    def content(self, of_a_review: Callable[[Context, str], object] = lambda context, name: name) -> str:
        """To be shown or run, it must come from `review.content`."""
        if self.state.commands:
            shown = [f"# {line}" for command in self.commands().values() for line in command.split("\n")]
            return "\n".join(["#!/usr/bin/env bash", *shown, f"exec {hints.gtd('run --no-step')}", ""])
        return self._render(self.state.content, self.state.kind, of_a_review)

    def commands(self) -> dict[str, str]:
        """A project need not have a linter, so that command may be empty, and is then left out."""
        own = self.state.commands
        commands = {name: self._name(command, "check") or "" for name, command in own.items()}
        is_optional = {name: LINT_COMMAND in own[name].vars and len(own) > 1 for name in own}
        return {name: command for name, command in commands.items() if command or not is_optional[name]}

    def check_commands(self) -> list[str]:
        """What the workflow's checks run. Of a script, only its test command is known."""
        commands: list[str] = []
        for state in self.config.workflow.states.values():
            try:
                commands += self.of(state).commands().values()
            except RenderError:
                continue
            if state.runs_test_command and not state.commands:
                commands.append(self.vars.get(TEST_COMMAND) or "")
        return list(dict.fromkeys(commands))

    def model(self) -> str | None:
        return self._name(self.state.model, "model")

    def file(self) -> str | None:
        return self._name(self.state.file, "file")

    def _name(self, template: Template | None, key: str) -> str | None:
        name = self._render(template, key, lambda context, name: None).strip() if template else ""
        if "\0" in name:
            raise RenderError(
                f'the {key} of "{self.state.name}" holds a NUL character. Remove that from the config.'
            )
        return name or None

    def _render(self, template: Template, key: str, of_a_review: Callable[[Context, str], object]) -> str:
        try:
            return render(
                template, lambda name: of_a_review(self, name) if name in OF_A_REVIEW else self._lookup(name)
            )
        except RenderError as error:
            raise RenderError(f'cannot render the {key} of "{self.state.name}": {error}') from None

    def _lookup(self, name: str) -> object:
        if name in VALUES:
            return VALUES[name](self)
        from gtd_hooks.cycle.costly_names import costly_name

        return costly_name(self, name)

    def _detect_test_command(self) -> str | None:
        from gtd_hooks.cycle.check_commands import detect_test_commands

        return next(iter(detect_test_commands(self.repo, self.base)), None)


VALUES: dict[str, Callable[[Context], object]] = {
    "state": lambda at: at.state.name,
    "actor": lambda at: at.config.workflow.awaited(at.state),
    "vars": lambda at: at.vars,
    "startCommit": lambda at: at.base or at.repo.empty_tree,
    "currentCommit": lambda at: at.head or at.repo.empty_tree,
    "previousCommit": lambda at: (at.head and at.repo.objects.commit(at.head).parent) or at.repo.empty_tree,
    "lastActor": lambda at: at.cycle.last_turn.actor if at.cycle.last_turn else "",
    "alreadyFailing": lambda at: at.cycle.already_failing,
    "onlyOldFailures": lambda at: bool(at.cycle.tally.old_failures),
    "testFiles": lambda at: " ".join([at.vars.get(TEST_PATHS) or "", *sorted(at.cycle.tally.test_files)]),
    "checkCommands": lambda at: at.check_commands(),
    "gtd": lambda at: hints.gtd(),
    "toRoot": lambda at: hints.to_root(at.repo.root),
}
