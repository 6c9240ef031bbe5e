"""The trunk, whose rules say what approves and who may. A branch has no say in that."""

import contextlib
import os
from dataclasses import dataclass

from gtd_hooks.config.faults import ConfigError
from gtd_hooks.config.load import load_config, load_uncached
from gtd_hooks.config.model import Config
from gtd_hooks.config.sources import Sources
from gtd_hooks.git.publishing import remote_names
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import entries_in, files_in, find_commit, full_name, is_ancestor, merge_bases
from gtd_hooks.git.sealed import merge_commits, throwaway_commit
from gtd_hooks.git.trunk import trunks as all_trunks
from gtd_hooks.git.trunk import usual_names
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.receipts.format import DEFAULT_BRANCH
from gtd_hooks.receipts.policy import Policy
from gtd_hooks.support import hints, resources
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import inline

# The rules that a commit holds, read from that commit and from nowhere else.


@dataclass(frozen=True, eq=False)
class Edition:
    """One version of the set-up. `files` has the id, or None, of each path that went into it.

    With no `policy`, `problem` says why.
    """

    files: dict[str, str | None]
    config: Config | None
    policy: Policy | None
    problem: str = ""


class _OneCommit(Sources):
    def _directories(self) -> list[str]:
        return [self.root]

    def _from_disk(self, path: str) -> bytes | None:
        is_bundled = path.startswith(os.path.join(resources.bundled("workflows"), ""))
        return super()._from_disk(path) if is_bundled else None


class Editions:
    """Commits with the same set-up files get the same edition."""

    def __init__(self, view: Repo) -> None:
        self._view, self._blob_id = view, view.objects.blob_id
        self._known: list[Edition] = []
        self._of_commit: dict[str, Edition] = {}

    def at(self, commit: str) -> Edition:
        if commit not in self._of_commit:
            same = (known for known in reversed(self._known[-4:]) if self.holds(commit, known))
            self._of_commit[commit] = next(same, None) or self._compile(commit)
        return self._of_commit[commit]

    def holds(self, commit: str, edition: Edition) -> bool:
        """Links are followed, so a change to the file behind one shows too."""
        return all(self._blob_id(commit, path) == oid for path, oid in edition.files.items())

    def changed_by(self, commit: Commit) -> bool:
        return not (commit.parent and self.holds(commit.oid, self.at(commit.parent)))

    def combined(self, trusted: str, other: str) -> str:
        """A commit that has the rules of both, or `trusted` if those conflict. The view must be sealed."""
        merged = merge_commits(self._view, [trusted, other])
        both = throwaway_commit(self._view, merged.tree, [trusted, other])
        bases = merge_bases(self._view, trusted, other)
        for path, oid in self.at(both).files.items():
            ours = self._blob_id(trusted, path)
            # Into a path that a base lacks, git may carry anyone's edit of another file.
            is_plain = (
                all(self._blob_id(base, path) for base in bases)
                if ours
                else oid == self._blob_id(other, path)
            )
            if path in merged.conflicts or (oid != ours and not is_plain):
                return trusted
        return both

    def _compile(self, commit: str) -> Edition:
        sources = _OneCommit(self._view.root, self._view.objects, commit)
        config, problem = None, 'has no "approvals"'
        try:
            config = load_uncached(sources)
        except ConfigError as error:
            problem = f"has a config that does not load: {error.lines[1].strip()}"
        inside = ((sources.in_repository(path), found) for path, found in sources.seen.items())
        files = {path: found if isinstance(found, str) else None for path, found in inside if path}
        policy = Policy(config, self._behind_links(commit, files)) if config and config.approvals else None
        self._known.append(Edition(files, config, policy, problem))
        return self._known[-1]

    def _behind_links(self, commit: str, files: dict[str, str | None]) -> list[str]:
        plain = files_in(self._view, commit)
        linked = {oid for path, oid in files.items() if path not in plain}
        return [path for path, oid in plain.items() if oid in linked]


def warnings_on_new_rules(repo: Repo, old: Policy, commit: str) -> list[str]:
    """For the approver of a change to the rules. Once it has landed, only a bypass could take it back."""
    new = Editions(repo).at(commit).policy
    if new is None:
        return []
    unmet = [text for text in new.out_of_reach() if text not in old.out_of_reach()]
    known = {glob.text for glob in old.owners}
    has_new_globs = any(glob.text not in known for glob in new.owners)
    idle = new.idle_globs(entries_in(repo, commit)) if has_new_globs else {}
    return [
        *(f"Warning: nobody could meet the new rules, since {inline(text)}." for text in unmet),
        *(f"Warning: {inline(text)}" for text in idle.values()),
    ]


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


def homes_of(repo: Repo, target: str, trunk: Trunk) -> list[Trunk]:
    """The branches for which an approval with this target was given, other than `trunk`."""
    if target == DEFAULT_BRANCH:
        homes = likely_trunks(repo)[:1]
    else:
        refs = [*(f"refs/remotes/{remote}/{target}" for remote in remote_names(repo)), f"refs/heads/{target}"]
        homes = [Trunk(ref.split("/", 2)[2], oid, ref) for ref in refs if (oid := repo.resolve(ref))]
    # A fork has a branch of the same name, on which work may wait.
    is_remote = bool(trunk.ref and trunk.ref.startswith("refs/remotes/"))
    twin = branch_named(repo, trunk.ref) if trunk.ref and is_remote else None
    return [home for home in homes if home.ref != trunk.ref and branch_named(repo, home.ref or "") != twin]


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
