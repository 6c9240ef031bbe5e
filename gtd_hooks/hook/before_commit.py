"""The two hooks that run before a commit exists: prepare-commit-msg and commit-msg."""

from __future__ import annotations

from gtd_hooks.cycle.facts import CommitFacts
from gtd_hooks.git.changes import staged_query
from gtd_hooks.git.objects import STAGED
from gtd_hooks.git.operations import current_operation
from gtd_hooks.hook.handover import Attempt, Handover, foresee, index_stamp
from gtd_hooks.hook.message_file import MessageFile
from gtd_hooks.machine import messages, wording
from gtd_hooks.machine.judge import judge
from gtd_hooks.machine.verdicts import Refusal, Verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gtd_hooks.git.repo import Repo

_AMEND_HINT = "If you meant to amend: git commit --amend --no-edit (hooks cannot tell --amend -m from -m)"


def prepare_commit_msg(repo: Repo, path: str, source: str | None, reused: str | None) -> None:
    """`source` and `reused` are git's account of where the message came from."""
    if head := repo.head():
        repo.read_ahead(*staged_query(head))
    message, earlier = MessageFile(repo, path, _read(path)), _our_handover(repo, head)
    # The message has our lines already if this hook is installed twice.
    added = earlier.attempt.added if earlier and earlier.judged[0] == message.data else []
    reuses_head = source == "commit" and repo.resolve(reused or "HEAD") == head
    # With no editor, nobody has typed `commit.template` or a message that was left behind, and git would keep
    # even their comments.
    is_untyped = (
        source in ("template", "merge", "squash") and repo.environment.get("GIT_EDITOR") == ":" and not added
    )
    is_final = repo.environment.get("GIT_EDITOR") == ":"
    _judge_and_write(
        repo, head, message, added, reuses_head=reuses_head, is_untyped=is_untyped, is_final=is_final
    )


def commit_msg(repo: Repo, path: str) -> None:
    head = repo.head()
    data, earlier = _read(path), _our_handover(repo, head)
    if earlier and earlier.judged == (data, index_stamp(repo)):
        # Nothing has changed since the first hook, and post-commit checks the real commit anyway.
        return
    message = MessageFile(repo, path, data)
    added = earlier.attempt.added if earlier else []
    without_trailers = wording.without_added(message.text, list(filter(messages.parse_trailer, added)))
    if wording.is_blank(without_trailers):
        message.write(without_trailers)  # So that git aborts.
        return
    has_heads_subject = head is not None and repo.objects.commit(head).subject == messages.subject_of(
        message.text
    )
    _judge_and_write(
        repo, head, message, added, reuses_head=earlier.reuses_head if earlier else has_heads_subject
    )


def _judge_and_write(
    repo: Repo,
    head: str | None,
    message: MessageFile,
    added: list[str],
    *,
    reuses_head: bool,
    is_untyped: bool = False,
    is_final: bool = True,
) -> None:
    """Gather the facts, ask the judge, and write what the message must say."""
    typed = wording.without_added(message.text, added)
    operation = current_operation(repo)
    picked = repo.resolve("CHERRY_PICK_HEAD") if operation == messages.CHERRY_PICK else None
    is_picked = picked is not None and repo.objects.commit(picked).subject == messages.subject_of(typed)
    attempt = Attempt(head, operation, is_picked, added)

    facts, verdict = _likeliest_verdict(repo, attempt, typed, reuses_head=reuses_head)
    if verdict.subject and is_untyped and not operation:
        typed = ""
        message.drop_comments()
    if verdict.move and is_picked:
        message.write(wording.with_missing_trailers(message.text, verdict.trailers))
    else:
        message.write(wording.compose(typed, verdict, () if added else facts.before.state_names))
        attempt.added = wording.added_lines(typed, verdict)
    Handover(attempt, (message.data, index_stamp(repo)), reuses_head).save(repo)
    is_new = facts.parent == attempt.head and not operation
    foresee(facts, verdict if is_new else None, message, is_final=is_final)


def _likeliest_verdict(
    repo: Repo, attempt: Attempt, typed: str, *, reuses_head: bool
) -> tuple[CommitFacts, Verdict]:
    """Only post-commit can know whether this is an amend. Until then, go by where the message came from."""

    def ask(*, amends: bool) -> tuple[CommitFacts, Verdict | Refusal]:
        proposal = attempt.proposal(repo, typed, amends=amends)
        facts = CommitFacts(repo, proposal.amended.parent if proposal.amended else attempt.head, STAGED)
        return facts, judge(proposal, facts)

    amends = reuses_head and not attempt.operation
    facts, likely = ask(amends=amends)
    if isinstance(likely, Verdict):
        return facts, likely
    other_facts, other = ask(amends=not amends)
    if amends and isinstance(other, Verdict):
        return other_facts, other  # `git commit -C HEAD` looks just like an amend.

    from gtd_hooks.cycle.refusals import Refused, explain

    hint = [_AMEND_HINT] if isinstance(other, Verdict) and not other.is_ordinary else []
    raise Refused(*explain(likely, attempt.proposal(repo, typed, amends=amends), facts.before), *hint)


def _our_handover(repo: Repo, head: str | None) -> Handover | None:
    handover = Handover.load(repo)
    return handover if handover and handover.is_ours and handover.attempt.head == head else None


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()
