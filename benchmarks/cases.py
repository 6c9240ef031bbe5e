"""What is measured."""

from __future__ import annotations

import sys
from itertools import pairwise
from pathlib import Path

from benchmarks.bench import CONFIG, STAGES, Case, Files, Project, runner_config
from gtd_hooks.agents.lookout import Lookout
from gtd_hooks.git.repo import Repo
from gtd_hooks.receipts.format import Receipt, Statement
from gtd_hooks.receipts.ssh import SigningKey

History = list[tuple[str, Files]]

NOTE = "Keep the note long enough for gitlint\n\nIt also wants a body of some length."
CODE = {"src/app.py": "def test_it():\n    pass\n"}
GREEN = "gtd(check): await-review\n\nGtd-Check: exit=0"
IDEA: History = [("gtd(human): building", {".gtd/TODO.md": "An idea\n"})]
BUILT: History = [*IDEA, ("gtd(agent): checking", CODE)]


def ordinary(count: int) -> History:
    return [(f"Commit {n}", {"log": f"{n}\n"}) for n in range(count)]


def tree(count: int, text: str) -> Files:
    return {f"src/{n // 10_000}/{n // 100 % 100}/{n}.txt": text for n in range(count)}


def long_cycle(turns: int) -> History:
    """Rounds of building, checking and asking for more, ending at building."""
    history = list(IDEA)
    for n in range(turns // 3):
        history += [("gtd(agent): checking", {"src/app.py": f"{n}\n"})]
        history += [(GREEN, {}), ("gtd(human): building", {})]
    return history


def commit_case(project: Project, head: str, expected: str, actor: str = "agent") -> Case:
    def restore() -> None:
        subject = project.run("git", "log", "-1", "--format=%s")
        if not subject.startswith(expected):
            raise RuntimeError(f"{project.path.name} committed {subject!r}, not {expected!r}")
        project.run("git", "update-ref", "HEAD", head)

    return Case(lambda: project.run("git", "commit", "-q", "--allow-empty", "-m", NOTE, actor=actor), restore)


def commit(
    home: Path,
    name: str,
    hooks: str,
    history: History,
    files: Files = CODE,
    into: str | None = "gtd(agent): checking",
) -> Case:
    """`hooks` is none, floor, native, gitlint, or a runner's name, alone or followed by " true"."""
    project = Project(home, name)
    runner, _, idle = hooks.partition(" ")
    is_runner = runner in ("pre-commit", "prek")
    setup = (
        [("Add hooks", {".pre-commit-config.yaml": runner_config(home, ours=not idle)})] if is_runner else []
    )
    head = project.import_history([*setup, *history])
    if is_runner:
        project.run(runner, "install")
    elif hooks == "native":
        project.run("gtd", "install")
    elif hooks == "gitlint":
        project.run("gitlint", "install-hook")
    elif hooks == "floor":
        for stage in STAGES:
            project.hook(stage, f"#!{sys.executable} -IS\n")
    project.stage(files)
    if into and into.startswith("gtd(check)"):
        project.run("gtd", "run", "--no-step")
    subject = into if into and (hooks == "native" or (is_runner and not idle)) else NOTE[:20]
    return commit_case(project, head, subject, actor=into[4:].partition(")")[0] if into else "human")


def everyday(home: Path) -> dict[str, Case]:
    start = ordinary(60)
    cases = {
        hooks: commit(home, hooks, hooks, start + IDEA)
        for hooks in (
            "none",
            "floor",
            "native",
            "pre-commit true",
            "pre-commit",
            "prek true",
            "prek",
            "gitlint",
        )
    }
    cases["idle"] = commit(home, "idle", "native", start, into=None)
    cases["first"] = commit(home, "first", "native", start, IDEA[0][1], "gtd(human): building")
    cases["message"] = commit(home, "message", "native", start + BUILT, {}, "gtd(check): await-review")
    reader = Project(home, "reader")
    reader.import_history(start + IDEA)
    reader.run("gtd", "install")
    reader.stage(CODE)
    return cases | {name: Case(lambda name=name: reader.run("gtd", name)) for name in ("status", "next")}  # type: ignore[misc]


def large(home: Path) -> dict[str, Case]:
    cases = {f"history {n}": commit(home, f"history{n}", "native", ordinary(n) + IDEA) for n in (10, 100_000)}
    for hooks in ("none", "native"):
        tracked = [("Add files", tree(100_000, "x\n")), *IDEA]
        cases[f"tracked {hooks}"] = commit(home, f"tracked-{hooks}", hooks, tracked)
        cases[f"staged {hooks}"] = commit(home, f"staged-{hooks}", hooks, IDEA, tree(10_000, "y\n"))
    return cases


def cycles(home: Path, turns: int) -> dict[str, Case]:
    project = Project(home, f"finished{turns}")
    history = [*long_cycle(turns), ("gtd(agent): checking", CODE), (GREEN, {})]
    project.import_history(history)
    project.run("git", "rm", "-q", ".gtd/TODO.md")
    project.run("gtd", "step", "human")
    project.stage({".gtd/COMMIT_MSG.md": "Finish\n"})
    project.run("git", "commit", "-qm", "gtd(agent): done")
    return {
        f"step {turns}": commit(home, f"cycle{turns}", "native", long_cycle(turns)),
        f"squash {turns}": Case(lambda: project.run("gtd", "squash"), lambda: project.run("gtd", "undo")),
        f"verify {turns}": Case(lambda: project.run("gtd", "verify")),
    }


def _timed(project: Project, *command: str, expected: str, then: tuple[str, ...] = ("true",)) -> Case:
    def act() -> None:
        if expected not in project.run(*command):
            raise RuntimeError(f"{command} in {project.path.name} did not say {expected!r}")

    return Case(act, lambda: project.run(*then))


def feedback(home: Path, pointers: int) -> Case:
    """Alike pointers, all ticked, with a note on every tenth."""
    head = "# Review: abc1234\n\n<!-- base: abc1234 -->\n\n## All\n\n"
    line = "- [ ] ./src/app.py#1 - check this\n"
    noted = (line.replace("[ ]", "[x]") * 10 + "  not this one\n") * (pointers // 10)
    project = Project(home, f"feedback{pointers}")
    project.import_history(
        [
            ("Switch", {".gtdrc.yaml": "workflow: default\n"}),
            ("gtd(check): await-review", {".gtd/REVIEW.md": head + line * pointers}),
            ("gtd(human): review-deciding", {".gtd/REVIEW.md": head + noted}),
        ]
    )
    return _timed(project, "gtd", "next", expected="not this one")


def agent_output(home: Path, lines: int) -> Case:
    project = Project(home, f"output{lines}")
    head = project.import_history(IDEA)
    (home / f"output{lines}.txt").write_text(f'{{"type": "text", "text": "{"cut off " * 12}\n' * lines)
    agent = f"cat ../output{lines}.txt; echo built > app"
    reset = ("git", "reset", "--hard", head)
    return _timed(project, "gtd-loop", "--once", "--command", agent, expected="→ checking", then=reset)


def keeping(home: Path) -> dict[str, Case]:
    """An agent's turn with 100,000 tracked files, and the same with 10,000 files of ignored data too."""
    project = Project(home, "keeping")
    files = tree(100_000, "x\n") | {".gitignore": "uploads/\n"}
    head = project.import_history([("Add files", files), *IDEA])
    uploads, away = project.path / "uploads", home / "uploads"
    for name in tree(10_000, ""):
        (away / name).parent.mkdir(parents=True, exist_ok=True)
        (away / name).write_text("An upload\n")
    repo = Repo(str(project.path), project.env)
    lookout = Lookout(repo, "HEAD", head)
    turn = _timed(
        project,
        *("gtd-loop", "--once", "--command", "echo built > app"),
        expected="→ checking",
        then=("git", "reset", "--hard", head),
    )
    look = Case(lambda: lookout.look(lambda: None), repo.close)

    def with_data(case: Case) -> Case:
        return Case(
            lambda: (away.rename(uploads), case.act()), lambda: (uploads.rename(away), case.restore())
        )

    return {
        "git status": Case(lambda: project.run("git", "status")),
        "turn": turn,
        "look": look,
        "turn with data": with_data(turn),
        "look with data": with_data(look),
    }


def large_source(home: Path, megabytes: int) -> dict[str, Case]:
    project = Project(home, f"source{megabytes}")
    source = "".join(f"value_{n:07} = compute({n:07})\n" for n in range(megabytes * 10**6 // 33))
    project.import_history(
        [*IDEA, ("gtd(agent): checking", {"src/big.py": source}), ("gtd(check): await-review", {})]
    )
    return {
        f"source {megabytes}": _timed(project, "gtd", "next", expected="review"),
        f"diff {megabytes}": _timed(project, "git", "diff", "HEAD~2", expected="big.py"),
    }


def inputs(home: Path) -> dict[str, Case]:
    cases = {f"feedback {size}": feedback(home, size) for size in (200, 2000)}
    cases |= {f"output {size}": agent_output(home, size) for size in (2000, 20_000)}
    return cases | large_source(home, 1) | large_source(home, 10)


def peak_megabytes(home: Path) -> float:
    """The largest resident size of any process in one step, git's too."""
    project = Project(home, "memory")
    project.import_history(IDEA)
    project.run("gtd", "install")
    project.run("gtd", "status")
    project.stage(CODE)
    probe = (
        "import os; pid = os.posix_spawnp('git', ['git', 'commit', '-qm', 'note'], os.environ);"
        "_, status, usage = os.wait4(pid, 0); assert status == 0; print(usage.ru_maxrss)"
    )
    size = int(project.run(sys.executable, "-IS", "-c", probe, actor="agent"))
    return size / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def receipts(home: Path, commits: int) -> Case:
    """Each commit was approved on the one before, and then all were rebased, which is the costly case."""
    project, key = Project(home, f"receipts{commits}"), home / f"key{commits}"
    project.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(key))
    setup = {".gtdrc.yaml": CONFIG + "approvals: {signers: ./signers}\n", **tree(200, "x\n")}
    setup["signers"] = f"b@example.invalid {key.with_suffix('.pub').read_text()}"
    edits = [{f"src/0/{n % 2}/{n % 200}.txt": f"{n}\n"} for n in range(commits)]
    project.import_history([("Require approvals", setup), *(("A change", files) for files in edits)])
    ids = [line.split() for line in project.run("git", "log", "--reverse", "--format=%H %T").split("\n")[1:]]
    signer, history = SigningKey(str(key), "ssh-keygen", project.env), []
    for ((base, old), (_, new)), files in zip(pairwise(ids), edits, strict=True):
        approved = Statement("human", base, old, new, ids[0][0])
        receipt = Receipt("b@example.invalid", approved, signer.sign([approved.signed_text])[0])
        history.append(("\n".join(["A change", "", *receipt.as_trailer]), files))
    rebased = Project(home, f"rebased{commits}")
    rebased.import_history([("Require approvals", setup), ("Move on", {"news": "1\n"}), *history])
    return _timed(rebased, "gtd", "verify", "--receipts", f"HEAD~{commits}..", expected=f"{commits} approved")


def evidence(home: Path) -> dict[str, Case]:
    """A suite of 20 files that take a second each. The change mends the code, and adds a test to one file."""
    project = Project(home, "evidence")
    project.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    tests = "import app, time\n" + "".join(f"def test_{n}(): time.sleep(0.2)\n" for n in range(5))
    files = {f"test_{n}.py": tests for n in range(20)} | {"app.py": "RIGHT = False\n"}
    files |= {".gitignore": "__pycache__/\n.pytest_cache/\n", ".gtdrc.yaml": CONFIG.replace("true", "pytest")}
    change = {"app.py": "RIGHT = True\n", "test_0.py": f"{tests}def test_new(): assert app.RIGHT\n"}
    turns = [("gtd(human): building", {".gtd/TODO.md": "x\n"}), ("gtd(agent): checking", change)]
    head = project.import_history([("Add a suite", files), *turns])

    def restore() -> None:
        assert "test_new fails without" in project.run("git", "log", "-1")
        project.run("git", "reset", "--hard", head)

    return {
        "bare suite": Case(lambda: project.run("pytest")),
        "evidence": Case(lambda: project.run("gtd", "run"), restore),
    }


def dependencies(home: Path, files: int) -> Case:
    """A command that does nothing, so that the time is that of resetting the copy, and of our start."""
    project = Project(home, f"dependencies{files}")
    sources = {f"src/{n // 20}/{n}.js": f"export default {n}\n" for n in range(500)}
    project.import_history([("Add", sources | {".gitignore": "node_modules\n"}), ("Edit", {"app": "1"})])
    for number in range(files):
        path = project.path / f"node_modules/package{number // 50}/lib{number % 5}/{number}.js"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("// Some code\n" * 1000)
    return _timed(project, "gtd", "evidence", "HEAD~", expected="The check is green")


def changed_lines(home: Path, lines: int) -> Case:
    """Each is a statement that gets a marker, and a test runs half of them."""
    project = Project(home, f"lines{lines}")
    project.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    code = "".join(f"def f{n}(a):\n    return a + {n}\n" for n in range(lines))
    test = f"import app\ndef test_it():\n    for n in range({lines // 2}): getattr(app, f'f{{n}}')(1)\n"
    files = {
        ".gtdrc.yaml": CONFIG.replace("true", "pytest"),
        "app.py": "",
        "test_old.py": "def test_a(): pass",
    }
    project.import_history([("Add", files), ("Edit", {"app.py": code, "test_app.py": test})])
    return _timed(project, "gtd", "evidence", "HEAD~", expected=f"no test runs app.py:{lines + 2}-")


def results(home: Path, tests: int) -> Case:
    """A command that only copies a report into place, so that the time is ours."""
    project = Project(home, f"results{tests}")
    rows = "".join(f'<testcase classname="C{n // 10}" name="t{n}"/>' for n in range(tests))
    config = "workflow: {extends: quick, states: {checking: {results: [out.xml]}}}\n"
    files = {".gtdrc.yaml": config + "vars: {testCommand: cp report out.xml}\n", ".gitignore": "out.xml\n"}
    project.import_history(
        [("Add", files | {"report": f"<testsuite>{rows}</testsuite>"}), ("Edit", {"app": "1"})]
    )
    return _timed(project, "gtd", "evidence", "HEAD~", expected=f"{tests} pass")
