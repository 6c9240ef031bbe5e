"""Writing the commits of a squash. No ref moves here."""

import re
import textwrap

from gtd_hooks.config.approvals import MOST_RECEIPTS
from gtd_hooks.cycle.foundation import parents_on
from gtd_hooks.cycle.rounds import all_turns
from gtd_hooks.git.commits import author_of, commit_tree, committer_name
from gtd_hooks.git.index import tree_entries, tree_with
from gtd_hooks.git.sealed import sealed_view
from gtd_hooks.machine import messages
from gtd_hooks.masking.mask import Mask
from gtd_hooks.receipts.format import Receipt, readable_receipts
from gtd_hooks.receipts.policy import Policy
from gtd_hooks.receipts.rules import Editions, likely_trunks
from gtd_hooks.receipts.same_change import KnownTrees, difference
from gtd_hooks.squash.message import SIGNED_OFF, can_edit, finalize, review_remarks, with_lines
from gtd_hooks.squash.plan import SquashOptions, SquashPlan
from gtd_hooks.squash.series import Part
from gtd_hooks.support.terminal import shortened

_CONVENTIONAL = re.compile(r"[a-z]+(\([^()]*\))?(?=!?: )")


def drafts_for(plan: SquashPlan, options: SquashOptions) -> list[str]:
    """The message of each part, before any editor or hook."""
    from_turns = [part for part in plan.series.parts if not part.original]
    mask = Mask.of(plan.position.repo)
    main = mask.text(plan.draft) if options.message is None else plan.draft
    subject = messages.subject_of(main)

    def draft(part: Part) -> str:
        if part.original:
            own = [SIGNED_OFF + committer_name(plan.position.repo)] if options.sign_off else []
            return with_lines(
                _as_ordinary(part.original.message), own if part.original in plan.cycle.commits else []
            )
        title = _title(part, subject, mask)
        if part is not from_turns[-1]:
            text = f"{title}\n\n" + textwrap.fill(f'This is a part of "{subject}".', 72)
        elif options.message is None and (part.task.path or from_turns[1:]) and title != subject:
            text = f"{title}\n\n{main.strip()}\n"
        else:
            text = main
        return with_lines(text, plan.signatures)

    return list(map(draft, plan.series.parts))


def write_series(plan: SquashPlan, options: SquashOptions) -> list[str]:
    """The commits that take the cycle's place, oldest first."""
    repo, series = plan.position.repo, plan.series
    texts = _messages(plan, options)
    written = [commit.oid for commit in series.untouched]
    for part, text in zip(series.parts, texts, strict=True):
        author = author_of(repo, part.original) if part.original else None
        parents = written[-1:] or parents_on(repo, plan.foundation)
        written.append(commit_tree(repo, part.tree, parents, text, env=author))
    return written


def _messages(plan: SquashPlan, options: SquashOptions) -> list[str]:
    """The drafts, after the editor and the hooks."""
    repo, series, texts = plan.position.repo, plan.series, drafts_for(plan, options)
    receipts = [] if options.force else receipts_from_turns(plan)
    is_drafted = options.message is None and not plan.position.state.is_finale
    remarks = "\n\n".join(review_remarks(plan.cycle))
    comment = remarks and f"Said at the review. To keep any of it, copy it above.\n\n{remarks}"
    from_turns = [number for number, part in enumerate(series.parts) if not part.original]
    # The main message comes last, so that it is the one left in the file.
    for number in from_turns:
        is_main = number == from_turns[-1]
        edit = is_main and is_drafted and can_edit() if options.edit is None else options.edit
        texts[number] = finalize(repo, texts[number], receipts, edit=edit, comment=comment)
    return texts


def with_later_commits(plan: SquashPlan, tip: str) -> str:
    """What came after the cycle, without the files that it left lying and the squash leaves out."""
    repo = plan.position.repo
    lying = tree_entries(repo, plan.cycle.commits[-1].oid, plan.left_out)
    for commit in plan.later:
        now = tree_entries(repo, commit.oid, lying) if lying else {}
        lying = {path: entry for path, entry in lying.items() if now[path] == entry}
        tree = tree_with(repo, commit.tree, dict.fromkeys(lying)) if lying else commit.tree
        tip = commit_tree(repo, tree, [tip, *commit.parents[1:]], commit.message, env=author_of(repo, commit))
    return tip


def _title(part: Part, subject: str, mask: Mask) -> str:
    """A commit linter that wants "feat: " on the main message wants it on each."""
    title = mask.text(part.task.title) or (
        "Make the changes that the review asked for" if part.task.round else subject
    )
    prefix = _CONVENTIONAL.match(subject)
    if prefix and not _CONVENTIONAL.match(title):
        title = f"{prefix[0]}: {title[:1].lower()}{title[1:]}"
    return title if title == subject else shortened(title.rstrip("."), 68)


def _as_ordinary(message: str) -> str:
    """With our trailer, the next cycle would take it for an aside of its own."""
    ours = (messages.ASIDE, messages.UNACCEPTED, messages.BROUGHT_IN)
    lines = [line for line in message.split("\n") if (messages.parse_trailer(line) or ("",))[0] not in ours]
    return "\n".join(lines).rstrip() + "\n"


# Formats 2 and 3 have receipts in their approving turns. The squash keeps those that are of its change.


def receipts_from_turns(plan: SquashPlan) -> list[Receipt]:
    repo, cycle, foundation = plan.position.repo, plan.cycle, plan.foundation
    turns = (turn for turn in all_turns(repo, plan.position.workflow, cycle) if turn.follows_edge)
    stored = [receipt for turn in turns for receipt in readable_receipts(turn.commit.message)]
    policy = _policy(plan) if stored and plan.is_one_commit and not foundation.conflicted else None
    if policy is None:
        return []
    parent, change = next(reversed(foundation.tips), None), (foundation.tree, plan.tree)
    with sealed_view(repo) as view:
        known = KnownTrees(view, [cycle.commits[-1].oid], takes_any=True)
        good = {
            (receipt.signer, receipt.statement.actor): receipt
            for receipt in stored
            if not (policy.flaw_in(receipt) or difference(known, policy, receipt.statement, parent, change))
        }
    return list(good.values())[-MOST_RECEIPTS:]


def _policy(plan: SquashPlan) -> Policy | None:
    """Until the trunk has approvals, the cycle's own rules stand in."""
    repo = plan.position.repo
    commits = [*(trunk.commit for trunk in likely_trunks(repo)[:1]), plan.cycle.commits[-1].oid]
    return next(filter(None, (Editions(repo).at(commit).policy for commit in commits)), None)
