"""jest, vitest and `node --test` load files of ours through NODE_OPTIONS. Each has one in `injected/`."""

import json
import os
import re
from pathlib import Path

from gtd_hooks.evidence.results import Results
from gtd_hooks.evidence.runners.reader import INJECTED, Reader, read_events

_NODE_TEST = re.compile(r"\b(node|tsx)\b.* --test(\s|$).*")


class JavaScript(Reader):
    def is_named(self) -> bool:
        return self.launch.mentions("jest", "vitest") or bool(self._node_test())

    def prepare(self) -> dict[str, str]:
        launch, selection = self.launch, self.launch.selection
        root = os.path.realpath(launch.root)
        left_out = [os.path.join(root, path) for path in selection.left_out] if selection else []
        orders = Path(launch.scratch, "node.json")
        orders.write_text(
            json.dumps({"events": self._events, "isOurs": bool(selection), "leftOut": left_out})
        )
        preload = f"--require {_quoted('preload.cjs')}"
        return {"GTD_NODE": str(orders), **launch.extended("NODE_OPTIONS", preload, *self._reporters())}

    def read(self, output: str | None, into: Results) -> None:
        read_events(self._events, self.launch.root, into)

    @property
    def _events(self) -> str:
        return os.path.join(self.launch.scratch, "node.jsonl")

    def _node_test(self) -> str:
        return next((found[0] for text in self.launch.texts if (found := _NODE_TEST.search(text))), "")

    def _reporters(self) -> list[str]:
        """Once there are two, node wants a destination for each, and has no default."""
        command = self._node_test()
        if not command or self.launch.is_careful:
            return []
        # Our reporter prints nothing, but node calls fsync on its destination, which /dev/null refuses.
        unused = json.dumps(os.path.join(self.launch.scratch, "node.txt"), ensure_ascii=False)
        ours = [f"--test-reporter={_quoted('node.cjs')}", f"--test-reporter-destination={unused}"]
        if "--test-reporter-destination" in command:
            return ours
        if "--test-reporter" not in command:
            if re.search(r"[|>]", command):
                return []  # What reads its output may count on this version's default.
            ours.append("--test-reporter=spec")
        return [*ours, "--test-reporter-destination=stdout"]


def _quoted(name: str) -> str:
    return json.dumps(str(INJECTED / name), ensure_ascii=False)
