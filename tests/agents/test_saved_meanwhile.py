"""What is saved while the agent works, and ignored data, outlive whatever the agent does."""

import os
import re
import signal
import time

import pytest

from gtd_hooks.agents import ignored_data, lookout, safekeeping
from gtd_hooks.keeping import copies, held, versions
from gtd_hooks.keeping.likeness import thrown_away
from tests.agents.driving import GOOD, has_ended, until_held, wait_until
from tests.agents.sessions import Chat, built
from tests.agents.test_both_drivers import by_a_session, drive  # noqa: F401
from tests.support.playing import Game

DATABASE = b"rows" * (3 << 18)


def get_back(repo, said, status=0):
    commands = re.findall(r"To get (?:it|them) back: (.*)", said)
    assert commands, said
    return repo.run("sh", "-ec", "\n".join(commands), status=status)


def lookout_of(repo):
    return int(repo.read(".git/gtd/lookout").split()[0])


# Whole turns


@pytest.mark.slow
def test_what_was_saved_and_then_discarded_is_named_in_one_line(building, drive):  # noqa: F811
    saves = "echo my note >> README.md; echo my draft > draft.md; echo first > src/app.py"
    discard = "git checkout -- .; git clean -fd -e app.py; echo second >> src/app.py"
    said = drive(building, f"{saves}; {until_held('my note', 'my draft', 'first')}; {discard}")
    (line,) = (line for line in said.splitlines() if "back:" in line or "warning" in line)
    assert line.startswith("A version of README.md, draft.md was thrown away during the agent's turn.")
    assert (building.state, built(building)) == ("review", ["src/app.py"])
    get_back(building, said)
    assert (building.read("README.md"), building.read("draft.md")) == ("readme\nmy note\n", "my draft\n")


@pytest.mark.slow
def test_the_newest_version_is_put_back(building, drive):  # noqa: F811
    building.write({"README.md": "older\n"})
    said = drive(building, f"echo newer >> README.md; {until_held('newer')}; git checkout -- .; {GOOD}")
    assert "It is put back as it was last seen" in said and "back:" not in said
    assert (building.read("README.md"), built(building)) == ("older\nnewer\n", ["src/app.py"])


@pytest.mark.repeats
def test_ignored_data_outlives_a_clean(building, drive):  # noqa: F811
    data = {"dev.db": DATABASE, "uploads/a b/it's\n.test.js": b"upload", "uploads/out/run.log": b"log"}
    made = ["node_modules/a/index.js", "build/app", "env/pyvenv.cfg", "env/lib/a.py", ".coverage"]
    ignoring = "dev.db\nuploads/\nnode_modules/\nbuild/\nenv/\n.coverage\n"
    building.write({".git/info/exclude": ignoring, **data, **dict.fromkeys(made, "x")})
    (building.path / "uploads").chmod(0o700)
    inode = (building.path / "dev.db").stat().st_ino
    said = drive(building, f"find .git -name '*.js' > ../found; git clean -fdx; {GOOD}")
    assert "Ignored data was removed or replaced during the agent's turn: dev.db, uploads/. To" in said
    assert (building.read("../found"), list(building.path.glob(".git/**/*.js"))) == ("", [])
    get_back(building, said)
    assert {path: (building.path / path).read_bytes() for path in data} == data
    assert (building.path / "dev.db").stat().st_ino == inode
    assert (building.path / "uploads").stat().st_mode & 0o777 == 0o700
    assert not any(map(building.exists, made))


@pytest.mark.slow
def test_holding_ignored_data_leaves_no_trace(empty):
    Game(empty, "quick", files={".gitignore": "*.db\n"})
    empty.write({"dev.db": "rows"})
    os.utime(empty.path / "dev.db", (10**9, 10**9))
    empty.gtd("start", "An idea")
    time.sleep(1)  # The time of a commit is in whole seconds.
    said = by_a_session(empty, "echo good > app")
    assert (empty.state, "dev.db" in said + empty.git("log")) == ("await-review", False)
    assert (empty.path / "dev.db").stat().st_nlink == 1


def test_the_lookout_ends_with_the_turn(quick):
    chat = Chat(quick)
    chat.send()
    pid = lookout_of(quick)
    assert not has_ended(pid)
    chat.stop()
    wait_until(lambda: has_ended(pid))
    assert "warning" not in chat.shown


def test_a_lookout_that_was_killed_is_no_secret(quick):
    chat = Chat(quick)
    chat.send()
    os.killpg(lookout_of(quick), signal.SIGKILL)
    wait_until(lambda: has_ended(lookout_of(quick)))
    chat.stop()
    assert "was not kept: the process that keeps versions was killed" in chat.shown


@pytest.mark.slow
def test_versions_outlive_a_loop_that_is_killed_and_its_lookout_does_not(building):
    agent = f"echo my draft > draft.md; {until_held('my draft')}; cp .git/gtd/lookout ..; rm draft.md"
    building.gtd("loop", "--command", f"{agent}; kill -9 $PPID; sleep 60", status=-9)
    wait_until(lambda: has_ended(int(building.read("../lookout"))))
    said = building.gtd("loop", "--once", "--command", GOOD).text
    get_back(building, said)
    assert (building.read("draft.md"), "warning" in said) == ("my draft\n", False)


# Single steps, with no clock


class Turn:
    """`then` runs each script, and has the lookout look after it."""

    def __init__(self, sandbox, repo, capsys):
        self.sandbox, self.repo, self.capsys = sandbox, repo, capsys
        sandbox.write({".git/info/exclude": "*.db*\ndata/\n.env\n.idea/\n"})

    def begin(self, files=None, mine=()):
        self.sandbox.write(files or {})
        self.head = self.sandbox.head
        self.before = safekeeping.hold(self.repo, self.head, mine, [], None)
        self.lookout = lookout.Lookout(self.repo, "refs/heads/main", self.head)
        return self

    def then(self, *scripts):
        for script in scripts:
            self.sandbox.run("bash", "-ec", script)
            self.unheld = self.lookout.look(lambda: None)
        return self

    def end(self):
        safekeeping.put_back(self.repo, self.head, self.before)
        safekeeping.save_what_went(self.repo, self.head, self.before)
        safekeeping.release(self.repo)
        return self.capsys.readouterr().out


@pytest.fixture
def turn(unhooked, opened, capsys):
    return Turn(unhooked, opened(unhooked), capsys)


@pytest.mark.parametrize(
    ("base", "history", "now", "named"),
    [
        ("a", ["a|mine"], "a", [0]),
        ("", ["mine"], "", [0]),
        ("", ["mine"], "something else", [0]),
        ("a", ["a|mine"], "a|its own work", [0]),
        ("a|b", ["a"], "a|b|its own work", [0]),
        ("a", ["a|one", "a|one|two"], "a", [1]),
        ("a", ["a|its", "a|its|mine"], "a|its|more work", [1]),
        ("a", ["a|mine", "a|mine|its"], "a|its", [0]),
        ("limit = 10", ["limit = 20", "limit = 30"], "limit = 10|more", [1]),
        ("a", ["a|mine"], "a|mine|more", []),
        ("a", ["a|mine"], "first|a|between|mine", []),
        ("", ["one"], "one, and a long way on", []),
        ("a|b|c", ["a|b"], "a", []),
        ("return 0", ["return 1"], "return 2", []),
        ("", ["import os|one|two"], "one|two", []),
        ("", ["x='1'"], '    x = "1"\r', []),
    ],
)
def test_which_versions_count_as_thrown_away(base, history, now, named):
    base, now, *history = (text.replace("|", "\n").encode() for text in (base, now, *history))
    assert thrown_away(base, history, now, first_is_a_persons=False) == named


def test_one_line_that_is_surely_a_persons_counts():
    assert thrown_away(b"", [b"one\ntwo\nthree"], b"one\ntwo", first_is_a_persons=True) == [0]


@pytest.mark.parametrize(
    "scripts",
    [
        ["echo more >> mine"],
        ["echo new > a", "mv a b"],
        ["echo new >> README.md", "git stash -q", "git stash pop -q"],
        ["echo new > a", "git add a; git commit -qm x"],
        ["mv data/a data/b"],
        ["printf ROWS | dd of=big.db conv=notrunc"],
        ["rm big.db-wal"],
        ["cp big.db new; mv new big.db"],
        ["echo 2 > new; mv new .idea/state"],
    ],
    ids=lambda scripts: scripts[-1],
)
def test_what_is_not_lost_gets_no_line(turn, scripts):
    files = {"mine": "mine\n", "data/a": "a", "big.db": DATABASE, "big.db-wal": "rows", ".idea/state": "1"}
    assert turn.begin(files, ["mine"]).then(*scripts).end() == ""


def test_a_version_that_was_edited_further_is_kept_all_the_same(turn, unhooked):
    assert turn.begin().then("echo limit = 10 > a", "echo limit = 20 > a").end() == ""
    assert unhooked.run("tar", "-xOf", ".git/gtd/saved/edited/1.tar", "a").out == "limit = 10\n"


def test_each_version_that_was_thrown_away_comes_back(turn, unhooked):
    get_back(unhooked, turn.begin().then("echo one > a", "echo other > a", "rm a").end())
    assert (unhooked.read("a.~1~"), unhooked.read("a")) == ("one\n", "other\n")


def test_a_version_that_did_not_stand_is_not_held(turn, unhooked):
    turn.begin().sandbox.write({"a": "scratch"})
    turn.lookout.look(lambda: unhooked.write({"a": "other scratch"}))
    assert turn.then("rm a").end() == ""


@pytest.mark.parametrize(
    ("path", "hiding", "discard"),
    [
        ("README.md", "git commit -qam swept", "git reset -q --hard HEAD^"),
        ("src/base.py", "true", "git show HEAD:src/base.py > src/base.py"),
        ("lib/README.md", "true", "git -C lib checkout -q ."),
        ("data/new", "true", "git clean -qfdx"),
    ],
    ids=["committed", "assumed unchanged", "in an inner repository", "ignored"],
)
def test_a_version_that_git_status_does_not_show(turn, unhooked, path, hiding, discard):
    unhooked.git("clone", "-q", ".", "lib")
    unhooked.git("update-index", "--assume-unchanged", "src/base.py")
    said = turn.begin().then(f"mkdir data; echo mine >> {path}; {hiding}", discard).end()
    get_back(unhooked, said)
    assert unhooked.read(path).endswith("mine\n")


def test_what_a_checkout_has_left_is_not_put_back(turn, unhooked):
    unhooked.stage({"README.md": "staged\n"})
    turn.begin({"README.md": "staged\nmine\n"}, ["README.md"])
    said = turn.then("git checkout -q .", "git reset -q --hard").end()
    assert (unhooked.read("README.md"), "when the agent began" in said) == ("staged\nmine\n", True)


def test_an_older_version_that_the_newest_lacks_is_named_too(turn, unhooked):
    said = turn.begin({"mine": "my words"}, ["mine"]).then("echo other > mine", "rm mine").end()
    assert unhooked.read("mine") == "other\n"
    get_back(unhooked, said)
    assert unhooked.read("mine") == "my words"


def test_a_database_comes_back_with_its_journal(turn, unhooked):
    said = turn.begin({"dev.db": "old rows"}).then("echo new rows > dev.db-wal", "git clean -qfdx").end()
    get_back(unhooked, said)
    assert (unhooked.read("dev.db"), unhooked.read("dev.db-wal")) == ("old rows", "new rows\n")


def test_a_small_database_comes_back_as_it_was_last_written(turn, unhooked):
    said = turn.begin({"dev.db": "old rows"}).then("printf NEW 1<> dev.db", "git clean -qfdx").end()
    get_back(unhooked, said)
    assert (unhooked.read("dev.db"), unhooked.read("dev.db.~1~")) == ("NEW rows", "old rows")


def test_getting_data_back_replaces_nothing(turn, unhooked):
    said = turn.begin({"dev.db": DATABASE}).then("rm dev.db; echo new > dev.db").end()
    assert "dev.db is there, and stays" in get_back(unhooked, said, status=1).err
    assert unhooked.read("dev.db") == "new\n"
    unhooked.write({"dev.db": None})
    get_back(unhooked, said)
    assert (unhooked.path / "dev.db").read_bytes() == DATABASE


def test_data_that_went_twice_is_saved_twice(turn, unhooked):
    said = turn.begin({"data/a": "real"}).then("echo junk > new; mv new data/a", "rm -r data").end()
    for line, text in zip(said.splitlines(), ["junk\n", "real"], strict=True):
        get_back(unhooked, line)
        assert unhooked.read("data/a") == text
        unhooked.write({"data/a": None})


def test_a_large_file_that_is_emptied_in_place_is_not_called_saved(turn):
    said = turn.begin({"dev.db": DATABASE}).then(": > dev.db").end()
    assert (
        said == "gtd: warning: dev.db was changed or removed while the agent worked, and we have no copy.\n"
    )


def test_a_huge_directory_crowds_out_no_other_data_and_is_named(turn, unhooked, monkeypatch):
    monkeypatch.setattr(ignored_data, "MOST_FILES", 4)
    turn.begin({f"data/{number}": "x" for number in range(9)} | {"z.db": DATABASE})
    said = turn.then("git clean -qfdx").end()
    assert "and so not all of data/." in said and "data/ was changed or removed" in said
    get_back(unhooked, said)
    assert (len(os.listdir(unhooked.path / "data")), unhooked.exists("z.db")) == (3, True)


def test_what_does_not_fit_is_held_and_saved_by_a_link(turn, unhooked, monkeypatch):
    for module in (held, versions):
        monkeypatch.setattr(module, "MOST_HELD_BYTES", 10)
    monkeypatch.setattr(copies, "_MOST_IN_AN_ARCHIVE", 10)
    turn.begin({"mine": "x" * 20}, ["mine"]).then("seq 20 > new")
    inode = (unhooked.path / "new").stat().st_ino
    get_back(unhooked, turn.then("git clean -qfd").end())
    assert (unhooked.read("mine"), (unhooked.path / "new").stat().st_ino) == ("x" * 20, inode)


def test_with_no_hard_links_data_is_copied_as_far_as_there_is_room(turn, unhooked, monkeypatch):
    def refuse(*_, **__):
        raise OSError(18, "Invalid cross-device link")

    monkeypatch.setattr(os, "link", refuse)
    monkeypatch.setattr(ignored_data, "MOST_HELD_BYTES", 100)
    said = turn.begin({"data/a": "small", "dev.db": DATABASE}).then("git clean -qfdx").end()
    assert "we keep no copy of dev.db" in said and "dev.db was changed or removed" in said
    get_back(unhooked, said)
    assert unhooked.read("data/a") == "small"


def test_what_a_turn_without_a_record_has_left_is_saved_by_the_next(turn, unhooked):
    turn.begin({"dev.db": DATABASE}).then("echo mine > a", "git clean -qfdx")
    get_back(unhooked, turn.begin().end())
    assert (unhooked.read("a"), unhooked.exists("dev.db")) == ("mine\n", True)
