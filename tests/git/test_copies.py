"""The bounds on the copies that we keep of uncommitted files."""

import os

import pytest

from gtd_hooks.keeping import copies
from gtd_hooks.keeping.held import HeldFiles


@pytest.fixture
def save(unhooked, opened):
    """Saves a file of this size, and gives the numbers of the copies that are then kept."""
    repo = opened(unhooked)

    def save_one(size):
        unhooked.write({"file": b"x" * size})
        copies.save(repo, {"file": repo.path("file")})
        return sorted(int(name.removesuffix(".tar")) for name in os.listdir(copies.saved_directory(repo)))

    return save_one


def test_the_newest_hundred_are_kept(save):
    assert [save(1) for _ in range(101)][-1] == list(range(2, 102))


def test_large_ones_push_out_only_each_other(save):
    assert [save(size) for size in (1, *[5 << 20] * 6)][-1] == [1, 3, 4, 5, 6, 7]


def test_old_ones_go(save, unhooked):
    save(1)
    os.utime(unhooked.path / ".git/gtd/saved/1.tar", (0, 0))
    assert save(1) == [2]


def test_what_does_not_fit_is_not_held_and_what_a_killed_run_held_is_saved(unhooked, opened, monkeypatch):
    monkeypatch.setattr("gtd_hooks.keeping.held.MOST_HELD_BYTES", 1000)
    unhooked.write({"a": "x" * 600, "b": "x" * 600, "c": "small"})
    held = HeldFiles(opened(unhooked), "agent")
    held.hold(["a", "b", "c", "gone"])
    assert [path for path in ("a", "b", "c", "gone") if held.has(path)] == ["a", "c"]
    held.hold([])
    assert unhooked.run("tar", "-xOf", ".git/gtd/saved/1.tar", "c").out == "small"
