"""`cargo test` and cargo-nextest name each test in their output, unless they are given -q."""

import os
import re
from collections import Counter
from functools import cached_property
from pathlib import PurePath
from typing import ClassVar

from gtd_hooks.evidence.results import Outcome, Results, Test, numbered
from gtd_hooks.evidence.runners.libtest import Batch, batches_in
from gtd_hooks.evidence.runners.reader import Reader

_CARGO = r"\b(cargo|CARGO[)}])( \+\S+)? +"
_NEXTEST_STARTS = re.compile(r"^ +Starting \d+ tests? across ", re.MULTILINE)
# A test program's name ends in a hash, wherever cargo keeps it. --verbose shows its whole command.
_TARGET = re.compile(
    r"^ +Running (?:[^`\n]*? \((?P<program>.+)\)$|`(?:.* )??(?P<word>[^ `\n]+-[0-9a-f]{16})[ `])"
    rf"|^ +(?P<docs>Doc-tests \S+)$|{_NEXTEST_STARTS.pattern}",
    re.MULTILINE,
)
_LINE_NUMBER = re.compile(r" \(line (\d+)\)$")
_NOT_COMPILED = re.compile(r"^error: could not compile `", re.MULTILINE)
_ERROR = re.compile(r"^error.*", re.MULTILINE)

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
        headings = list(_TARGET.finditer(output))
        for heading, end in zip(headings, [*(later.start() for later in headings[1:]), None], strict=False):
            program = heading["program"] or heading["word"]
            if (program or heading["docs"]) and (batches := list(batches_in(output[heading.end() : end]))):
                _read_target(heading["docs"] or self._source_of(program), batches, into)
                into.runners = ["cargo"]

    def _read_nextest(self, output: str, into: Results) -> None:
        """A test that is tried again has a line for each try. The last one counts."""
        into.runners.append("nextest")
        lines, _, totals = output.partition(" Summary [")
        statuses = {(binary, name): status for status, binary, name in _NEXTEST_LINE.findall(lines)}
        for (binary, name), status in statuses.items():
            file, outcome = self._file_of(binary), _NEXTEST_OUTCOMES.get(status.split()[-1], Outcome.FAILED)
            into.add(Test(file, name), outcome, is_inline=_is_inline(file))
        if total := re.match(r"[^]]*\] (?:\d+/)?(\d+) tests? run", totals):
            into.compare("nextest", int(total[1]), sum(status != "SKIP" for status in statuses.values()))
        else:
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


def _read_target(file: str, batches: list[Batch], into: Results) -> None:
    seen = Counter[Test]()
    for name, outcome in sorted((test for batch in batches for test in batch.tests), key=_line_of):
        test = numbered(Test(file, _LINE_NUMBER.sub("", name)), seen)
        into.add(test, outcome, is_inline=_is_inline(file))
    for tests, totals in batches:
        if totals is None:
            into.broke_off.add(file)
        for outcome, total in (totals or {}).items():
            read = sum(found == outcome for _, found in tests)
            into.compare(f"cargo, in {file},", total, read, f"{outcome} test")


def _line_of(test: tuple[str, Outcome]) -> int:
    """A doctest's name has a line number, which moves. We number an item's doctests instead."""
    found = _LINE_NUMBER.search(test[0])
    return int(found[1]) if found else 0


def _is_inline(file: str) -> bool:
    return (
        file.startswith("Doc-tests ") or "::bin/" in file or not re.search(r"(^|/)tests?(/|\.rs$)|::", file)
    )
