"""`go test` names each test when GOFLAGS has -v. With -json, even `go list` would answer in JSON."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from gtd_hooks.evidence.results import Outcome, Results, Test
from gtd_hooks.evidence.runners.reader import MOST_IN_A_VARIABLE, Reader

_LINE = re.compile(
    r"^=== RUN +(?P<began>\S+)$|--- (?P<outcome>PASS|FAIL|SKIP): (?P<test>\S+) \(\d|^(?P<finished>PASS)$"
    r"|^(?P<verdict>ok  |FAIL|\?   )\t(?P<package>[^\s]+)(?P<rest>.*)",
    re.MULTILINE,
)
_OUTCOMES = {"PASS": Outcome.PASSED, "FAIL": Outcome.FAILED, "SKIP": Outcome.SKIPPED}
_ERROR = re.compile(r"^\S+\.go:\d+.*", re.MULTILINE)


class Go(Reader):
    def is_named(self) -> bool:
        return any(re.search(r"\b(go|GO[)}]) +test\b", text) for text in self.launch.texts)

    def prepare(self) -> dict[str, str]:
        if not self._may_run():
            return {}
        flags, selection = [self._own_flags(), "-v", "-count=1"], self.launch.selection
        if selection and selection.wanted is not None:
            names = {test.name.partition("/")[0] for test in selection.wanted if test.file.endswith(".go")}
            flags += [run] if len(run := f"-run=^({'|'.join(sorted(names))})$") < MOST_IN_A_VARIABLE else []
        return {"GOFLAGS": " ".join(filter(None, flags))}

    def read(self, output: str | None, into: Results) -> None:
        if not (output and self._may_run()):
            return
        files: dict[str, list[str]] = {}
        for path in self.launch.files():
            if path.endswith("_test.go"):
                files.setdefault(os.path.dirname(path), []).append(path)
        # A package's lines come together, and its name comes last.
        outcomes: dict[str, Outcome] = {}
        has_finished, error = False, _ERROR.search(output)
        for line in _LINE.finditer(output):
            if line["package"] is None:
                has_finished = has_finished or bool(line["finished"])
                if name := line["began"] or line["test"]:
                    outcomes[name] = _OUTCOMES[line["outcome"] or "FAIL"]
                continue
            into.are_read = True
            own = (
                []
                if "[no test files]" in line["rest"]
                else files.get(_directory_of(line["package"], files), [])
            )
            if "failed]" in line["rest"]:
                into.unloaded |= dict.fromkeys(own, error[0] if error else line[0])
            elif line["verdict"] == "ok  " and not has_finished:
                into.broke_off.add(line["package"])
            homes = {name: path for path in own if outcomes for name in self._tests_in(path)}
            for name, outcome in outcomes.items():
                into.add(Test(homes.get(name.partition("/")[0], line["package"]), name), outcome)
            outcomes, has_finished = {}, False

    def _may_run(self) -> bool:
        return self.is_named() or os.path.exists(os.path.join(self.launch.root, "go.mod"))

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

    def _tests_in(self, path: str) -> list[str]:
        file = Path(self.launch.root, path)
        return re.findall(r"^func +(\w+)", file.read_text(errors="replace"), re.M) if file.is_file() else []


def _directory_of(package: str, directories: dict[str, list[str]]) -> str:
    """The longest that the package's name ends with."""
    parts = package.split("/")
    return next((end for start in range(len(parts)) if (end := "/".join(parts[start:])) in directories), "")
