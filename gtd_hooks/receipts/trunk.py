"""The trunk, whose rules say what approves and who may. A branch has no say in that."""

import contextlib
from dataclasses import dataclass

from gtd_hooks.config.faults import ConfigError
from gtd_hooks.config.load import load_config
from gtd_hooks.git.publishing import remote_names
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import find_commit, full_name, is_ancestor
from gtd_hooks.git.trunk import trunks as all_trunks
from gtd_hooks.git.trunk import usual_names
from gtd_hooks.receipts.format import DEFAULT_BRANCH
from gtd_hooks.receipts.policy import Policy
from gtd_hooks.receipts.trusted import Editions
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import inline


@dataclass(frozen=True)
class Trunk:
    """`ref` is None where it was named by a commit."""

    name: str
    commit: str
    ref: str | None


def named_trunk(repo: Repo, name: str) -> Trunk:
    if commit := find_commit(repo, name):
        return Trunk(name, commit, full_name(repo, name))
    raise GtdError(f'the trunk "{inline(name)}" is no commit here. If this clone lacks it: git fetch')


def likely_trunks(repo: Repo, other_than: str | None = None) -> list[Trunk]:
    trusted = (trunk for trunk in all_trunks(repo, other_than) if trunk.is_trusted)
    return [Trunk(trunk.name, commit, trunk.ref) for trunk in trusted if (commit := repo.resolve(trunk.ref))]


def require_policy(repo: Repo, name: str | None, other_than: str | None = None) -> tuple[Trunk, Policy]:
    trunk = named_trunk(repo, name) if name else next(iter(likely_trunks(repo, other_than)), None)
    if trunk is None:
        raise GtdError("it is not known which branch is the trunk here. Name it with: --trunk REF")
    edition = Editions(repo).at(trunk.commit)
    if edition.policy is None:
        raise GtdError(
            f"the rules come from {inline(trunk.name)}, which {edition.problem}\n"
            f"Land the result of `{hints.gtd('init --approvals')}` there, or name another trunk with --trunk."
        )
    return trunk, edition.policy


def asks_for_receipts(repo: Repo) -> bool:
    """Whether HEAD or the trunk has `approvals`. The config's cache tells that with nothing compiled."""
    for commit in filter(None, [repo.head(), *(trunk.commit for trunk in likely_trunks(repo)[:1])]):
        with contextlib.suppress(ConfigError):
            if load_config(repo, commit).approvals:
                return True
    return False


def branch_named(repo: Repo, revision: str) -> str | None:
    """Its name without the remote's, if `revision` is a branch."""
    ref = full_name(repo, revision) or ""
    places = ["refs/heads/", *(f"refs/remotes/{remote}/" for remote in remote_names(repo))]
    return next((ref.removeprefix(place) for place in places if ref.startswith(place)), None)


def is_default_branch(repo: Repo, name: str, other_than: str | None = None) -> bool:
    defaults = [branch_named(repo, trunk.ref or "") for trunk in likely_trunks(repo, other_than)[:1]]
    return name in (defaults or usual_names(repo))


def target_of(repo: Repo, trunk: Trunk, other_than: str | None = None) -> str:
    """What an approval for `trunk` names as its target."""
    if name := trunk.ref and branch_named(repo, trunk.ref):
        return DEFAULT_BRANCH if is_default_branch(repo, name, other_than) else name
    # Anyone can push a tag that has a branch's name, and git then prefers the tag.
    is_a_ref = any(repo.resolve(f"refs/{place}/{trunk.name}") for place in ("tags", "heads", "remotes"))
    defaults = likely_trunks(repo, other_than)[:1]
    if not is_a_ref and any(is_ancestor(repo, trunk.commit, default.commit) for default in defaults):
        return DEFAULT_BRANCH
    raise GtdError(
        f'an approval is for one branch, and "{inline(trunk.name)}" is a tag, a commit or two refs at once.',
        "Give --trunk a branch. In full, that is refs/remotes/origin/NAME.",
    )


def target_in_words(target: str) -> str:
    return "the default branch" if target == DEFAULT_BRANCH else f"the branch {inline(target)} alone"
