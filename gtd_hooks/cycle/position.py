"""Where the workflow stands at one commit."""

from __future__ import annotations

from gtd_hooks.config.faults import ConfigError
from gtd_hooks.config.load import load_config
from gtd_hooks.config.model import setup_paths
from gtd_hooks.machine.cycle import Cycle
from gtd_hooks.machine.facts import BrokenRules, Rules
from gtd_hooks.machine.messages import ADOPT
from gtd_hooks.machine.reading import choice_in, find_broken_off, last_named_state, read_cycle
from gtd_hooks.machine.step import is_later_half
from gtd_hooks.support import hints

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from gtd_hooks.config.model import Config
    from gtd_hooks.cycle.context import Context
    from gtd_hooks.git.repo import Repo
    from gtd_hooks.machine.reading import BrokenOff
    from gtd_hooks.machine.workflow import State


class Position(Rules):
    """`commit` is None before the first commit. Raises ConfigError if the config does not load."""

    def __init__(
        self, repo: Repo, commit: str | None, config: Config | None = None, cycle: Cycle | None = None
    ) -> None:
        self.repo = repo
        self.commit = commit
        self.config = config or load_config(repo, commit)
        if cycle is None:
            self.config = self._config_of_the_cycle()
        workflow = self.config.workflow
        cycle = cycle or _completed(repo, read_cycle(workflow, repo.objects.history(commit)))
        super().__init__(workflow, cycle, self.config.setup_paths)

    @classmethod
    def at_head(cls, repo: Repo) -> Position:
        return cls(repo, repo.head())

    @property
    def awaited(self) -> str:
        return self.workflow.awaited(self.state)

    def context(
        self, state: State | None = None, files: str | None = None, *, or_work_tree: bool = False
    ) -> Context:
        from gtd_hooks.cycle.context import Context

        state = state or self.state
        return Context(
            self.repo, self.config, self.cycle, self.commit, state, files, or_work_tree=or_work_tree
        )

    def choosing(self, choice: str | None) -> Position:
        """Before a cycle of that workflow has begun."""
        config = self.config.choosing(choice)
        return Position(self.repo, self.commit, config, Cycle(config.workflow.initial, [], []))

    def with_latest_cycle(self) -> Position:
        """With the cycle under way, or else the one that has just ended. It is empty if there is neither."""
        return self if self.cycle.under_way else self._read_again(even_if_ended=True)

    def as_resumed(self) -> Position:
        return self._read_again(resuming=True)

    def _read_again(self, **how: bool) -> Position:
        config = self._config_of_the_past(**how)
        cycle = read_cycle(config.workflow, self.repo.objects.history(self.commit), **how)
        return Position(self.repo, self.commit, config, _completed(self.repo, cycle))

    def _config_of_the_cycle(self, **how: bool) -> Config:
        history = self.repo.objects.history(self.commit)
        return self.config.choosing(choice_in(history, self.config.workflow.ends, **how))

    def _config_of_the_past(self, **how: bool) -> Config:
        """An old cycle whose workflow is no longer listed must not stop ordinary commits."""
        try:
            return self._config_of_the_cycle(**how) if self.config.choices else self.config
        except ConfigError:
            return self.config

    def broken_off(self) -> BrokenOff | None:
        config = self.config if self.cycle.under_way else self._config_of_the_past(resuming=True)
        return find_broken_off(config.workflow, self.repo.objects.history(self.commit))

    def notices(self) -> list[str]:
        """What must not go unsaid about how this state was arrived at, one line each."""
        notices = [*self.config.warnings, *filter(None, [self.cycle.warning])]
        if broken := self.broken_off():
            notices.append(self.broken_notice(broken))
        if self.cycle.under_way and (commit := self.cycle.tally.unaccepted):
            from gtd_hooks.cycle.refusals import new_rules

            notices.append(f"{new_rules(commit)}. The cycle waits until a person runs: {hints.gtd('resume')}")
        return notices

    def broken_notice(self, broken: BrokenOff) -> str:
        way_on = f"To go on with it: {hints.gtd('resume')}"
        if is_later_half(self.workflow, self.cycle):
            way_on = (
                'To join the two halves, give each commit between them the trailer "Gtd-Aside: rebase", '
                f"with reword in: git rebase -i {broken.turn.commit.oid[:12]}"
            )
        elif self.cycle.under_way:
            way_on = f"To go back to it: {hints.gtd('abandon')}, then {hints.gtd('resume')}"
        stopped = f'an unfinished cycle stopped at "{broken.turn.state}"'
        return f"{stopped}, because {broken.by.oid[:7]} is not a turn. {way_on}"


def _completed(repo: Repo, cycle: Cycle) -> Cycle:
    if not (cycle.turns and ADOPT in cycle.turns[0].trailers):
        return cycle
    from gtd_hooks.cycle.adoption import with_adopted

    return with_adopted(repo, cycle)


def rules_at(
    repo: Repo, commit: str | None, load: Callable[[], Config] | None = None
) -> Position | BrokenRules:
    """As much as is known at `commit`. `load` gives another config than its own."""
    try:
        return Position(repo, commit, load() if load else None)
    except ConfigError as error:
        return BrokenRules(
            error.lines, last_named_state(repo.objects.history(commit)), setup_paths(error.files)
        )


def position_at(repo: Repo, commit: str | None) -> Position | None:
    """None if the config does not load."""
    rules = rules_at(repo, commit)
    return rules if isinstance(rules, Position) else None
