"""The trunk, whose rules say what approves and who may. A branch has no say in that."""

from dataclasses import dataclass

from gtd_hooks.config.faults import ConfigError
from gtd_hooks.config.load import load_config
from gtd_hooks.config.model import Config
from gtd_hooks.git.ancestry import Foundation
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import find_commit, is_ancestor
from gtd_hooks.git.trunk import trunks as all_trunks
from gtd_hooks.receipts.policy import Policy
from gtd_hooks.receipts.trusted import Editions
from gtd_hooks.referee.position import Position
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import inline

_BASE = "the cycle's base"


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


@dataclass(frozen=True)
class TrustedRules:
    """`source` says where `policy` is from. `config` is the trunk's, if it has one."""

    policy: Policy
    source: str
    trunk: Trunk | None
    config: Config | None


def rules_for(position: Position, foundation: Foundation) -> TrustedRules | None:
    """Until the trunk has approvals, the rules of the cycle's base stand in, or else its own."""
    repo, trunk = position.repo, _trunk_of_a_cycle(position, foundation)
    # Most projects have no approvals, and the cache tells that with no config compiled.
    opted_in = _with_approvals(repo, foundation.tree) or (
        position.config if position.config.approvals else None
    )
    if not (opted_in or (trunk and _with_approvals(repo, trunk.commit))):
        return None
    edition = Editions(repo).at(trunk.commit) if trunk else None
    config = edition.config if edition and edition.has_config else None
    if trunk and edition and edition.policy:
        return TrustedRules(edition.policy, trunk.name, trunk, config)
    return TrustedRules(Policy(opted_in), _BASE, trunk, config) if opted_in else None


def _trunk_of_a_cycle(position: Position, foundation: Foundation) -> Trunk | None:
    repo, commits = position.repo, position.cycle.commits
    branch = repo.branch_name()
    trunks = likely_trunks(repo)
    if trunks and commits and is_ancestor(repo, commits[0].oid, trunks[0].commit):
        trunks = likely_trunks(repo, other_than=branch)
    if trunks and trunks[0].name != branch:
        return trunks[0]
    # With no remote, the cycle may be on the trunk itself.
    return Trunk(_BASE, foundation.tips[-1]) if foundation.tips else None


def _with_approvals(repo: Repo, revision: str) -> Config | None:
    try:
        config = load_config(repo, revision)
    except ConfigError:
        return None
    return config if config.approvals else None
