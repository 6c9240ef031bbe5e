"""Setting up signed approvals, and saying how far the user's key can be trusted."""

import os
from collections.abc import Iterator

from gtd_hooks.config.faults import ConfigError, display_path
from gtd_hooks.config.load import load_uncached
from gtd_hooks.config.model import Config
from gtd_hooks.config.sources import Sources
from gtd_hooks.cycle.position import Position
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.unseen import files_not_ignored
from gtd_hooks.machine.identity import agent_variable
from gtd_hooks.receipts.policy import Policy
from gtd_hooks.receipts.ssh import SigningKey, signing_key
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.files import append_text, edit_text
from gtd_hooks.support.text import read_text

SIGNERS = ".gtd-signers"
_MAKE_A_KEY = (
    "ssh-keygen -t ed25519 -f ~/.ssh/gtd-approval   # give it a passphrase, and keep it out of ssh-agent\n"
    "git config --global gtd.signingKey ~/.ssh/gtd-approval"
)


def signer_line(repo: Repo) -> str:
    """The user's own, for the signers file."""
    key, email = signing_key(repo), repo.setting("user.email")
    public = key and key.public()
    if not public:
        fact = f"the public key of {key.named} cannot be read" if key else "you have no signing key yet"
        steps = f"{_MAKE_A_KEY}\n{hints.gtd('init --approvals')}".replace("\n", "\n  ")
        raise GtdError(f"{fact}, so nothing was changed. To make one, and go on:\n  {steps}")
    if not email or any(char.isspace() or char in '",*?!' for char in email):
        raise GtdError("a signer goes by an address. Set yours: git config --global user.email ADDRESS")
    return f"{email} {public}"


def enrol(repo: Repo, config_name: str, line: str) -> list[str]:
    config, said = load_uncached(Sources(repo.root)), []
    if config.approvals is None:
        config = _add_to_config(repo, config_name)
        said.append(f"Added approvals to {config_name}.")
    policy, (email, _, key) = Policy(config), line.split()
    name = display_path(policy.signers_path, repo.root)
    if policy.lists(key):
        return [*said, f"Your key is in {name} already."]
    append_text(policy.signers_path, f"{line}\n")
    later = (
        " Others' checks accept it once a listed person has approved this change."
        if policy.signers.strip()
        else ""
    )
    return [*said, f"Enrolled your key in {name}, as {email}.{later}"]


def _add_to_config(repo: Repo, name: str) -> Config:
    path = repo.path(name)
    new = _with_approvals(read_text(path)).encode()
    empty = {} if os.path.exists(repo.path(SIGNERS)) else {repo.path(SIGNERS): b""}
    try:
        config = load_uncached(Sources(repo.root, unsaved={path: new, **empty}))
    except ConfigError as error:
        raise GtdError(f"{name} would not load with approvals, so it is as it was.", *error.lines) from None
    edit_text(path, _with_approvals)
    return config


def _with_approvals(text: str) -> str:
    before, brace, after = text.rpartition("}")
    if before.lstrip().startswith("{") and not after.strip():
        comma = "" if before.strip() == "{" else ","
        return f'{before.rstrip()}{comma}\n  "approvals": {{"signers": "./{SIGNERS}"}}\n{brace}\n'
    gap = "\n" if text and not text.endswith("\n") else ""
    return f"{text}{gap}approvals:\n  signers: ./{SIGNERS}\n"


def key_warnings(position: Position) -> Iterator[tuple[str, str]]:
    """Each warning, with its fix. None is a problem: not every clone approves."""
    repo, policy = position.repo, Policy(position.config)
    inside = display_path(policy.signers_path, repo.root)
    if not (position.commit and repo.objects.blob_info(position.commit, inside)):
        yield f"{inside} is not committed, so CI cannot check receipts", "Commit it, with the config."
    for text in policy.out_of_reach():
        yield f"nobody can meet the approval rules: {text}", "Enrol the people, or change `approvals`."
    for text in policy.idle_globs(files_not_ignored(repo)).values():
        yield text, "Mend that glob in the config, or remove it."
    if key := signing_key(repo):
        yield from _about_the_listing(key, policy, inside)
        yield from _about_unattended_use(repo, key)
    else:
        yield "you have no signing key, so you cannot approve here", _MAKE_A_KEY


def _about_the_listing(key: SigningKey, policy: Policy, inside: str) -> Iterator[tuple[str, str]]:
    public = key.public()
    obstacles = [line.obstacle for line in policy.lines if public and line.key == public.split()[-1]]
    if public is None and not os.path.exists(key.named):
        yield f"your signing key, {key.named}, does not exist", _MAKE_A_KEY
    elif public and all(obstacles) and "cert-authority" not in policy.signers:
        fact = (
            f"the line for your key in {inside} {obstacles[0]}"
            if obstacles
            else f"your key is not in {inside}"
        )
        yield f"{fact}, so you cannot approve", hints.gtd("init --approvals")
    elif public and policy.needs_touch and not public.startswith("sk-"):
        yield "your key is no hardware key, and approvals.touch asks for one", "ssh-keygen -t ed25519-sk"


def _about_unattended_use(repo: Repo, key: SigningKey) -> Iterator[tuple[str, str]]:
    if variable := agent_variable(repo.environment):
        yield f"your key was not tried, since {variable} is set", "Run this from a terminal of your own."
    elif key.signs_unattended():
        yield (
            "your key can sign with no person present, so an agent that runs as you could approve with it",
            "Use a passphrase and no ssh-agent, `ssh-add -c`, a hardware key, or a reviewer elsewhere.",
        )
