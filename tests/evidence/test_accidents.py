"""A kill at any step, or a full disk, changes nothing in the checkout and needs no recovery."""

import errno
import itertools
import os
import shutil
import subprocess

import pytest

from gtd_hooks.checks.branch import Request, evidence_for_branch
from gtd_hooks.evidence.copy.files import Loan
from gtd_hooks.git.repo import Repo
from gtd_hooks.support import storage
from gtd_hooks.support.errors import GtdError
from tests.evidence.languages import FIX
from tests.evidence.test_runners import JUNIT
from tests.support.projects import PYTEST, checking, copy_of, evidence, hand_in, not_measured, stamps, start
from tests.support.strategies import examples_or

pytestmark = pytest.mark.slow

# Each step that writes.
STEPS = [(Repo, "git"), (Loan, "write"), (storage, "save"), (os, "unlink"), (os, "rmdir"), (shutil, "copy2")]
EXPECTED = {"proves": ["new"], "lost": ["gone"]} | not_measured("app")


@pytest.fixture
def changed(empty):
    files = {"run": JUNIT.format("out"), "app": "old", "dir/old": "", ".gitignore": ".env\nnode_modules\n"}
    files |= {"tests/lent": "grep secret .env && grep lent node_modules/a", "tests/gone": "true"}
    start(empty, "sh run", files, checking(results=["out/*.xml"]))
    empty.write({".env": "secret", "node_modules/a": "lent"})
    empty.commit_unhooked(
        {"app": "new", "dir/old": None, "tests/gone": None, "tests/new": "grep new app"}, "Change"
    )
    return empty


def gather_until(repo, last_step, accident):
    """In a child process, which has the accident at that step. Returns whether it got that far."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, 9)
        return status == 9
    steps = itertools.count()

    def failing(function):
        def step(*arguments, **options):
            # The copy's steps alone. Those before and around them only read.
            if (
                any("/copies/" in str(word) for word in [*arguments, *options.values()])
                and next(steps) == last_step
            ):
                accident()
            return function(*arguments, **options)

        return step

    try:
        os.environ.clear()
        os.environ.update(repo.env)
        for owner, name in STEPS:
            setattr(owner, name, failing(getattr(owner, name)))
        try:
            with Repo(str(repo.path)) as opened:
                found = evidence_for_branch(opened, Request("main"), print).evidence
            assert [one.test.name for one in [*found.of("proves"), *found.of("lost")]] == ["new", "gone"]
        except (OSError, GtdError):
            os._exit(9)
        os._exit(9 if next(steps) > last_step else 0)
    finally:
        os._exit(1)


def fill_the_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


# Each run of the tests repeats the same steps, so a stride still meets most kinds. A long sweep takes all.
@pytest.mark.parametrize(
    ("accident", "stride"), [(lambda: os._exit(9), 3), (fill_the_disk, 5)], ids=["kill", "full disk"]
)
def test_an_accident_at_each_step(changed, accident, stride):
    """Each try goes on from what the accident before it has left, and the results are right all the same."""
    before = stamps(changed)
    for step in itertools.count(step=1 if examples_or(0) else stride):
        if not gather_until(changed, step, accident):
            break
        assert stamps(changed) == before
        if step % 15 == 0:
            assert evidence(changed) == EXPECTED
    assert step > 50
    assert evidence(changed) == EXPECTED


def test_after_a_kill_on_old_code_a_new_branch_has_the_new_code(project):
    repo = project(f'if grep -q "+ 1" app.p? && mkdir ~/once; then kill -9 $PPID; fi; {PYTEST}')
    hand_in(repo, FIX)
    before = stamps(repo)
    repo.gtd("run", status=-9)
    assert stamps(repo) == before
    repo.git("switch", "-qc", "fix")
    assert "testDouble fails without" in repo.gtd("run").out
    assert repo.git("show", "HEAD:app.py") == FIX["app.py"].strip()


def test_the_next_run_of_any_project_removes_what_a_kill_has_left(empty, home):
    empty.env["TMPDIR"] = str(home.path / "tmp")
    start(empty, "kill -9 $PPID", {".gitignore": ".env\n"})
    empty.write({".env": "secret", "../tmp/gtd-of-another/file": ""})
    empty.gtd("evidence", "main", status=-9)
    assert (copy_of(empty) / ".env").exists()
    home.git("init", "-q", "other")
    other = empty.at("../other")
    # The inner run must leave the directory of the outer one, which is in use.
    start(other, "test -z $INNER || exit 0; cd ~/third; INNER=1 gtd evidence main; test -e $0", {})
    home.git("clone", "-qb", "main", "other", "third")
    assert other.gtd("evidence", "main", "--json").json["check"] == "green"
    assert ((copy_of(empty) / ".env").exists(), os.listdir(home.path / "tmp")) == (False, ["gtd-of-another"])


@pytest.mark.parametrize(
    ("size", "said"), [("64k", "No space left|unable to write"), ("4m", "ran on a full disk")]
)
def test_a_disk_that_is_really_full_costs_no_try(empty, size, said):
    tools = [shutil.which(name) for name in ("unshare", "mount")]
    if not all(tools) or subprocess.run([tools[0], "-rm", "true"], capture_output=True).returncode:
        pytest.skip("this machine lets no user mount a small disk")
    start(empty, "head -c 9000000 /dev/zero > out", {"app": "x" * 200_000})
    hand_in(empty, {"more": "work"})
    small = f"mkdir ~/.cache && {tools[1]} -t tmpfs -o size={size} none ~/.cache && gtd run"
    failed = empty.run(tools[0], "-rm", "sh", "-c", small, status=1)
    assert any(words in failed.err for words in said.split("|"))
    empty.gtd("run")
    assert empty.state == "await-review"
