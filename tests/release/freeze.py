"""Has an installed release play each story that its archive lacks. `make freeze` runs this.

Usage: python -m tests.release.freeze DIRECTORY [STORY...]

DIRECTORY is named after the commit, and has `source` and `venv`. A STORY that is named is played anew.
"""

import importlib
import json
import os
import platform
import re
import stat
import sys
import tempfile
from pathlib import Path

from packaging.version import Version

from tests.release import archive
from tests.release.thawing import STORIES, Release
from tests.support.sandbox import CHECKOUT, GIT_CONFIG, OUR_TOOLS, SYSTEM_TOOLS, VENV_BIN, Sandbox, link_tools


def main(directory, *anew):
    # Otherwise the sandbox would run today's commands, in a fork of this process.
    os.environ["GTD_TEST_SPAWN"] = "1"
    for module in sorted(Path(__file__).parent.glob("test_*.py")):
        importlib.import_module(f"tests.release.{module.stem}")
    if unknown := set(anew) - STORIES.keys():
        sys.exit(f"No story is called {min(unknown)}. The stories are: {', '.join(STORIES)}")
    directory = Path(directory).resolve()
    (installed,) = directory.glob("venv/lib/*/site-packages/gtd_hooks-*.dist-info")
    release = Release(Version(installed.stem.partition("-")[2]), directory / "source")
    path = archive.FROZEN / f"{release.version}-{directory.name}.tar.xz"
    if archive.RELEASES.get(release.version, path) != path:
        sys.exit(f"{release.version} is frozen already, as {archive.RELEASES[release.version].name}")
    wanted = [name for name, (_, versions) in STORIES.items() if release.is_in(**versions)]
    entries = archive.only(archive.read(path), set(wanted) - set(anew)) if path.exists() else {}
    try:
        for name in wanted:
            if f"{name}/answers.json" not in entries:
                print(f"{release.version} plays {name}", flush=True)
                entries |= play(name, release, directory / "venv/bin", installed.parent)
    finally:
        archive.write(path, entries)


def play(name, release, venv_bin, site):
    with tempfile.TemporaryDirectory() as scratch:
        repo = new_repository(Path(scratch).resolve(), venv_bin)
        answers = STORIES[name][0](repo, release)
        entries = {f"{name}/answers.json": (0o644, json.dumps(answers).encode())}
        for path in [repo.path, *repo.path.rglob("*")]:
            content = None if path.is_dir() else path.read_bytes()
            entries[f"{name}/{path.relative_to(repo.path.parent)}"] = (
                stat.S_IMODE(path.stat().st_mode),
                content,
            )
        places = archive.places(repo, site, site / "gtd_hooks/bundled", venv_bin / "python")
        placeholders = {place: word for word, place in places.items()} | {str(CHECKOUT): "@checkout@"}
        entries = archive.with_replacements(entries, placeholders)
        objects = repo.git("cat-file", "--batch-all-objects", "--batch")
        require_nothing_private(entries | {"git's objects": (0, os.fsencode(objects))}, scratch)
        return entries


def new_repository(scratch, venv_bin):
    """As the fixture `empty`, but our commands and `python3` are the release's."""
    system, ours = link_tools(scratch / "system-bin", SYSTEM_TOOLS), scratch / "our-bin"
    link_tools(ours, [tool for tool in OUR_TOOLS if tool.startswith("gtd")], venv_bin)
    link_tools(ours, [tool for tool in OUR_TOOLS if not tool.startswith("gtd")], VENV_BIN)
    env = {"PATH": f"{system}{os.pathsep}{ours}", "GIT_CONFIG_NOSYSTEM": "1", "LANG": "C.UTF-8"}
    home = Sandbox(scratch / "home", env | {"HOME": str(scratch / "home")})
    home.script(ours / "python3", f'exec "{venv_bin}/python" "$@"')
    # xz packs the objects of all stories far better than zlib packs each.
    home.write({".gitconfig": f"{GIT_CONFIG}[core]\ncompression = 0\n"})
    home.git("init", "--quiet", "--template=", "project")
    return home.at("project")


def require_nothing_private(entries, scratch):
    paths = [scratch, f"{CHECKOUT}/", f"{Path.home()}/", f"{sys.base_prefix}/lib"]
    private = re.compile(
        os.fsencode("|".join(map(re.escape, [*paths, f"@{platform.node()}\n", "PRIVATE KEY"])))
    )
    for name, (_, content) in entries.items():
        if found := private.search(content or b""):
            sys.exit(f"{name} holds {os.fsdecode(found[0])}, which must not be committed")


if __name__ == "__main__":
    main(*sys.argv[1:])
