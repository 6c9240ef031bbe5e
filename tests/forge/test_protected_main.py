"""A protected main on a real Gitea. The tests stand in for CI, and run the docs' jobs."""

import os
import time

import pytest

from tests.forge.gitea import running
from tests.support.ci_jobs import AUDITS, GATES

PROGRAM = os.environ.get("GTD_TEST_GITEA")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not PROGRAM, reason="run it with: make test-forge")]

ADMIN, AUTHOR, REVIEWER, BOT = "admin1", "author", "ann", "bot"


@pytest.fixture(scope="module")
def gitea():
    with running(PROGRAM, [ADMIN, AUTHOR, REVIEWER, BOT]) as server:
        yield server


class Project:
    def __init__(self, gitea, team):
        self.gitea, self.team, self.name = gitea, team, team.home.name
        self.author = team.set_up(names=(REVIEWER, "bob"))
        self.start = self.author.head
        gitea.call(ADMIN, "POST", "user/repos", {"name": self.name, "default_branch": "main"})
        for user in (AUTHOR, REVIEWER, BOT):
            self.api(ADMIN, "PUT", f"collaborators/{user}", {"permission": "write"})
        self.api(ADMIN, "PATCH", "", {"has_pull_requests": True, "allow_fast_forward_only_merge": True})
        self.author.git("remote", "add", "origin", gitea.url(AUTHOR, self.name))
        self.author.git("push", "-qu", "origin", "main")
        protection = {"rule_name": "main", "enable_status_check": True, "status_check_contexts": ["receipts"]}
        self.api(ADMIN, "POST", "branch_protections", protection)
        self.reviewer, self.ci = self.clone(REVIEWER), self.clone(ADMIN)
        team.sign_as(REVIEWER, self.reviewer)

    def api(self, user, method, path, body=None):
        url = f"repos/{ADMIN}/{self.name}/{path}".rstrip("/")
        # Gitea learns of a pushed branch a moment after the push.
        for _ in range(30):
            status, answer = self.gitea.call(user, method, url, body)
            if status != 404:
                break
            time.sleep(1)
        assert status < 300, answer
        return answer

    def clone(self, user):
        self.author.git("clone", "-q", self.gitea.url(user, self.name), f"../{user}-clone")
        return self.author.at(f"../{user}-clone")

    def propose(self, branch, *changes, base="main", clone=None, user=AUTHOR):
        clone = clone or self.author
        clone.git("fetch", "-q")
        clone.git("switch", "-qC", branch, "--no-track", f"origin/{base}")
        for files in changes:
            clone.commit_unhooked(files, f"Change {', '.join(files)}")
        clone.git("push", "-qu", "origin", branch)
        return self.api(user, "POST", "pulls", {"head": branch, "base": base, "title": branch})["number"]

    def review(self, branch, *flags):
        """All that a pull request costs its reviewer."""
        self.reviewer.git("fetch", "-q")
        self.reviewer.gtd("approve", f"origin/{branch}", "--yes", "--push", *flags)

    def gate(self, branch):
        self.ci.git("fetch", "-q")
        tip = self.ci.git("rev-parse", f"origin/{branch}")
        is_green = self.ci.run("bash", "-ec", GATES["GitHub"], env={"TIP": tip}, status=None).status == 0
        self.api(
            ADMIN,
            "POST",
            f"statuses/{tip}",
            {"context": "receipts", "state": "success" if is_green else "failure"},
        )
        return is_green

    def merge(self, number, style, user=AUTHOR, **options):
        """Why Gitea refuses, or None. It needs a moment after each push."""
        path = f"repos/{ADMIN}/{self.name}/pulls/{number}/merge"
        for _ in range(60):
            time.sleep(1)
            status, answer = self.gitea.call(user, "POST", path, {"Do": style, **options})
            if status < 300 or "try again" not in answer["message"].lower():
                return None if status < 300 else answer["message"]
        raise AssertionError(answer)

    def land(self, branch, files):
        number = self.propose(branch, files)
        self.review(branch)
        assert self.gate(branch)
        assert self.merge(number, "merge") is None

    def audit(self):
        self.ci.git("fetch", "-q")
        before = self.ci.head
        self.ci.git("switch", "-q", "--detach", "origin/main")
        return self.ci.run(
            "bash", "-ec", AUDITS["GitHub"], env={"BEFORE": before, "START": self.start}, status=None
        )

    def approve_late(self):
        self.reviewer.git("fetch", "-q")
        self.reviewer.git("switch", "-qc", "late", "origin/main")
        self.reviewer.gtd("approve", "--late", self.unapproved, "-m", "It is fine.", "--yes")
        self.reviewer.git("push", "-q", "origin", "late")
        number = self.api(REVIEWER, "POST", "pulls", {"head": "late", "base": "main", "title": "Late"})[
            "number"
        ]
        assert self.gate("late")
        assert self.merge(number, "merge") is None

    @property
    def unapproved(self):
        verdict = self.ci.gtd("verify", "--receipts", f"{self.start}..origin/main", "--json", status=1).json
        (fault,) = verdict["faults"]
        return fault["commit"]


@pytest.fixture
def project(gitea, team):
    return Project(gitea, team)


@pytest.mark.parametrize(
    ("update", "style"),
    [
        (None, "merge"),
        (None, "rebase"),
        (None, "rebase-merge"),
        ("merge", "fast-forward-only"),
        ("rebase", "fast-forward-only"),
    ],
)
def test_a_merge_style_that_keeps_receipts(project, update, style):
    number = project.propose("feature", {"app": "1"}, {"lib": "2"})
    project.api(REVIEWER, "POST", f"pulls/{number}/reviews", {"event": "APPROVED"})
    assert not project.gate("feature")
    assert "status checks" in project.merge(number, "merge")
    project.review("feature")
    project.land("enrol", {".gtd-signers": project.team.listing(REVIEWER, "cy")})
    project.team.sign_as("cy", project.reviewer)
    project.land("other", {"docs/guide": "3"})
    assert project.audit().status == 0
    if update:
        project.api(AUTHOR, "POST", f"pulls/{number}/update?style={update}")
    assert project.gate("feature")
    assert project.merge(number, style) is None
    audit = project.audit()
    assert (audit.status, "4 approved" in audit.out) == (0, True), audit.text


def test_the_squash_button_drops_receipts_and_a_late_approval_mends_that(project):
    number = project.propose("feature", {"app": "1"}, {"lib": "2"})
    project.review("feature")
    assert project.gate("feature")
    assert project.merge(number, "squash") is None
    assert project.audit().status == 1
    project.approve_late()
    assert project.audit().status == 0


def test_changing_the_base_does_not_pass_the_gate(project):
    project.propose("own-base", {"app": "unapproved"})
    number = project.propose("feature", {"lib": "harmless"}, base="own-base")
    project.review("feature", "--trunk", "origin/own-base")
    assert not project.gate("feature")
    project.api(AUTHOR, "PATCH", f"pulls/{number}", {"base": "main"})
    assert "status checks" in project.merge(number, "merge")


def test_a_bots_branch(project):
    bot = project.clone(BOT)
    bot.git("config", "user.name", "A Bot")
    number = project.propose("bump", {"lock": "2.0"}, clone=bot, user=BOT)
    assert not project.gate("bump")
    project.review("bump")
    assert project.gate("bump")
    assert project.merge(number, "rebase") is None
    assert (project.audit().status, project.ci.git("log", "-1", "--format=%an")) == (0, "A Bot")


def test_an_admins_bypass_is_seen_and_mended(project):
    number = project.propose("hotfix", {"app": "1"})
    assert not project.gate("hotfix")
    assert project.merge(number, "merge", ADMIN, force_merge=True) is None
    assert project.audit().status == 1
    project.land("next", {"lib": "2"})
    assert project.audit().status == 1
    project.approve_late()
    audit = project.audit()
    assert (audit.status, "was approved late" in audit.out) == (0, True)
