"""`cargo test` and cargo-nextest name each test in their output, unless they are given -q."""

import os
import re
from collections import Counter
from functools import cached_property
from pathlib import PurePath
from typing import ClassVar

from gtd_hooks.evidence.results import Outcome, Results, Test, numbered
from gtd_hooks.evidence.runners.reader import Reader

_CARGO = r"\b(cargo|CARGO[)}])( \+\S+)? +"
_LINE = re.compile(
    r"^ +Running (?:[^`].* \(|`(?:.* )??)(?P<program>[^ `()]*/deps/[^ `()/]+)[ `)]"
    r"|^ +(?P<docs>Doc-tests \S+)$"
    r"|^test (?P<test>.+?)(?: \(line (?P<line>\d+)\))?(?: - (?:should panic|compile|compile fail))?"
    r" \.\.\. (?P<outcome>ok|FAILED|ignored)|^(?P<began>running \d+ tests?)$|^test result: ",
    re.MULTILINE,
)
_OUTCOMES = {"ok": Outcome.PASSED, "FAILED": Outcome.FAILED, "ignored": Outcome.SKIPPED}
_NOT_COMPILED = re.compile(r"^error: could not compile `", re.MULTILINE)
_ERROR = re.compile(r"^error.*", re.MULTILINE)

_NEXTEST_STARTS = re.compile(r"^ +Starting \d+ tests? across ", re.MULTILINE)
_NEXTEST_LINE = re.compile(r"^ {0,10}([A-Z][A-Z\d +/-]*) \[[ \d.s]*\] (?:\([^)]*\) )?(\S+) +(\S+)$", re.M)
_NEXTEST_OUTCOMES = {"PASS": Outcome.PASSED, "LEAK": Outcome.PASSED, "SKIP": Outcome.SKIPPED}

# In a run of our own, the other targets and the rest of the command must run too.
_GOING_ON = """\
case " $* " in *" test "* | *" nextest run "*)
    case " $* " in *"fail-fast "* | *" --max-fail"*) is_set=1 ;; *) is_set= ;; esac
    for word; do
        shift
        set -- "$@" "$word"
        case $is_set$word in test | run) is_set=1; set -- "$@" --no-fail-fast ;; esac
    done
    cargo "$@"
    exit 0
esac"""


class CargoReader(Reader):
    RUNNERS: ClassVar = {"cargo": rf"{_CARGO}test\b", "nextest": rf"{_CARGO}nextest run\b"}

    def prepare(self) -> dict[str, str]:
        return {"NEXTEST_STATUS_LEVEL": "skip"} if self._packages else {}

    def shims(self) -> dict[str, str]:
        return {"cargo": _GOING_ON} if self.launch.selection and self._packages else {}

    def read(self, output: str, into: Results) -> None:
        if not self.launch.files_named("Cargo.toml"):
            return
        self._read_cargo_test(output, into)
        for run in _NEXTEST_STARTS.split(output)[1:]:
            self._read_nextest(run, into)
        # If one target does not compile, cargo runs none.
        if _NOT_COMPILED.search(output):
            into.runners += [] if into.runners else ["cargo"]
            into.unloaded[""] = _ERROR.findall(output)[0]

    def _read_cargo_test(self, output: str, into: Results) -> None:
        targets = self._lines_by_target(output)
        into.runners += ["cargo"] if targets else []
        for file, lines in targets:
            seen = Counter[Test]()
            results = [line for line in lines if line["test"]]
            for line in sorted(results, key=lambda line: int(line["line"] or 0)):
                test = numbered(Test(file, line["test"]), seen)
                into.add(test, _OUTCOMES[line["outcome"]], is_inline=_is_inline(file))
            if lines and not lines[-1][0].startswith("test result"):
                into.broke_off.add(file)

    def _lines_by_target(self, output: str) -> list[tuple[str, list[re.Match[str]]]]:
        targets: list[tuple[str, list[re.Match[str]]]] = []
        for line in _LINE.finditer(output):
            if line["program"] or line["docs"]:
                targets.append((line["docs"] or self._source_of(line["program"]), []))
            elif targets:
                targets[-1][1].append(line)
        return targets

    def _read_nextest(self, output: str, into: Results) -> None:
        """A test that is tried again has a line for each try. The last one counts."""
        into.runners.append("nextest")
        lines, summary, _ = output.partition(" Summary [")
        statuses = {(binary, name): status for status, binary, name in _NEXTEST_LINE.findall(lines)}
        for (binary, name), status in statuses.items():
            file, outcome = self._file_of(binary), _NEXTEST_OUTCOMES.get(status.split()[-1], Outcome.FAILED)
            into.add(Test(file, name), outcome, is_inline=_is_inline(file))
        if not summary:
            into.broke_off.add("nextest")

    def _source_of(self, program: str) -> str:
        """The output does not say which crate a program is of. rustc's list of its sources does."""
        places = [os.path.dirname(path) for path in self.launch.files_named("Cargo.toml")]
        for place in places:
            if first := re.search(r": (\S+)", self.launch.read(os.path.join(place, f"{program}.d"))):
                roots = [place, *map(str, PurePath(place).parents), *places]
                paths = (os.path.normpath(os.path.join(root, first[1])) for root in roots)
                return next((path for path in paths if path in self._files), first[1])
        return os.path.basename(program).rpartition("-")[0]

    def _file_of(self, binary: str) -> str:
        """`binary` is a package's name, or `package::target`."""
        package, _, target = binary.partition("::")
        usual = [f"tests/{target}.rs", f"tests/{target}/main.rs"] if target else ["src/lib.rs"]
        usual += ["src/main.rs"] if target == f"bin/{package}" else []
        paths = (os.path.join(self._packages.get(package, ""), path) for path in usual)
        return next((path for path in paths if path in self._files), binary)

    @cached_property
    def _files(self) -> set[str]:
        return set(self.launch.files)

    @cached_property
    def _packages(self) -> dict[str, str]:
        """The directory of each, by its name."""
        texts = {
            os.path.dirname(path): self.launch.read(path) for path in self.launch.files_named("Cargo.toml")
        }
        named = {place: re.search(r'^name\s*=\s*"(.+)"', text, re.M) for place, text in texts.items()}
        return {name[1]: place for place, name in named.items() if name}


def _is_inline(file: str) -> bool:
    return (
        file.startswith("Doc-tests ") or "::bin/" in file or not re.search(r"(^|/)tests?(/|\.rs$)|::", file)
    )
