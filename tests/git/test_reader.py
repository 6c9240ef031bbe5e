"""One contract for both readers, and the choice between them."""

import os

import pytest

from gtd_hooks.git.libgit import LibgitReader, open_in_process
from gtd_hooks.git.process import GitError
from gtd_hooks.git.reader import CommandReader, first_parents, open_reader
from tests.support.stories import simple_cycle, turn, write
from tests.support.workflows import SIMPLE

ODD = 'odd "name"\n\udcff é'
both_readers = pytest.mark.parametrize("make_reader", [CommandReader, open_in_process])


@both_readers
def test_the_contract(empty, opened, make_reader):
    empty.commit_unhooked({"a": "a", "dir/sub/b": "b", "tool": "t", "link": "l", "same/c": "c"}, "Root")
    empty.commit_unhooked({}, "Empty\n\nA body, é.")
    empty.git("rm", "-rq", "a", "dir", "link")
    empty.write({"a/inner": "a", "a.txt": "x", "dir": "now a file", ODD: "odd"})
    (empty.path / "tool").chmod(0o755)
    for name, target in {"link": "a/inner", "folder": "same", "out": "../elsewhere"}.items():
        os.symlink(target, empty.path / name)
    empty.git("add", "--all")
    empty.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    empty.commit_unhooked({}, "Every kind of change")
    tip = empty.head
    empty.git("switch", "-qc", "side", "HEAD")
    side = empty.commit_unhooked({"from-side": "s"}, "Side")
    empty.git("switch", "-q", "main")
    empty.git("merge", "--no-ff", "-m", "Merge", "side")

    reader = make_reader(opened(empty))
    commits = list(first_parents(reader, empty.head))[::-1]
    assert [c.message for c in commits] == [
        "Root\n",
        "Empty\n\nA body, é.\n",
        "Every kind of change\n",
        "Merge\n",
    ]
    assert commits[-1].parents == (tip, side)
    assert commits[0].author == "Test User <test@example.invalid>"
    assert commits[-1].time == int(empty.git("log", "-1", "--format=%at"))
    assert [[f"{c.status} {c.path}" for c in changes] for changes in reader.changes(commits)] == [
        ["A a", "A dir/sub/b", "A link", "A same/c", "A tool"],
        [],
        [
            *("D a", "A a.txt", "A a/inner", "A dir", "D dir/sub/b", "A folder", "M link", "A module"),
            *(f"A {ODD}", "A out", "M tool"),
        ],
        ["A from-side"],
    ]
    for path, content in {"dir": b"now a file", ODD: b"odd", "link": b"a", "folder/c": b"c"}.items():
        info = reader.blob_info(tip, path)
        assert (reader.read(info.oid), info.size, reader.info(info.oid).kind) == (
            content,
            len(content),
            "blob",
        )
    for path in ("missing", "same", "dir/below", "out", "module", "module/inside"):
        assert reader.blob_info(tip, path) is None
    assert reader.info("2" * 40) is None
    with pytest.raises(GitError, match="is missing from this repository"):
        reader.read("2" * 40)


@both_readers
def test_a_shallow_clone_ends_at_its_cut(unhooked, home, opened, make_reader):
    oids = write(unhooked, simple_cycle())
    home.git("clone", "-q", "--depth=2", f"file://{unhooked.path}", "shallow")
    commits = first_parents(make_reader(opened(home.at("shallow"))), oids[-1])
    assert [(c.oid, c.cut_off) for c in commits] == [(oids[3], False), (oids[2], True)]


def test_libgit2_serves_a_plain_repository_and_a_linked_worktree(unhooked, opened):
    unhooked.git("worktree", "add", "-q", "../linked")
    assert isinstance(open_reader(opened(unhooked)), LibgitReader)
    assert isinstance(open_reader(opened(unhooked.at("../linked"))), LibgitReader)


@pytest.mark.hooks
@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
def test_verify_works_in_formats_that_libgit2_may_not_know(home, option):
    if home.run("git", "init", "-q", option, "other", status=None).status:
        pytest.skip(f"this git has no {option}")
    repo = home.at("other")
    repo.configure(SIMPLE)
    oids = write(repo, [*simple_cycle()[:2], turn("agent", "review")])
    faults = repo.gtd("verify", "--json", status=1).json["faults"]
    assert [(fault["commit"], fault["kind"]) for fault in faults] == [(oids[2], "actor")]


def test_a_replaced_commit_is_read_as_git_reads_it(unhooked, opened):
    oids = write(unhooked, simple_cycle())
    unhooked.git("replace", "--graft", oids[3], oids[0])
    assert open_reader(opened(unhooked)).commit(oids[3]).parent == oids[0]


def test_a_partial_clone_fetches_what_verify_needs(unhooked, home):
    write(unhooked, simple_cycle())
    unhooked.commit_unhooked({".gtdrc.yaml": "workflow: quick\n"}, "Change the workflow")
    unhooked.git("config", "uploadpack.allowFilter", "true")
    home.git("clone", "-q", "--filter=blob:none", f"file://{unhooked.path}", "partial")
    assert home.at("partial").gtd("verify", "--strict", "--json").json["turns"] == 4
