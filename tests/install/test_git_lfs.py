"""Our pre-push hook takes the place of Git LFS's own, and must do its work."""

import shutil

import pytest

from tests.support.projects import use_tools
from tests.support.pushes import MANAGERS, colleagues_clone, publish

pytestmark = pytest.mark.slow

HOOK = ".git/hooks/pre-push"


@pytest.fixture(autouse=True)
def git_lfs(empty):
    use_tools(empty, "git-lfs")
    empty.git("lfs", "install", "--skip-repo")
    # For all repositories, as people share one store. The remote keeps its own.
    empty.git("config", "--global", "lfs.storage", empty.path.parent / "storage")
    empty.git("config", "--global", "includeIf.gitdir:**/remote.path", "remote.config")
    empty.write({"../remote.config": "[lfs]\nstorage = lfs\n"})


def add_a_model(repo):
    repo.commit({".gitattributes": "*.bin filter=lfs\n", "a.bin": "large"}, "-m", "Add a model")


def uploaded(repo):
    return [path.read_text() for path in repo.path.parent.glob("remote/lfs/objects/*/*/*")]


def lfs_calls(repo, *arguments):
    return repo.run("git", "push", *arguments, env={"GIT_TRACE": "1"}).err.count("exec: git-lfs pre-push")


@pytest.mark.parametrize("way", ["native", "prek", *MANAGERS])
def test_a_push_sends_the_objects_or_fails(unhooked, way, request):
    clone = colleagues_clone(unhooked, way, request)
    clone.commit({"plain": ""}, "-m", "Our hooks come first")
    add_a_model(clone)
    # Neither the checkout nor the clone's directory shows that there is anything to send.
    clone.git("switch", "-q", "--detach", "HEAD^")
    storage = clone.path.parent / "storage"
    storage.rename(storage.with_name("away"))
    assert "a.bin" in clone.run("git", "push", "origin", "main", status=1).text
    shutil.copytree(storage.with_name("away"), storage, dirs_exist_ok=True)
    # A colleague who lacks gtd-hooks must send them too.
    system, _, *others = clone.env["PATH"].split(":")
    path = clone.env["PATH"] if way == "lefthook" else ":".join([system, *others])
    clone.git("push", "-q", "origin", "main", env={"PATH": path})
    assert uploaded(clone) == ["large"]


@pytest.mark.parametrize("storage", [None, "elsewhere"])
def test_wherever_they_are_stored_and_with_our_hooks_off(repo, storage):
    repo.git("config", "--global", "--unset", "lfs.storage")
    if storage:
        repo.git("config", "lfs.storage", storage)
    repo.env["GTD_HOOKS"] = "off"
    add_a_model(repo)
    publish(repo)
    assert uploaded(repo) == ["large"]


@pytest.mark.parametrize("neighbour", ["its own hook", "a line below ours", "a hook without it"])
def test_lfs_is_called_once(unhooked, neighbour):
    if neighbour == "its own hook":
        unhooked.git("lfs", "install")
    elif neighbour == "a hook without it":
        unhooked.script(HOOK, '# git lfs pre-push "$@"')
    unhooked.install()
    if neighbour == "a line below ours":
        unhooked.write({HOOK: unhooked.read(HOOK) + 'git lfs pre-push "$@"\n'})
    publish(unhooked)
    add_a_model(unhooked)
    assert (lfs_calls(unhooked), uploaded(unhooked)) == (1, ["large"])


@pytest.mark.parametrize("way", ["native", "husky"])
def test_a_project_without_lfs_does_not_wait_for_it(unhooked, way, request):
    clone = colleagues_clone(unhooked, way, request)
    clone.commit({"plain": ""}, "-m", "Plain")
    assert lfs_calls(clone) == 0


def test_a_push_that_cannot_find_git_lfs_is_refused(repo):
    publish(repo)
    add_a_model(repo)
    without = {"PATH": repo.env["PATH"].rpartition(":")[0]}
    assert "git-lfs is not on the PATH" in repo.run("git", "push", env=without, status=1).err
    repo.git("config", "--unset", "lfs.repositoryformatversion")
    repo.git("push", "-q", env=without)
