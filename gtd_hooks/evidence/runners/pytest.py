"""pytest loads our plugin. Where that cannot work, it writes JUnit XML."""

import json
import os
import re
import shlex
from pathlib import Path

from gtd_hooks.evidence.results import Results
from gtd_hooks.evidence.runners.junit import read_junit
from gtd_hooks.evidence.runners.reader import INJECTED, MOST_IN_A_VARIABLE, Reader, read_events
from gtd_hooks.support.text import read_text

PLUGIN = "gtd_pytest_results"
_CONFIGS = ("pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")
_HIDES_THE_PLUGIN = re.compile(r"\bPYTHONPATH\b|\bpython[\d.]* +-\w*[IE]")


class Pytest(Reader):
    def is_named(self) -> bool:
        return self.launch.mentions("pytest", "py.test")

    def prepare(self) -> dict[str, str]:
        launch, selection = self.launch, self.launch.selection
        left_out = [path for path in selection.left_out if path.endswith(".py")] if selection else []
        options = shlex.join(f"--ignore={os.path.join(launch.root, path)}" for path in left_out)
        options = options if len(options) < MOST_IN_A_VARIABLE else ""
        if launch.is_careful or any(map(_HIDES_THE_PLUGIN.search, launch.texts)):
            if not self._may_ask_for_junit():
                return {}
            junit = shlex.join([f"--junitxml={self._file('xml')}", "-o", "junit_family=xunit1"])
            keep_going = "--continue-on-collection-errors" if selection else ""
            return launch.extended("PYTEST_ADDOPTS", junit, options, keep_going)
        names = [test.name for test in selection.wanted or ()] if selection and selection.by_name else None
        own = {name: launch.environment.get(name) for name in ("PYTEST_PLUGINS", "PYTHONPATH")}
        orders = {"events": self._file("jsonl"), "isOurs": bool(selection), "names": names, "restore": own}
        Path(self._file("json")).write_text(json.dumps(orders))
        return {
            "GTD_PYTEST": self._file("json"),
            **launch.extended("PYTEST_PLUGINS", PLUGIN, separator=","),
            **launch.extended("PYTHONPATH", str(INJECTED), separator=os.pathsep),
            **(launch.extended("PYTEST_ADDOPTS", options) if options else {}),
        }

    def read(self, output: str | None, into: Results) -> None:
        read_events(self._file("jsonl"), self.launch.root, into)
        if os.path.exists(self._file("xml")):
            read_junit(self._file("xml"), self.launch.root, into)

    def _may_ask_for_junit(self) -> bool:
        """A second run would write over the first one's report, and ours would replace the project's own."""
        launch = self.launch
        runs = sum(len(re.findall(r"\bpy\.?test(?![\w./-])", text)) for text in launch.texts)
        settings = [read_text(os.path.join(launch.root, name)) for name in _CONFIGS]
        return runs < 2 and not re.search(
            "--junit-?xml", " ".join([launch.environment.get("PYTEST_ADDOPTS", ""), *settings])
        )

    def _file(self, ending: str) -> str:
        return os.path.join(self.launch.scratch, f"pytest.{ending}")
