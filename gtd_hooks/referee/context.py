"""What a state's templates see. Each name is computed only if a template uses it."""

from __future__ import annotations

from gtd_hooks.support import hints
from gtd_hooks.templates.render import render
from gtd_hooks.templates.values import RenderError, Vars

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from gtd_hooks.config.model import Config
    from gtd_hooks.git.repo import Repo
    from gtd_hooks.machine.cycle import Cycle
    from gtd_hooks.machine.workflow import State, Template
    from gtd_hooks.referee.heavy.names import CostlyNames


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
        self.vars = Vars(config.vars(repo.environment), lambda: self._costly().test_command())
        # The paths, from the repository's root, that templates have read, and have asked for in vain.
        self.files_read: set[str] = set()
        self.files_missed: set[str] = set()

    def content(self) -> str:
        return self._render(self.state.content, self.state.kind)

    def model(self) -> str | None:
        return (self.state.model and self._render(self.state.model, "model").strip()) or None

    def file(self) -> str | None:
        return (self.state.file and self._render(self.state.file, "file").strip()) or None

    def _render(self, template: Template, key: str) -> str:
        try:
            return render(template, self._lookup)
        except RenderError as error:
            raise RenderError(f'cannot render the {key} of "{self.state.name}": {error}') from None

    def _lookup(self, name: str) -> object:
        repo, head, last = self.repo, self.head, self.cycle.last_turn
        compute: dict[str, Callable[[], object]] = {
            "state": lambda: self.state.name,
            "actor": lambda: self.config.workflow.awaited(self.state),
            "vars": lambda: self.vars,
            "startCommit": lambda: self.base or repo.empty_tree,
            "currentCommit": lambda: head or repo.empty_tree,
            "previousCommit": lambda: (head and repo.objects.commit(head).parent) or repo.empty_tree,
            "lastActor": lambda: last.actor if last else "",
            "lastByPerson": lambda: bool(last and last.is_persons),
            "notes": self._notes,
            "gtd": hints.gtd,
        }
        return compute[name]() if name in compute else self._costly().lookup(name)

    def _notes(self) -> list[dict[str, object]]:
        return [
            {"actor": turn.actor, "state": turn.state, "text": turn.note, "byPerson": turn.is_persons}
            for turn in self.cycle.turns
            if turn.note
        ]

    def _costly(self) -> CostlyNames:
        from gtd_hooks.referee.heavy.names import CostlyNames

        return CostlyNames(self)
