"""A kill at any step of the swap, or a person's edit meanwhile, loses nothing and commits no old code."""

import itertools
import os
import re
import shutil

import pytest

from gtd_hooks.git import swap
from gtd_hooks.git.repo import Repo
from gtd_hooks.support import storage
from tests.evidence.languages import PYTHON
from tests.support.projects import PYTEST, hand_in

OLD = {"same-size": "old\n", "dir/removed": "old\n", "stripped": "old\n"}
NEW = {"same-size": "new\n", "dir/removed": None, "stripped": "new\noutput\n", "added/deep": "new\n"}


@pytest.fixture
def changed(empty):
    """No commit holds the line "output"."""
    empty.git("config", "filter.strip.clean", "sed /output/d")
    empty.configure("workflow: quick\n", {".gitattributes": "stripped filter=strip\n", **OLD})
    empty.commit_unhooked(NEW, "Change")
    (empty.path / "same-size").chmod(0o600)
    empty.write({"untracked": "mine"})
    return empty


def swap_until(repo, last_step):
    """In a child process, which dies after that many steps. Returns whether it got to the end."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, 9)
        return status == 0
    steps = itertools.count()

    def dying(function):
        def step(*arguments, **options):
            result = function(*arguments, **options)
            if next(steps) == last_step:
                os._exit(9)
            return result

        return step

    try:
        for owner, name in (
            (Repo, "git"),
            (shutil, "move"),
            (shutil, "rmtree"),
            (storage, "save"),
            (storage, "discard"),
        ):
            setattr(owner, name, dying(getattr(owner, name)))
        with Repo(str(repo.path), repo.env) as opened, swap.swapped(opened, "HEAD~", list(NEW)):
            assert {path: repo.read(path) for path in OLD} == OLD
        os._exit(0)
    finally:
        os._exit(1)


@pytest.mark.slow
def test_a_kill_at_any_step(changed):
    before, tree = changed.snapshot(), changed.git("rev-parse", "HEAD^{tree}")
    for step in itertools.count():
        repo = changed.copy()
        has_finished = swap_until(repo, step)
        careless = repo.copy()
        careless.git("commit", "-qam", "All of it", status=None)
        assert careless.git("rev-parse", "main^{tree}") == tree
        repo.gtd("run", status=1)
        assert (repo.snapshot(), repo.git("branch", "--show-current")) == (before, "main")
        assert (repo.path / "same-size").stat().st_mode & 0o777 == 0o600
        assert not repo.exists(".git/gtd/saved")
        if has_finished:
            break
    assert step > 20


def test_an_edit_meanwhile_is_saved_and_our_hooks_refuse_a_commit(changed, opened, capsys):
    changed.install()
    before = changed.snapshot()
    with pytest.raises(swap.CannotSwap), swap.swapped(opened(changed), "HEAD~", list(NEW)):
        assert "holds old code" in changed.gtd("status").err
        assert "running on old code" in changed.gtd("step", "human", status=1).err
        changed.write({"same-size": "edited", "added/deep": "written"})
        assert "holds old code" in changed.run("git", "commit", "-am", "Mine", status=1).err
    assert changed.snapshot() == before
    changed.run("sh", "-c", re.search("back: (.*)", capsys.readouterr().err)[1])
    assert (changed.read("same-size"), changed.read("added/deep")) == ("edited", "written")


def test_a_person_who_leaves_by_git_keeps_what_only_the_disk_had(changed, opened, capsys):
    with pytest.raises(swap.CannotSwap), swap.swapped(opened(changed), "HEAD~", list(NEW)):
        changed.git("switch", "-q", "main")
    assert (changed.git("status", "--short"), changed.read("stripped")) == ("?? untracked", "new\n")
    changed.run("sh", "-c", re.search("back: (.*)", capsys.readouterr().err)[1])
    assert changed.read("stripped") == NEW["stripped"]


FIX = PYTHON.code(double="a + a + 0") | PYTHON.tests(Double=PYTHON.expect("Double(2, 0)", 4))
ON_OLD_CODE = "if grep -q '+ 1' app.py; then {}; fi; " + PYTEST


@pytest.mark.slow
def test_after_a_real_kill_the_next_run_goes_on(project):
    repo = project(ON_OLD_CODE.format("mkdir ../once && kill -9 $PPID").replace("'", '"'))
    hand_in(repo, FIX)
    repo.gtd("run", status=-9)
    assert repo.git("branch", "--show-current") == ""
    assert "Your own code is back" in repo.gtd("run").err
    assert (repo.state, repo.git("show", "topic:app.py")) == ("await-review", FIX["app.py"].strip())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("deed", "said", "left"),
    [
        ("echo mine >> other", "other was edited meanwhile", "M other"),
        ("echo x > litter", "out of the turn: litter", "?? litter"),
    ],
)
def test_what_else_is_written_meanwhile_stays_out_of_the_turn(project, deed, said, left):
    repo = project(ON_OLD_CODE.format(deed).replace("'", '"'), {"other": ""})
    hand_in(repo, FIX)
    assert said in repo.gtd("run").text
    assert (repo.state, repo.git("status", "--short")) == ("await-review", left)


def test_an_ignored_file_that_the_base_tracks_comes_back_too(changed, opened):
    changed.write({".git/info/exclude": "removed\n", "dir/removed": "mine"})
    with pytest.raises(swap.CannotSwap), swap.swapped(opened(changed), "HEAD~", list(NEW)):
        changed.git("switch", "-q", "main")
    assert changed.read("dir/removed") == "mine"


def test_names_that_one_disk_cannot_tell_apart_are_not_swapped(changed, opened):
    changed.git("config", "core.ignorecase", "true")
    with (
        pytest.raises(swap.CannotSwap, match="letter case"),
        swap.swapped(opened(changed), "HEAD~", ["a", "A"]),
    ):
        pytest.fail("it has swapped")
