"""jest, vitest, mocha, ava and `node --test` each load a file of `injected/` through NODE_OPTIONS."""

import json
import os
import re
from pathlib import Path
from typing import ClassVar

from gtd_hooks.evidence.results import Results
from gtd_hooks.evidence.runners.reader import INJECTED, Reader, program, read_events
from gtd_hooks.evidence.runners.shims import adding, directory_of_shims, setting

_NODE_TEST = r"\b(?:node|tsx)\b[^;&|\n]* --test(?![\w-]).*"


class JavaScriptReader(Reader):
    RUNNERS: ClassVar = {
        "jest": program(r"jest(\.js)?"),
        "vitest": program("vitest"),
        "mocha": program("_?mocha"),
        "ava": program("ava"),
        "node --test": _NODE_TEST,
    }
    OLDEST: ClassVar = {"Node": 20, "jest": 24, "vitest": 1, "mocha": 4, "ava": 4}

    def prepare(self) -> dict[str, str]:
        launch, selection = self.launch, self.launch.selection
        root = os.path.realpath(launch.root)
        orders = {
            "events": self._file("jsonl"),
            "additions": launch.additions,
            "isOurs": bool(selection),
            "leftOut": [os.path.join(root, path) for path in selection.left_out] if selection else [],
            "shims": directory_of_shims(launch) if self.shims() else None,
        }
        Path(self._file("json")).write_text(json.dumps(orders))
        Path(self._file("jsonl")).touch()
        return {"GTD_NODE": self._file("json"), **launch.extended("NODE_OPTIONS", self._options())}

    def shims(self) -> dict[str, str]:
        if not self.launch.may_lose("NODE_OPTIONS"):
            return {}
        return {"node": adding("NODE_OPTIONS", self._options()) + setting("GTD_NODE", self._file("json"))}

    def read(self, output: str, into: Results) -> None:
        read_events(self._file("jsonl"), self.launch.root, into)

    def _file(self, ending: str) -> str:
        return os.path.join(self.launch.scratch, f"node.{ending}")

    def _options(self) -> str:
        return " ".join([f"--require {_quoted(INJECTED / 'preload.cjs')}", *self._reporters()])

    def _reporters(self) -> list[str]:
        """For `node --test`. Once there are two, node wants a destination for each, and has no default."""
        command = next((found[0] for text in self.launch.texts if (found := re.search(_NODE_TEST, text))), "")
        if not command or self.launch.is_careful:
            return []
        # Our reporter prints nothing, but node calls fsync on its destination, which /dev/null refuses.
        unused = _quoted(self._file("txt"))
        ours = [f"--test-reporter={_quoted(INJECTED / 'node.cjs')}", f"--test-reporter-destination={unused}"]
        if "--test-reporter-destination" in command:
            return ours
        if "--test-reporter" not in command:
            if re.search(r"[|>]", command):
                return []  # What reads its output may count on this version's default.
            ours.append("--test-reporter=spec")
        return [*ours, "--test-reporter-destination=stdout"]


def _quoted(path: Path | str) -> str:
    return json.dumps(str(path), ensure_ascii=False)
