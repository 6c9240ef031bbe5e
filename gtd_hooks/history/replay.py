"""Replaying a line of first parents, oldest first, into cycles.

This is `machine.read_cycle` run forwards, so that each commit is read once however long its cycle is.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from dataclasses import replace

from gtd_hooks.config.faults import ConfigError
from gtd_hooks.config.model import Config
from gtd_hooks.cycle.position import Position
from gtd_hooks.git.reader import CommitReader
from gtd_hooks.git.repo import Repo
from gtd_hooks.history.past_commits import (
    UNPROVEN,
    PastFacts,
    broken_config,
    examine_aside,
    examine_turn,
    note_aside,
    undeclared,
)
from gtd_hooks.history.rulebooks import Rulebook, Rulebooks
from gtd_hooks.history.trail import BROKEN_OFF, FINISHED, Entry, Finding, Trail
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Commit, Cycle, Turn
from gtd_hooks.machine.patterns import Change
from gtd_hooks.machine.reading import ORDINARY, as_turn, read_cycle, roles_in, turns_in, undeclared_name, walk
from gtd_hooks.machine.workflow import State, Workflow

ASSUMED_CONFIG = "assumed-config"


class Replay:
    """`line` must begin outside any cycle. `strays` are the findings on commits that belong to none.

    `squashed` are the closing turns that this clone has squashed.
    """

    def __init__(
        self,
        repo: Repo,
        reader: CommitReader,
        rulebooks: Rulebooks,
        line: Sequence[Commit],
        squashed: Container[str],
    ) -> None:
        self.trails: list[Trail] = []
        self.strays: list[Finding] = []
        self._repo = repo
        self._reader = reader
        self._rulebooks = rulebooks
        self._line = line
        self._squashed = squashed
        # The cycle under way, and all its commits. `_cycle` is what a config with `_names` reads of them.
        self._open: Trail | None = None
        self._commits: list[Commit] = []
        self._cycle: Cycle | None = None
        self._names: object = None
        # Its last turn, and the other commits since.
        self._last_turn: Turn | None = None
        self._since: list[tuple[Commit, list[Change] | None]] = []
        self._next_config: tuple[str | None] | None = None
        self._stand_in: Rulebook | None = None
        self._behind_cut = bool(line) and line[0].cut_off

    def run(self, tick: Callable[[], None] = lambda: None) -> Replay:
        marked = [commit for commit in self._line if commit.is_marked]
        all_changes = self._reader.changes(marked)
        for number, commit in enumerate(self._line):
            changes = next(all_changes) if commit.is_marked else None
            if self._next_config == (commit.parent,) and commit.parent:
                self._next_config = None
            if changes is None or commit.is_aside:
                self._pass(commit, changes)
            else:
                self._take(number, commit, [] if commit.cut_off else changes)
            tick()
        if self._open:
            rules = self._rulebooks.tracked(self._line[-1].oid)
            config = rules.config if rules and isinstance(rules.config, Config) else self._open.last.config
            self._settle(goes_on=self._goes_on(self._for_the_open_cycle(config)))
        return self

    def _pass(self, commit: Commit, changes: list[Change] | None) -> None:
        self._behind_cut = self._behind_cut and (commit.is_aside or commit.is_bare_merge)
        if self._open:
            self._since.append((commit, changes))
            self._extend(commit, None)
        elif commit.is_aside:
            self.strays.append(note_aside(commit))

    def _take(self, number: int, commit: Commit, changes: list[Change]) -> None:
        rules = self._rules_for(number, commit)
        entry, findings = self._examine(rules, commit, changes)
        findings = _as_far_as_known(rules, commit, findings)
        if entry is None or entry.turn is None:
            self.strays += findings
            self._pass(commit, changes)
            return
        entry.findings = findings
        self._settle(goes_on=self._goes_on(entry.config, entry.turn.is_resume))
        self._append(entry, entry.turn)

    def _rules_for(self, number: int, commit: Commit) -> Rulebook:
        if rules := self._rulebooks.tracked(commit.parent, commit.oid):
            return rules
        if self._next_config is None:
            self._next_config = (self._rulebooks.first_with_config(self._line[number:]),)
        if not (self._open and self._stand_in) or self._next_config == (commit.oid,):
            self._stand_in = self._rulebooks.stand_in(commit, self._next_config[0])
        return self._stand_in

    def _examine(
        self, rules: Rulebook, commit: Commit, changes: list[Change]
    ) -> tuple[Entry | None, list[Finding]]:
        """The commit as `rules` see it. There is no entry if they do not read it as a turn."""
        try:
            config = self._config_for(commit, rules.loaded())
        except ConfigError as error:
            return None, [broken_config(commit, "the config in its parent", error.lines)]
        workflow = config.workflow
        turn = as_turn(workflow, commit)
        if turn is None:
            return None, [
                undeclared(commit, undeclared_name(workflow, commit) or "", has_config=bool(config.files))
            ]
        goes_on = self._goes_on(config, turn.is_resume)
        turn.follow(workflow, self._last_turn if goes_on else None)
        entry = Entry(commit, turn.source.name, changes, config, turn)
        # Format 1 did not record that a squash was given its message.
        given = {messages.MESSAGE: "given"} if commit.oid in self._squashed else {}
        if not commit.cut_off:
            examine_turn(entry, turn, self._facts(entry, turn.source), {**given, **turn.trailers})
        return entry, entry.findings

    def _config_for(self, commit: Commit, config: Config) -> Config:
        """With the workflow that the open cycle has chosen, or that `commit` chooses as it starts one."""
        ongoing = self._for_the_open_cycle(config)
        if self._goes_on(ongoing, messages.RESUME in commit.trailers):
            return ongoing
        choice = commit.trailers.get(messages.WORKFLOW)
        return config.choosing(choice if choice in config.choices else None)

    def _for_the_open_cycle(self, config: Config) -> Config:
        choice = self._open.first.config.choice if self._open else None
        return config.choosing(choice) if choice is None or choice in config.choices else config

    def _facts(self, entry: Entry, state: State) -> PastFacts:
        cycle = Cycle(state, [], []) if state.initial else self._cycle_at(state, entry.config.workflow)
        before = Position(self._repo, entry.commit.parent, entry.config, cycle)
        return PastFacts(self._rulebooks, before, entry.commit, entry.changes)

    def _cycle_at(self, state: State, workflow: Workflow) -> Cycle:
        """The open cycle, as far back as hooks that read `workflow` would see it."""
        names = (workflow.initial.name, workflow.actors, workflow.states.keys())
        # A newer config may have dropped a name that an early turn has.
        if self._cycle is None or names != self._names:
            self._cycle, self._names = read_cycle(workflow, reversed(self._commits), resuming=True), names
        return Cycle(state, self._cycle.turns, self._cycle.commits, tally=self._cycle.tally)

    def _goes_on(self, config: Config, resuming: bool = False, only: int | None = None) -> bool:
        """Whether hooks that read `config` would still see the open cycle, after `only` so many commits."""
        last, role_of = self._last_turn, roles_in(config.workflow)
        if not (self._open and last) or config.choice != self._open.first.config.choice:
            return False
        history = [*(commit for commit, _ in reversed(self._since[:only])), last.commit]
        walked = walk(history, lambda c: role_of(c) if c is last.commit else ORDINARY, resuming=resuming)
        return any(turns_in(walked))

    def _settle(self, *, goes_on: bool) -> None:
        """Decide what the commits since the last turn were: asides, or the end of the cycle."""
        if self._open is None:
            return
        trail, since = self._open, self._since
        unmarked = (number for number, (commit, _) in enumerate(since) if not commit.is_aside)
        breaking = (number for number in unmarked if not self._goes_on(trail.last.config, only=number + 1))
        end = len(since) if goes_on else next(breaking, None)
        self._since = []
        for commit, changes in since[:end]:
            changes = next(self._reader.changes([commit])) if changes is None else changes
            entry = Entry(commit, trail.last.state, changes, trail.last.config)
            examine_aside(entry, self._facts(entry, entry.config.workflow.states[entry.source]))
            trail.entries.append(entry)
        if not goes_on:
            # Where no ordinary commit came between, the last one changed the config from under the cycle.
            trail.outcome, trail.ended_by = BROKEN_OFF, trail.last.commit if end is None else since[end][0]
            self.strays += [note_aside(c) for c, _ in since[end:] if c.is_aside and end is not None]
            self._open = None

    def _append(self, entry: Entry, turn: Turn) -> None:
        if self._open is None:
            resumes_the_unseen = turn.is_resume and self._line[0].cut_off and not self.trails
            self._open = Trail(cut_off=self._behind_cut or resumes_the_unseen)
            self._commits, self._cycle = [], None
            self.trails.append(self._open)
        elif self._last_turn:
            entry.elapsed = max(0, entry.commit.time - self._last_turn.commit.time)
        self._behind_cut = False
        self._open.entries.append(entry)
        self._extend(entry.commit, turn)
        self._last_turn = turn
        if turn.state == entry.config.workflow.initial.name:
            self._open.outcome, self._open = FINISHED, None

    def _extend(self, commit: Commit, turn: Turn | None) -> None:
        self._commits.append(commit)
        if self._cycle:
            self._cycle.commits.append(commit)
            self._cycle.turns += [turn] if turn else []
            self._cycle.tally.add(commit, turn)


def _as_far_as_known(rules: Rulebook, commit: Commit, findings: list[Finding]) -> list[Finding]:
    """Breaking rules that are only a guess is no proof of a fault, and keeping them is no proof of none."""
    if rules.assumed is None or commit.cut_off:
        return findings
    if not rules.certain:
        findings = [
            replace(found, kind=UNPROVEN, is_fault=False, text=f"it may be illegal: {found.text}")
            if found.is_fault
            else found
            for found in findings
        ]
    text = f"its parent tracks no config, so it was judged by {rules.assumed}"
    return [*findings, Finding(commit, ASSUMED_CONFIG, text)]
