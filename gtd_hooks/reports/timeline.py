"""`gtd log`: a cycle as lines of text, or as data."""

from gtd_hooks.cycle.refusals import describe_changes
from gtd_hooks.history.trail import SQUASHED, Entry, Totals, Trail
from gtd_hooks.reports import phrases
from gtd_hooks.support.terminal import inline, labelled


def timeline(trail: Trail) -> list[str]:
    lines = [inline(f"Cycle {phrases.outcome(trail)}: {', '.join(phrases.totals(trail))}")]
    if trail.cut_off:
        lines.append("This shallow clone lacks its start. To fetch the rest: git fetch --unshallow")
    for entry in trail.entries:
        who = f"{entry.turn.actor}: " if entry.turn else ""
        when = phrases.local_time(entry.commit.time)
        lines += ["", inline(f"{entry.commit.oid[:7]}  {when}  {who}{phrases.route(entry)}")]
        if facts := phrases.facts(entry):
            lines.append(inline(f"  {', '.join(facts)}"))
        # The bar keeps a note from passing for a line of ours.
        lines += [f"  | {line}".rstrip() for line in entry.note.splitlines()]
        lines += labelled("changed", describe_changes(entry.changes))
        lines += labelled("FAULT", [finding.text for finding in entry.findings if finding.is_fault])
    return lines


def timeline_data(trail: Trail) -> dict[str, object]:
    ended_by = trail.ended_by.oid if trail.ended_by else None
    return _known(
        status=trail.outcome,
        state=trail.last.state,
        base=trail.first.commit.parent,
        tip=trail.last.commit.oid,
        **{"squash" if trail.outcome == SQUASHED else "brokenBy": ended_by},
        shallow=trail.cut_off or None,
        **totals_data(Totals.of(trail.entries)),
        turns=[_entry_data(entry) for entry in trail.entries],
    )


def totals_data(total: Totals) -> dict[str, object]:
    return _known(
        seconds=total.seconds, agentSeconds=total.agent_seconds, cost=total.cost, tokens=total.tokens
    )


def _entry_data(entry: Entry) -> dict[str, object]:
    return _known(
        commit=entry.commit.oid,
        kind=entry.kind,
        actor=entry.turn.actor if entry.turn else None,
        author=entry.commit.author,
        **{"from": None if entry.commit.cut_off else entry.source, "to": entry.state},
        pattern=entry.move.edge.pattern.text if entry.move else None,
        capped=entry.capped,
        note=entry.note or None,
        files=[{"status": change.status, "path": change.path} for change in entry.changes],
        time=phrases.moment(entry.commit.time).strftime("%Y-%m-%dT%H:%M:%SZ"),
        seconds=entry.elapsed,
        exit=entry.exit_status,
        agentVariable=entry.agent_variable,
        signedAs=entry.signed_as,
        model=entry.model,
        agentSeconds=entry.agent_seconds,
        cost=entry.cost,
        tokens=entry.tokens,
        faults=[finding.text for finding in entry.findings if finding.is_fault] or None,
    )


def _known(**values: object) -> dict[str, object]:
    return {key: value for key, value in values.items() if value is not None}
