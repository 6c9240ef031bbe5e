"""`go test` names each test when it is given -v. A shim adds that, so that the tests' own `go` lacks it."""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

from gtd_hooks.evidence.results import Outcome, Results, Test
from gtd_hooks.evidence.runners.reader import MOST_IN_A_VARIABLE, Reader
from gtd_hooks.evidence.runners.shims import HIDING

# Only `go test` heeds these. With -v, `go run` would print the names of packages.
_IN_THE_VARIABLE = "-test.v -count=1"
# Ours go after -C, which must come first, and before the user's flags, which beat them.
_SHIM = """\
case "$1 $2 $3" in
    "test -C "*) place=$3; shift 3; set -- test -C "$place" {flags} "$@" ;;
    "-C "*" test") place=$2; shift 3; set -- test -C "$place" {flags} "$@" ;;
    "test -C="*) place=$2; shift 2; set -- test "$place" {flags} "$@" ;;
    "test "*) shift; set -- test {flags} "$@" ;;
esac
if [ "$1" = test ]; then {hiding}; {start}; fi"""
_LINE = re.compile(
    r"^=== RUN +(?P<began>\S+)$|--- (?P<outcome>PASS|FAIL|SKIP): (?P<test>\S+) \(\d|^(?P<finished>PASS|FAIL)$"
    r"|^(?P<verdict>ok  |FAIL|\?   )\t(?P<package>[^\s]+)(?P<rest>.*)",
    re.MULTILINE,
)
# What our -v adds for the tests that pass. It would bury a failure.
GOES_WELL = re.compile(r"=== (RUN|PAUSE|CONT) | *--- PASS: ")
_FUNCTION = re.compile(r"(Test|Example|Fuzz)\w*(?=/|$)")
_OUTCOMES = {"PASS": Outcome.PASSED, "FAIL": Outcome.FAILED, "SKIP": Outcome.SKIPPED}
_ERROR = re.compile(r"^\S+\.go:\d+.*", re.MULTILINE)
_EVENT = re.compile(r'^\{"(?:Time|Action|ImportPath)".*\n?', re.MULTILINE)


class GoReader(Reader):
    RUNNERS: ClassVar = {"go": r"\b(go|GO[)}]) +test\b"}

    def prepare(self) -> dict[str, str]:
        """For a `go` that is not started through the shim. A recipe may hand the variable to `go build`."""
        if not self._may_run() or self.launch.mentions(r"\$[({]?GOFLAGS"):
            return {}
        return {"GOFLAGS": f"{self._own_flags()} {_IN_THE_VARIABLE}".strip()}

    def shims(self) -> dict[str, str]:
        selection, flags = self.launch.selection, ["-v", "-count=1"]
        if not self._may_run():
            return {}
        if selection and selection.wanted is not None:
            flags.append("-vet=off")  # The check's own run has done that.
            names = {name[0] for test in selection.wanted if (name := _FUNCTION.match(test.name))}
            run = f"-run=^({'|'.join(sorted(names))})$"
            flags += [run] if len(run) < MOST_IN_A_VARIABLE else []
        # In a run of our own, the rest of the command must run too.
        start = 'go "$@"; exit 0' if selection else 'exec go "$@"'
        return {"go": _SHIM.format(flags=shlex.join(flags), hiding=HIDING, start=start)}

    def read(self, output: str, into: Results) -> None:
        if not self._may_run():
            return
        output, found = _without_json(output), Results()
        lines, error = list(_LINE.finditer(output)), _ERROR.search(output)
        # A package's lines come together, and its name comes last.
        own: list[re.Match[str]] = []
        for line in lines:
            if line["package"] is None:
                own.append(line)
            else:
                self._read_package(line, own, error[0] if error else line[0], found)
                own = []
        # Where -v did not reach it, each package looks as if it had broken off.
        is_verbose = any(line["began"] or line["finished"] == "PASS" for line in lines)
        if is_verbose or found.unloaded or (lines and all(line["verdict"] == "?   " for line in lines)):
            into.merge(found)
            into.runners.append("go")

    def _read_package(
        self, end: re.Match[str], lines: list[re.Match[str]], error: str, into: Results
    ) -> None:
        package = end["package"]
        files = (
            [] if "[no test files]" in end["rest"] else self._test_files.get(self._directory_of(package), [])
        )
        if "failed]" in end["rest"]:
            into.unloaded |= dict.fromkeys(files or [""], error)
        elif end["verdict"] == "ok  " and not any(line["finished"] == "PASS" for line in lines):
            into.broke_off.add(package)
        elif end["verdict"] == "FAIL" and not (lines and lines[-1]["finished"] and not self._fails_fast):
            into.broke_off.add(package)  # A panic ends all tests of the package.
        functions = {
            path: re.findall(r"^func +(\w+)", self.launch.read(path), re.M) for path in files if lines
        }
        homes = {name: path for path, names in functions.items() for name in names}
        for name, outcome in _outcomes_in(lines):
            into.add(Test(homes.get(name.partition("/")[0], package), name), outcome)

    @cached_property
    def _fails_fast(self) -> bool:
        return self.launch.mentions("-failfast") or "-failfast" in self.launch.environment.get("GOFLAGS", "")

    @cached_property
    def _test_files(self) -> dict[str, list[str]]:
        files: dict[str, list[str]] = {}
        for path in self.launch.files:
            if path.endswith("_test.go"):
                files.setdefault(os.path.dirname(path), []).append(path)
        return files

    @cached_property
    def _modules(self) -> dict[str, str]:
        """The directory of each, by its name."""
        texts = {os.path.dirname(path): self.launch.read(path) for path in self.launch.files_named("go.mod")}
        named = {place: re.search(r'^module\s+"?([^\s"]+)', text, re.M) for place, text in texts.items()}
        return {name[1]: place for place, name in named.items() if name}

    def _directory_of(self, package: str) -> str:
        module = max((m for m in self._modules if f"{package}/".startswith(f"{m}/")), key=len, default="")
        return f"{self._modules.get(module, '')}{package.removeprefix(module)}".strip("/")

    def _may_run(self) -> bool:
        return self.is_named() or bool(self._modules)

    def _own_flags(self) -> str:
        """The variable would hide what `go env -w` has set."""
        environment = self.launch.environment
        go = shutil.which("go", path=environment.get("PATH"))
        if "GOFLAGS" in environment or go is None:
            return environment.get("GOFLAGS", "")
        asked = subprocess.run(
            [go, "env", "GOFLAGS"], env=environment, cwd="/", capture_output=True, text=True
        )
        return asked.stdout.strip()


def _outcomes_in(lines: list[re.Match[str]]) -> Iterator[tuple[str, Outcome]]:
    """A test that begins and does not end has failed."""
    running = set()
    for line in lines:
        if line["began"]:
            running.add(line["began"])
        elif line["test"]:
            running.discard(line["test"])
            yield line["test"], _OUTCOMES[line["outcome"]]
    yield from ((name, Outcome.FAILED) for name in sorted(running))


def _without_json(output: str) -> str:
    """`go test -json` wraps each line of the usual output, and mixes those of several packages."""
    packages: dict[str, list[str]] = {}
    for line in _EVENT.findall(output):
        with contextlib.suppress(ValueError):
            event = json.loads(line)
            packages.setdefault(event.get("Package", ""), []).append(event.get("Output", ""))
    return _EVENT.sub("", output) + "".join(text for texts in packages.values() for text in texts)
