"""The trunk, whose rules say what approves and who may. A branch has no say in that."""

import contextlib
from dataclasses import dataclass

from gtd_hooks.config.faults import ConfigError
from gtd_hooks.config.load import load_config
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
    name: str
    commit: str


def named_trunk(repo: Repo, name: str) -> Trunk:
    if commit := find_commit(repo, name):
        return Trunk(name, commit)
    raise GtdError(f'the trunk "{inline(name)}" is no commit here. If this clone lacks it: git fetch')


def likely_trunks(repo: Repo, other_than: str | None = None) -> list[Trunk]:
    trusted = (trunk for trunk in all_trunks(repo, other_than) if trunk.is_trusted)
    return [Trunk(trunk.name, commit) for trunk in trusted if (commit := repo.resolve(trunk.ref))]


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
    remotes = sorted(repo.git("remote").lines, key=len, reverse=True)
    places = ["refs/heads/", *(f"refs/remotes/{remote}/" for remote in remotes)]
    return next((ref.removeprefix(place) for place in places if ref.startswith(place)), None)


def target_of(repo: Repo, trunk: Trunk, default: Trunk | None) -> str:
    """What an approval for `trunk` names as its target."""
    name = branch_named(repo, trunk.name)
    if trunk == default or (name is None and default and is_ancestor(repo, trunk.commit, default.commit)):
        return DEFAULT_BRANCH
    if name is None:
        raise GtdError(
            f'an approval is for one branch, and "{inline(trunk.name)}" is none. Give --trunk a branch.'
        )
    return (
        DEFAULT_BRANCH
        if name in ([branch_named(repo, default.name)] if default else usual_names(repo))
        else name
    )
