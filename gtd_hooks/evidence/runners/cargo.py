"""`cargo test` names each test in its output, unless it is given -q."""

import os
import re

from gtd_hooks.evidence.results import Outcome, Results, Test
from gtd_hooks.evidence.runners.reader import Reader

_LINE = re.compile(
    r"^ +Running (?P<unit>unittests )?(?P<file>\S+) \(.*?(?P<crate>[^/]+)-\w+\)$|^ +(?P<docs>Doc-tests \S+)$"
    r"|^test (?P<test>.+?)(?: \(line \d+\))?(?: - should panic)? \.\.\. (?P<outcome>ok|FAILED|ignored)"
    r"|^(?P<began>running \d+ tests?)$|^(?P<ended>test result): "
    r'|^error: could not compile `[^`]+`(?: \(test "(?P<target>[^"]+)"\))?',
    re.MULTILINE,
)
_OUTCOMES = {"ok": Outcome.PASSED, "FAILED": Outcome.FAILED, "ignored": Outcome.SKIPPED}
_ERROR = re.compile(r"^error.*", re.MULTILINE)


class Cargo(Reader):
    def is_named(self) -> bool:
        return any(re.search(r"\b(cargo|CARGO[)}])( \+\S+)? +test\b", text) for text in self.launch.texts)

    def read(self, output: str | None, into: Results) -> None:
        if not (output and (self.is_named() or os.path.exists(os.path.join(self.launch.root, "Cargo.toml")))):
            return
        file, is_inline, running = "", False, set[str]()
        for line in _LINE.finditer(output):
            if line["file"] or line["docs"]:
                into.are_read, is_inline = True, bool(line["unit"] or line["docs"])
                file = line["docs"] or (f"{line['file']} of {line['crate']}" if is_inline else line["file"])
            elif line[0].startswith("error"):
                into.are_read = True
                why = _ERROR.search(output) or line
                into.unloaded[f"tests/{line['target']}.rs" if line["target"] else ""] = why[0]
            elif file and line["test"]:
                into.add(Test(file, line["test"]), _OUTCOMES[line["outcome"]], is_inline=is_inline)
            elif file and line["began"]:
                running.add(file)
            else:
                running.discard(file)
        into.broke_off |= running
