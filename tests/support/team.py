"""People with real keys, and two ways to an approved commit: through a cycle, or straight from the docs."""

import json
import textwrap

from tests.support.playing import MESSAGE, TODO

LINES = "".join(f"line {number}\n" for number in range(40))
FILES = {"app": LINES, "lib": LINES.replace("line", "lib"), "docs/guide": LINES.replace("line", "doc")}
SECURITY = {
    "extends": "quick",
    "states": {
        "await-review": {"on": {"D .gtd/TODO.md": "security"}},
        "security": {
            "actor": "security",
            "message": "Look.",
            "on": {"C": {"to": "squashing", "approves": True}},
        },
    },
}


def edited(text, number, new):
    lines = text.split("\n")
    lines[number] = new
    return "\n".join(lines)


def count_signatures(repo):
    program = repo.script("../ssh-keygen-counted", 'echo >> "$HOME/signatures"; exec ssh-keygen "$@"')
    repo.write({"../signatures": ""})
    repo.git("config", "gpg.ssh.program", program)
    return lambda: len(repo.read("../signatures"))


class Team:
    def __init__(self, repo):
        self.repo = repo
        self.home = repo.path.parent

    def key(self, name, *options):
        path = self.home / name
        if not path.exists():
            self.repo.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", *options, "-f", path)
        return path

    def listing(self, *names):
        return "".join(
            f"{name}@example.com {self.key(name).with_suffix('.pub').read_text()}" for name in names
        )

    def set_up(self, workflow="quick", names=("ann",), files=None, **approvals):
        config = {
            "workflow": workflow,
            "vars": {"testCommand": "! grep bug app"},
            "approvals": {"signers": "./.gtd-signers", **approvals},
        }
        self.repo.configure(
            json.dumps(config), {**FILES, ".gtd-signers": self.listing(*names), **(files or {})}
        )
        self.repo.git("switch", "-qc", "topic")
        return self.repo

    def sign_as(self, name, repo=None):
        (repo or self.repo).git("config", "gtd.signingKey", self.key(name))

    def build(self, files=None):
        """Up to the review."""
        self.repo.commit_unhooked({TODO: "An idea\n"}, "gtd(human): building")
        self.repo.commit_unhooked(files or {"app": edited(LINES, 5, "built")}, "gtd(agent): checking")
        self.repo.gtd("run")

    def finish(self, *flags, status=0):
        if self.repo.state == "squashing":
            self.repo.commit_unhooked({MESSAGE: "Build it\n"}, "gtd(agent): done")
        return self.repo.gtd("squash", *flags, status=status)

    def statement(self, actor="human", check="green"):
        """For what is staged."""
        base, old = self.repo.git("rev-parse", "HEAD", "HEAD^{tree}").split()
        fields = {"version": 1, "actor": actor, "check": check, "base": base, "from": old}
        fields |= {"to": self.repo.git("write-tree"), "fork": self.repo.git("merge-base", "HEAD", "main")}
        return "".join(f"{name}={value}\n" for name, value in fields.items())

    def signature(self, name, text, namespace="gtd-approval"):
        signed = self.repo.run("ssh-keygen", "-Y", "sign", "-n", namespace, "-f", self.key(name), stdin=text)
        return "".join(signed.out.split("\n")[1:-2])

    def trailer(self, name, text, signature=None):
        lines = [*text.split(), *textwrap.wrap(signature or self.signature(name, text), 70)]
        return "\n ".join([f"Gtd-Approved-By: {name}@example.com", *lines])

    def approved(self, files, *approvers, **statement):
        """A commit with receipts. Each approver is a name, or a name and an actor."""
        self.repo.stage(files)
        pairs = [(who, "human") if isinstance(who, str) else who for who in approvers or ["ann"]]
        trailers = [self.trailer(name, self.statement(actor, **statement)) for name, actor in pairs]
        return self.repo.commit_unhooked({}, "\n".join(["A change", "", *trailers]))

    def on_main(self, files):
        self.repo.git("switch", "-q", "main")
        oid = self.approved(files)
        self.repo.git("switch", "-q", "topic")
        return oid

    def verify(self, revisions="main..topic", *flags, status=None):
        """In a fresh clone, which has no object that a rebase left behind."""
        clone = self.repo.at(f"../ci-{len(list(self.home.glob('ci-*')))}")
        self.repo.git("clone", "-q", "--no-local", "--no-checkout", ".", clone.path)
        clone.git("fetch", "-q", "--update-head-ok", "origin", "refs/heads/*:refs/heads/*")
        result = clone.gtd("verify", "--receipts", revisions, "--json", *flags, status=status)
        assert result.status == (0 if result.json.get("ok") else 1)
        return result.json

    def clone(self, name):
        """Of a bare repository, `../origin.git`, which is made with all branches at the first call."""
        if not (self.home / "origin.git").exists():
            self.repo.git("init", "-q", "--bare", "../origin.git")
            self.repo.git("remote", "add", "origin", self.home / "origin.git")
            self.repo.git("push", "-qu", "origin", "--all")
        self.repo.git("clone", "-q", "../origin.git", f"../{name}-clone")
        clone = self.repo.at(f"../{name}-clone")
        clone.git("config", "user.email", f"{name}@example.com")
        self.sign_as(name, clone)
        return clone

    def faults(self, revisions="main..topic"):
        return [fault["kind"] for fault in self.verify(revisions)["faults"]]

    def reconfigured(self, **approvals):
        config = json.loads(self.repo.read(".gtdrc.yaml"))
        return {".gtdrc.yaml": json.dumps({**config, "approvals": config["approvals"] | approvals})}
