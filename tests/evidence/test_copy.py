"""Tests run in a copy that holds exactly one version, and the person's checkout stays as it is."""

import os
import shutil
import stat
import subprocess
import time

import pytest

from gtd_hooks.evidence.copy.moves import Moves
from tests.evidence.languages import ADD, FIX, PROVEN, PYTHON
from tests.support.playing import FEEDBACK
from tests.support.projects import (
    IGNORED,
    PYTEST,
    checking,
    copy_of,
    evidence,
    hand_in,
    not_measured,
    stamps,
    start,
    use_tools,
)

WIPING = """import pathlib, shutil
def reset():
    shutil.rmtree("drafts", ignore_errors=True)
    for path in (pathlib.Path("dev.db"), pathlib.Path(open(".env").read().split("///")[1])):
        path.write_text("")
    return "wiped"
"""


@pytest.mark.slow
def test_old_code_that_wipes_data_wipes_none_of_the_persons(project):
    repo = project(files={"store.py": WIPING, ".gitignore": "*.db\n.env\n"})
    own = {"dev.db": "rows", "other.db": "rows", "drafts/one": "words"}
    repo.write(own | {".env": f"URL=sqlite:///{repo.path}/other.db"})
    test = "import store\ndef test_keeps(): assert store.reset() == 'kept'\n"
    change = {"store.py": "def reset(): return 'kept'\n", "tests/test_store.py": test}
    assert evidence(repo, change, "--committed") == {"proves": ["test_keeps"]}
    assert {path: repo.read(path) for path in own} == own


def test_old_build_output_neither_stays_nor_keeps_a_broken_commit_green(empty):
    files = {"src/main.sh": ". dist/helper.sh\n", "src/helper.sh": "true\n", ".gitignore": "dist/*\n"}
    start(empty, "mkdir -p dist && cp src/* dist && sh dist/main.sh", files)
    empty.write({"dist/helper.sh": "true\n"})
    empty.gtd("evidence", "main")
    hand_in(empty, {"src/helper.sh": None})
    empty.gtd("run")
    assert (empty.state, os.listdir(empty.path / "dist")) == ("fixing", ["helper.sh"])


def test_what_tsc_has_built_beside_its_source_is_not_lent(empty):
    start(
        empty,
        "test ! -e src/gone.js && test -e lib/given.js",
        {"src/a.ts": "", "lib/b": "", ".gitignore": "*.js\n"},
    )
    empty.write({"src/gone.js": "", "lib/given.js": ""})
    assert "red" not in evidence(empty, {"src/a.ts": "1"})


@pytest.mark.slow
def test_a_directory_that_is_empty_in_one_version_gives_no_false_proof(project):
    test = "import os\ndef test_tidy(): assert all(os.listdir(d) for d, _, _ in os.walk('lib'))\n"
    repo = project(files={"lib/old/a.py": ""})
    change = {"lib/old/a.py": None, "lib/new/b.py": "b = 1", "tests/test_tidy.py": test}
    assert evidence(repo, change) == {"unproven": True}


@pytest.mark.slow
def test_a_file_and_a_directory_may_trade_places(project):
    repo = project(files={"a": "", "b/inner": ""})
    repo.git("rm", "-rq", "a", "b")
    assert evidence(repo, FIX | {"a/inner": "", "b": ""}) == PROVEN | not_measured("a/inner", "b")


@pytest.mark.slow
def test_the_person_edits_and_stages_meanwhile_and_the_turn_holds_none_of_it(project):
    meanwhile = "(cd ~/project && echo broken | tee -a app.p? README.md new >&2 && git add README.md)"
    repo = project(f"{meanwhile}; {PYTEST}", {"README.md": ""})
    hand_in(repo, FIX)
    repo.write({"README.md": "One line\n"})
    assert "testDouble fails without" in repo.gtd("run").out
    assert repo.git("show", "--format=%s", "--name-only") == "gtd(check): await-review"
    assert repo.git("status", "--short") == "M  README.md\n M app.py\n?? new"


@pytest.mark.parametrize("driver", ["loop", "no-step"])
def test_a_red_turn_holds_only_its_report(empty, driver):
    start(empty, "grep right app", {"app": "start"})
    hand_in(empty, {"app": "wrong"})
    empty.write({"app": "right", "forgotten": ""})
    if driver == "loop":
        empty.gtd("loop", "--once", "--command=false")
    else:
        empty.gtd("run", "--no-step", status=1)
        empty.gtd("step", "check")
    assert empty.git("show", "--format=%s", "--name-only") == f"gtd(check): fixing\n\n{FEEDBACK}"
    assert "lacks these untracked files: forgotten" in empty.read(FEEDBACK)


def test_a_hint_that_the_report_replaces_is_saved(empty):
    start(empty, f"echo my hint | tr a-z A-Z > ~/project/{FEEDBACK}; false", {})
    hand_in(empty, {"app": "work"})
    empty.run("sh", "-c", empty.gtd("run").text.partition("To get it back: ")[2].partition("\n")[0])
    assert empty.read(FEEDBACK) == "MY HINT\n"


CLEAN = "test $(git status --porcelain --ignored | wc -l) = 0 && test $(ls -A .. | wc -l) = 2 && test -x run"
VANDALISM = """echo > ../conftest.py; chmod -x run; echo 2 > same-size; git tag mine; git config a.b c
mkdir -p locked/in; chmod 0 locked/in locked; rm -r dir; ln -s ~/project/dir dir
git commit -qam Mine; git update-index --skip-worktree same-size"""


def test_tests_may_write_what_they_like_and_the_next_run_sees_none_of_it(empty):
    empty.script("run", f"set -e; {CLEAN}; test $(git describe --tags --abbrev=0) = v1\n{VANDALISM}")
    empty.git("add", "run")
    start(empty, "./run", {"same-size": "1\n", "dir/file": "mine"})
    empty.git("tag", "v1")
    hand_in(empty, {"app": "work"})
    assert "red" not in evidence(empty) | evidence(empty)
    assert (empty.git("tag"), empty.git("-C", copy_of(empty), "remote")) == ("v1", "")


@pytest.mark.slow
def test_git_in_the_copy_knows_the_very_version_that_is_there(project):
    test = """import subprocess
def test_committed():
    subprocess.check_call("git diff-index --quiet HEAD && git show topic:app.py | grep '+ 0'", shell=True)
def test_clean():
    assert subprocess.run("git diff-index --quiet HEAD", shell=True).returncode == 0
"""
    change = PYTHON.code(double="a + a + 0") | {"tests/test_git.py": test}
    assert evidence(project(), change)["proves"] == ["test_committed"]


def test_small_ignored_files_are_there_for_the_run_alone(empty):
    command = "grep secret .env && test ! -e large.bin -a ! -e data -a ! -e .coverage -a ! -e untracked"
    start(empty, command, {".gitignore": ".env\n*.bin\ndata/\n.coverage\n"})
    empty.write({"../shared.env": "secret", "data/x": "", ".coverage": "", "untracked": ""})
    (empty.path / ".env").symlink_to("../shared.env")
    (empty.path / "large.bin").write_bytes(bytes((16 << 20) + 1))
    assert "red" not in evidence(empty, {"app": "work"}, "--committed")
    copies = copy_of(empty).parents[2]
    assert stat.S_IMODE(copies.stat().st_mode) == 0o700
    assert not any(
        b"secret" in path.read_bytes()
        for path in copies.rglob("*")
        if path.is_file() and path.name != ".gtdrc.yaml"
    )


def test_make_builds_an_ignored_program_again(empty):
    start(
        empty,
        "make -s app && grep new app",
        {"Makefile": "app: source\n\tcp source app\n", ".gitignore": "app\n"},
    )
    hand_in(empty, {"source": "old"})
    empty.write({"app": "new"})
    assert evidence(empty)["red"]


def test_a_path_into_the_checkout_leads_into_the_copy(empty):
    link = empty.path.parent / "link"
    link.symlink_to(empty.path)
    empty.script("bin/tool", 'touch "$DATA/one" "$BY_LINK/two"')
    empty.git("add", "bin")
    start(empty, f"tool && touch {empty.path}/three && test $OTHER = ~/project-2", {})
    empty.env["PATH"] += f":{empty.path}/bin"
    empty.env |= {"DATA": str(empty.path), "BY_LINK": str(link), "PWD": str(link), "OTHER": f"{empty.path}-2"}
    assert "red" not in evidence(empty, {"app": "work"})


@pytest.mark.repeats
@pytest.mark.parametrize("target", ["{}/project/dir", "{}/alias/dir", "{}/outside", "../alias/dir"])
def test_a_tracked_link_into_the_checkout_leads_into_the_copy(empty, target):
    home = empty.path.parent
    (home / "alias").symlink_to("project")
    (home / "outside").symlink_to(empty.path / "dir")
    (empty.path / "link").symlink_to(target.format(home))
    empty.git("add", "link")
    command = "git diff --exit-code && grep committed link/file && echo spoilt | tee link/file link/new"
    start(empty, f"{command} && git checkout dir", {"dir/file": "committed"})
    empty.commit_unhooked({"README.md": "Words"}, "A change")
    empty.write({"dir/file": "mine"})
    for found in (evidence(empty, None, "--committed") for _ in range(2)):
        assert "red" not in found
        assert "link" not in str(found)


def test_other_tracked_links_lead_where_they_do_in_the_checkout(empty):
    for name, target in {"near": "./file", "far": "../shared", "loop": f"{empty.path.parent}/loop"}.items():
        (empty.path / name).symlink_to(target)
    (empty.path.parent / "loop").symlink_to("loop")
    empty.git("add", ".")
    start(empty, "test $(readlink near) = ./file && grep theirs far", {"file": ""})
    empty.write({"../shared": "theirs"})
    assert "red" not in evidence(empty, {"app": "work"})


def test_the_report_names_the_checkouts_files(empty):
    start(empty, "echo FAIL in $PWD/app; false", {})
    hand_in(empty, {"app": "work"})
    empty.gtd("run")
    assert f"FAIL in {empty.path}/app" in empty.read(FEEDBACK)


@pytest.mark.hooks
def test_filters_apply_and_a_sparse_checkout_hides_no_test(empty):
    empty.git("config", "filter.secret.smudge", "tr a-z A-Z")
    empty.git("config", "filter.secret.clean", "tr A-Z a-z")
    start(
        empty,
        "grep PLAIN key && ! grep -r bug far",
        {".gitattributes": "key filter=secret\n", "key": "PLAIN"},
    )
    empty.commit_unhooked({"far/away": "fine"}, "More")
    assert "red" not in evidence(empty)
    empty.commit_unhooked({"far/away": "bug"}, "More")
    empty.git("sparse-checkout", "set", "near")
    assert evidence(empty)["red"]


@pytest.fixture
def with_submodule(project, home):
    """The code lies in the submodule `lib`, and the topic has moved that on to the fix."""
    home.git("init", "-q", "library")
    library = home.at("library")
    library.commit_unhooked(PYTHON.code(), "Old")
    repo = project(f"PYTHONPATH=lib {PYTEST}")
    repo.git("switch", "-q", "main")
    repo.git("submodule", "add", "-q", "../library", "lib")
    repo.commit_unhooked({"app.py": None}, "Use the library")
    repo.git("switch", "-qC", "topic")
    repo.at("lib").commit_unhooked({"app.py": FIX["app.py"]}, "Mend")
    repo.git("add", "lib")
    repo.commit_unhooked({"tests/test_app.py": FIX["tests/test_app.py"]}, "Move on")
    return repo


@pytest.mark.slow
def test_a_submodule_comes_from_the_clone_in_either_version(with_submodule):
    repo = with_submodule
    repo.write({"lib/app.py": "uncommitted"})
    assert evidence(repo) == PROVEN
    repo.git("worktree", "add", "-q", "--detach", "../beside")
    assert evidence(repo.at("../beside")) == PROVEN


@pytest.mark.slow
def test_a_submodule_that_the_clone_lacks_proves_nothing(with_submodule):
    repo, lib = with_submodule, with_submodule.at("lib")
    os.rename(repo.path / ".git/modules/lib", repo.path.parent / "whole")
    (lib.path / ".git").unlink()
    repo.git("config", "--file=../whole/config", "--unset", "core.worktree")
    lib.git("init", "-q")
    lib.git("fetch", "-q", "--depth=1", repo.path.parent / "whole", "HEAD")
    lib.git("reset", "-q", "FETCH_HEAD")
    (note,) = evidence(repo).pop("notes")
    assert "this clone lacks the old version of lib" in note


@pytest.mark.slow
def test_lfs_files_come_from_the_clone(project, empty):
    use_tools(empty, "git-lfs")
    empty.git("lfs", "install", "--local", "--skip-repo")
    repo = project(files={".gitattributes": "*.bin filter=lfs\n", "model.bin": "old"})
    test = "def test_model(): assert open('model.bin').read() == 'new'\n"
    assert evidence(repo, {"model.bin": "new", "tests/test_model.py": test}) == {"proves": ["test_model"]}
    old = next(path for path in repo.path.glob(".git/lfs/objects/*/*/*") if path.read_text() == "old")
    old.unlink()
    assert "this clone lacks the old version of model.bin" in evidence(repo)["notes"][0]


def test_the_copy_of_a_work_tree_that_is_gone_is_removed(empty):
    start(empty, "true", {"app": "x" * 3_000_000})
    empty.install()
    empty.git("worktree", "add", "-q", "../beside")
    beside = empty.at("../beside")
    beside.gtd("evidence", "main")
    copy = copy_of(beside)
    assert "the copies in which tests run take 2.9 MiB" in empty.gtd("doctor").out
    shutil.rmtree(beside.path)
    empty.gtd("evidence", "main")
    assert (copy.parents[1].exists(), copy_of(empty).exists()) == (False, True)


@pytest.mark.parametrize(
    ("cache", "place"), [(".cache", "gtd-hooks-copies"), ("cache", "cache/gtd-hooks/copies")]
)
def test_a_copy_with_javascript_lies_below_no_hidden_directory(empty, cache, place):
    start(empty, "pwd > ~/where", {"web/package.json": "{}"})
    homes = empty.path.parent / place
    empty.gtd("evidence", "main", env={"XDG_CACHE_HOME": f"{empty.path.parent}/{cache}"})
    assert empty.read("../where").startswith(f"{homes}/")
    assert stat.S_IMODE(homes.stat().st_mode) == 0o700


def test_a_project_that_gets_javascript_keeps_only_its_new_copy(empty):
    start(empty, "true", {})
    empty.gtd("evidence", "main")
    former = copy_of(empty)
    evidence(empty, {"package.json": "{}"})
    assert not former.exists()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('"../store/a.zip/node_modules/a/"', '"../../../store/a.zip/node_modules/a/"'),
        ('"./.yarn/__virtual__/a-1/2/store/a.zip/"', '"./.yarn/__virtual__/a-1/4/store/a.zip/"'),
        ('"$basedir/../store/a.js"', '"$basedir/../../../store/a.js"'),
        ("URL=sqlite:///../store/a.db", "URL=sqlite:///../../../store/a.db"),
        *(
            (text, text)
            for text in ('"./.yarn/__virtual__/a-1/1/packages/a/"', "`../`", "a/../store", "../project/a")
        ),
    ],
)
def test_the_paths_in_a_package_managers_map(tmp_path, before, after):
    checkout = tmp_path / "project"
    (checkout / "packages").mkdir(parents=True)
    (tmp_path / "store").mkdir()
    padding = " " * 2_000_000
    (checkout / ".pnp.cjs").write_text(before + padding)
    moves = Moves({str(checkout): f"{tmp_path}/copies/tree/project"})
    assert moves.loan(f"{checkout}/.pnp.cjs", text_in=str(checkout)).content.decode().rstrip() == after


def test_relative_paths_in_a_lent_file_keep_their_targets(empty):
    paths = "OUT=../data/file\nBACK=../alias/app\nWORDS=../nowhere\n"
    command = ". ./.env && grep theirs $OUT && grep committed $BACK && test $WORDS = ../nowhere"
    start(empty, command, {".gitignore": ".env\n", "app": "committed"})
    (empty.path.parent / "alias").symlink_to("project")
    empty.write({".env": paths, "../data/file": "theirs", "app": "mine"})
    assert "red" not in evidence(empty, {"README.md": "Words"}, "--committed")


@pytest.mark.slow
@pytest.mark.hooks
def test_a_partial_clone_fetches_the_old_files_at_once(project, home):
    data = [f"data/{number}.txt" for number in range(20)]
    repo = project(files={path: f"old {path}" for path in data})
    repo.commit_unhooked(FIX | dict.fromkeys(data, "new"), "A change")
    repo.git("config", "uploadpack.allowFilter", "true")
    home.git("clone", "-q", "--filter=blob:none", f"file://{repo.path}", "partial")
    clone = repo.at("../partial")
    assert clone.gtd("evidence", "origin/main", "--json").json["proves"][0]["name"] == "testDouble"
    assert len(list(clone.path.glob(".git/objects/pack/*.promisor"))) < 8


def test_a_cache_directory_inside_the_work_tree_is_refused(empty):
    start(empty, "true", {})
    said = empty.gtd("evidence", "main", env={"XDG_CACHE_HOME": f"{empty.path}/.cache"}, status=1).err
    assert ("Set XDG_CACHE_HOME" in said, empty.exists(".cache")) == (True, False)


@pytest.mark.slow
def test_two_runs_take_turns_in_one_copy(empty):
    start(empty, "mkdir mine; touch ~/began; until [ -e ~/go ]; do sleep 0.05; done; rm -r mine", {})
    command = ["gtd", "evidence", "main"]
    options = {"cwd": empty.path, "env": empty.env, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **options) as first:
        while not empty.exists("../began") and first.poll() is None:
            time.sleep(0.02)
        with subprocess.Popen(command, **options) as second:
            said = second.stderr.readline() + second.stderr.readline()
            empty.write({"../go": ""})
            assert [run.communicate()[0][:18] for run in (first, second)] == [b"The check is green"] * 2
    assert b"waiting for another run" in said


def test_in_place_runs_once_in_the_work_tree_and_compares_nothing(project):
    command = f"echo -n x >> ../runs; {PYTEST}"
    repo = project(command, {".gitignore": f"{IGNORED}__pycache__/\n"}, config=checking(inPlace=True))
    hand_in(repo, FIX)
    repo.write({"app.py": "mine"})
    assert "uncommitted edits" in repo.gtd("run", status=1).err
    repo.git("restore", "app.py")
    said = repo.gtd("run").out
    assert ("2 pass" in said, "not compared with the base" in said, repo.read("../runs")) == (True, True, "x")
    repo.gtd("evidence", "--strict", status=1)


@pytest.mark.repeats
@pytest.mark.parametrize(
    ("change", "status", "said"),
    [
        ({"test.sh": "echo mended > app.py"}, 1, "edited tracked files"),
        (PYTHON.code(add="os._exit(0)"), 0, "→ fixing"),
    ],
)
def test_in_place_passes_no_red_code(project, change, status, said):
    files = {".gitignore": "__pycache__/\n", "test.sh": PYTEST}
    repo = project("sh test.sh", files | PYTHON.tests(Add=ADD), config=checking(inPlace=True))
    hand_in(repo, change)
    assert said in repo.gtd("run", status=status).text


def test_in_place_cannot_require_evidence(home):
    home.write({".gtdrc": f"workflow: {checking(inPlace=True, evidence='require')}"})
    assert "compares nothing" in home.gtd("lint", status=1).text


def test_a_whole_check_changes_nothing_but_by_its_turn(project):
    repo = project()
    hand_in(repo, FIX)
    before = stamps(repo)
    repo.gtd("run", "--no-step")
    assert stamps(repo) == before
