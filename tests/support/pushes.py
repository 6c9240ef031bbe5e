"""A remote, and a colleague's clone of it."""

import json

from tests.support.npm import npm_install

MANAGERS = ["husky", "husky8", "simple-git-hooks", "lefthook"]


def publish(repo, branch="main"):
    repo.git("init", "-q", "--bare", "-b", branch, "../remote")
    repo.git("remote", "add", "origin", repo.at("../remote").path.resolve())
    repo.git("branch", "-M", branch)
    repo.git("push", "-qu", "origin", branch)
    return repo.at("../remote")


def colleagues_clone(repo, way, request):
    """The project takes up our hooks in that way. The colleague runs only what the manual names for it."""
    if way in MANAGERS:
        lefthook = {"lefthook.yml": "pre-commit: {jobs: [run: 'true']}\n"}
        repo.write(lefthook if way == "lefthook" else {"package.json": json.dumps({way: {}})})
        _set_up(repo, way, request)
    repo.install("native" if way in MANAGERS else way)
    repo.git("add", "-A")
    repo.commit_unhooked({}, "Use the hooks")
    repo.git("clone", "-q", publish(repo).path, "../colleague")
    clone = repo.at("../colleague")
    _set_up(clone, way, request)
    return clone


def _set_up(repo, way, request):
    if way in MANAGERS and way != "lefthook":
        npm_install(repo, request.getfixturevalue("packages"), way)
    else:
        repo.run("gtd" if way == "native" else way, "install")
