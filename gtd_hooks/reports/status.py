"""What `gtd status` reports."""

from gtd_hooks.config.committer import committer
from gtd_hooks.config.faults import display_path
from gtd_hooks.config.model import PRE_COMMIT_CONFIG
from gtd_hooks.cycle.facts import CommitFacts
from gtd_hooks.cycle.loose_ends import unchecked_code, unsquashed_notice
from gtd_hooks.cycle.position import Position
from gtd_hooks.cycle.refusals import describe_changes, explain, routes
from gtd_hooks.git.changes import pending_changes
from gtd_hooks.git.objects import STAGED
from gtd_hooks.git.operations import current_operation
from gtd_hooks.history.objections import explain_objection, objections
from gtd_hooks.machine import messages
from gtd_hooks.machine.facts import Proposal
from gtd_hooks.machine.judge import judge
from gtd_hooks.machine.patterns import Change
from gtd_hooks.machine.verdicts import Refusal
from gtd_hooks.review.announce import edge_taken, squash_hint
from gtd_hooks.support import hints
from gtd_hooks.support.terminal import inline
from gtd_hooks.turns.sparse import sparse_problem


class Status:
    def __init__(self, position: Position) -> None:
        self._position = position
        self._repo = position.repo
        self.pending = pending_changes(self._repo)
        self._staged = [entry.staged for entry in self.pending if entry.staged]

    def pattern_for(self, change: Change) -> str | None:
        edge = self._position.state.edge_matching(change)
        return edge.pattern.text if edge else None

    def optional_fields(self) -> dict[str, str]:
        context = self._position.context()
        fields = {"Model": context.model(), "File": context.file(), "Mode": self._position.state.mode}
        return {name: value for name, value in fields.items() if value}

    def lines(self) -> list[str]:
        position = self._position
        lines = [f"State: {position.state.name}", f"Awaits: {position.awaited}"]
        lines += [f"{name}: {value}" for name, value in self.optional_fields().items()]
        changes = [
            f"{p.change.status} {p.change.path} -> {self.pattern_for(p.change) or '(no match)'}"
            for p in self.pending
        ]
        lines += _section("Pending", changes, "nothing")
        lines += _section("Staged", describe_changes(self._staged), "nothing")
        lines.append(f"A commit now: {self._commit_now()}")
        if position.state.is_finale:
            lines.append(f"The finale is pending. To make the cycle one commit: {hints.gtd_squash()}")
        elif hint := squash_hint(position):
            lines.append(hint)
        elif position.mid_cycle and position.state.awaits_person:
            lines.append(f"To read what is asked of you: {hints.gtd('next')}")
        lines += _section("Routes", routes(position.state))
        lines += _section("Retries", self._retries())
        lines.append(f"Config: {self._config()}")
        return [inline(line) for line in lines]

    def warnings(self) -> list[str | None]:
        position = self._position
        sparse = sparse_problem(self._repo, position.workflow)
        found: list[str | None] = [sparse and ". To mend that: ".join(sparse), unsquashed_notice(position)]
        latest = position.with_latest_cycle()
        for objection in objections(latest, latest.cycle):
            found.append(f"the squash will be refused: {explain_objection(latest, latest.cycle, objection)}")
        if position.cycle.under_way:
            edited = [entry.change.path for entry in self.pending if entry.tracked]
            found.append(unchecked_code(position, position.cycle, position.commit, uncommitted=edited))
        return found

    def _commit_now(self) -> str:
        repo = self._repo
        identity = committer(repo)
        operation = current_operation(repo)
        if operation == messages.REBASE:
            return "part of the rebase, so left alone"
        empty = "" if self._staged or operation else " and with --allow-empty"
        how = f"by {identity.actor}{empty}, it would be"
        proposal, position = Proposal(identity, operation=operation), self._position
        facts = CommitFacts(repo, position.commit, STAGED, self._staged, position)
        verdict = judge(proposal, facts)
        if isinstance(verdict, Refusal):
            return f"{how} refused: {explain(verdict, proposal, position)[0]}"
        if verdict.move:
            return f"{how} the turn {edge_taken(verdict.move)}"
        return (
            f"{how} an aside ({verdict.trailers[messages.ASIDE]})"
            if verdict.trailers
            else f"{how} an ordinary commit"
        )

    def _retries(self) -> list[str]:
        """The caps that are in use, or one step away."""
        position = self._position
        near = {position.state.name, *(edge.target for edge in position.state.edges)}
        return [
            f"{state.name}: {used} of {state.retry.limit} used, then {state.retry.otherwise}"
            for state in position.workflow.states.values()
            if state.retry and ((used := position.cycle.tally.entries(state)) or state.name in near)
        ]

    def _config(self) -> str:
        config, root = self._position.config, self._repo.root
        text = ", ".join(display_path(path, root) for path in reversed(config.files)) or "none"
        if config.bundled_name:
            text += f" ({'extends ' * config.is_extension}the bundled {config.bundled_name} workflow)"
        if config.choice:
            text += f'; this cycle has chosen "{config.choice}"'
        elif config.choices and not self._position.mid_cycle:
            text += f"; --workflow can choose {', '.join(config.choices)}"
        return text + self._uncommitted_config()

    def _uncommitted_config(self) -> str:
        text, paths = "", self._position.config.setup_paths - {PRE_COMMIT_CONFIG}
        changed = [p.change for p in self.pending if p.change.path in paths]
        if edited := [change.path for change in changed if change.status != "A"]:
            text += f"; uncommitted edits to {', '.join(edited)} take effect once committed"
        if new := [change.path for change in changed if change.status == "A"]:
            text += f"; uncommitted, so read from disk: {', '.join(new)}"
        return text


def _section(title: str, rows: list[str], when_empty: str | None = None) -> list[str]:
    if rows:
        return [f"{title}:", *(f"  {row}" for row in rows)]
    return [f"{title}: {when_empty}"] if when_empty else []
