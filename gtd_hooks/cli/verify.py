import sys

import click

from gtd_hooks.cli.common import json_option, present, print_json
from gtd_hooks.cycle.loose_ends import unsquashed_notice
from gtd_hooks.cycle.position import position_at
from gtd_hooks.git.repo import Repo
from gtd_hooks.history.cycles import History
from gtd_hooks.history.trail import Finding
from gtd_hooks.history.verify import Verification, select, verify
from gtd_hooks.receipts.audit import audit
from gtd_hooks.reports.receipts import ReceiptReport
from gtd_hooks.support.terminal import say, warn_of

# Fewer commits than this are done before a bar could be read.
_WORTH_A_BAR = 500


@click.command("verify")
@click.argument("revisions", nargs=-1, metavar="[RANGE]")
@click.option("--finished", is_flag=True, help="Also fail if a cycle is still under way.")
@click.option("--strict", is_flag=True, help="Also fail on overrides, resumes, asides and other notes.")
@click.option("--receipts", is_flag=True, help="Prove who approved each commit, in place of replaying turns.")
@click.option(
    "--trunk",
    "trunks",
    multiple=True,
    metavar="REF",
    help="With --receipts: a protected branch, if it is not the default one.",
)
@click.option(
    "--target",
    "targets",
    multiple=True,
    metavar="NAME",
    help="With --receipts: the branch that the range is for, if its left end does not say.",
)
@json_option
def command(
    revisions: tuple[str, ...],
    finished: bool,
    strict: bool,
    receipts: bool,
    trunks: tuple[str, ...],
    targets: tuple[str, ...],
    as_json: bool,
) -> int:
    """Replay history, and fail on a turn that breaks the rules.

    RANGE is written as for git log. It defaults to the branch's own commits, or else the latest cycle.
    With --receipts it is TRUSTED..TIP, and the rules and the signers come from TRUSTED.
    """
    if receipts:
        with Repo(may_be_bare=True) as repo:
            report = ReceiptReport(*audit(repo, revisions, trunks, targets), strict)
        if as_json:
            print_json(report.data())
        else:
            say("\n".join(report.lines()))
        return 0 if report.ok else 1
    if trunks or targets:
        raise click.UsageError("--trunk and --target go with --receipts.")
    result = _replay(revisions, finished=finished, strict=strict)
    warn_of(result.warnings)
    if as_json:
        print_json(
            present(
                ok=result.ok,
                range=result.range,
                turns=result.turns,
                cycles=result.cycles,
                underWay=result.state,
                faults=[_data(finding) for finding in result.faults],
                notes=[_data(finding) for finding in result.notes],
                warnings=result.warnings or None,
            )
        )
    else:
        say("\n".join(result.lines()))
    return 0 if result.ok else 1


def _replay(revisions: tuple[str, ...], *, finished: bool, strict: bool) -> Verification:
    with Repo() as repo:
        history = History(repo)
        selection = select(history, revisions)
        length = sum(map(len, selection.lines))
        hidden = length < _WORTH_A_BAR or not sys.stderr.isatty()
        with click.progressbar(
            length=length, label="Replaying", file=sys.stderr, hidden=hidden, update_min_steps=length // 100
        ) as bar:
            result = verify(history, selection, finished=finished, strict=strict, tick=lambda: bar.update(1))
            bar.finish()
            bar.render_progress()
        if finished and (position := position_at(repo, repo.head())):
            result.warnings += filter(None, [unsquashed_notice(position)])
    return result


def _data(finding: Finding) -> dict[str, object]:
    return present(
        commit=finding.commit.oid,
        subject=finding.commit.subject,
        kind=finding.kind,
        message=finding.text,
        details=[line.strip() for line in finding.details] or None,
    )
