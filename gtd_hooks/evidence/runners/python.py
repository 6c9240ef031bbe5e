"""pytest and unittest, also under tox. `injected/gtd_runners.py` joins them as Python imports them."""

import json
import os
import re
from pathlib import Path
from typing import ClassVar

from gtd_hooks.evidence.results import Results
from gtd_hooks.evidence.runners.reader import Reader, program, read_events
from gtd_hooks.evidence.runners.shims import adding, setting

_STARTERS = ("python", "python3", "pytest", "py.test", "coverage", "django-admin", "uv", "poetry", "pdm")
_FOR_TOX = "GTD_PYTHON,PYTHONPATH"
_TOX_SECTION = re.compile(r"^\[(?:tool\.tox\.)?(testenv:[^\]]+|env\.[^\]]+)\]((?:\n(?!\[).*)*)", re.M)


class PythonReader(Reader):
    RUNNERS: ClassVar = {
        "pytest": program(r"py\.?test"),
        "unittest": r"-m +unittest\b|(manage\.py|django-admin|-m +django) +test\b",
    }
    OLDEST: ClassVar = {"pytest": 6}

    def prepare(self) -> dict[str, str]:
        launch, selection = self.launch, self.launch.selection
        root = os.path.realpath(launch.root)
        left_out = (
            [f"{root}/{path}" for path in selection.left_out if path.endswith(".py")] if selection else []
        )
        names = [test.name for test in selection.wanted or ()] if selection and selection.by_name else None
        orders = {
            "events": self._file("jsonl"),
            "additions": launch.additions,
            "isOurs": bool(selection),
            "leftOut": left_out,
            "names": names,
        }
        Path(self._file("json")).write_text(json.dumps(orders))
        Path(self._file("jsonl")).touch()
        variables, search_path = {"GTD_PYTHON": self._file("json")}, launch.environment.get("PYTHONPATH", "")
        # The copy has put it there already, and the tests' children need it to import the copy's code.
        if launch.for_python not in search_path.split(os.pathsep):
            variables["PYTHONPATH"] = os.pathsep.join(filter(None, [launch.for_python, search_path]))
        return variables | self._for_tox()

    def shims(self) -> dict[str, str]:
        if not self.launch.may_lose("PYTHONPATH"):
            return {}
        versions = re.findall(r"\bpython3\.\d+\b", "\n".join(self.launch.texts))
        lines = adding("PYTHONPATH", self.launch.for_python, os.pathsep)
        lines += setting("GTD_PYTHON", self._file("json"))
        return dict.fromkeys([*_STARTERS, *versions], lines)

    def read(self, output: str, into: Results) -> None:
        read_events(self._file("jsonl"), self.launch.root, into)

    def _for_tox(self) -> dict[str, str]:
        """tox passes on only the variables that an environment lists, and each may have a list of its own."""
        launch = self.launch
        settings = "\n".join(map(launch.read, ("tox.ini", "tox.toml", "setup.cfg", "pyproject.toml")))
        if not (launch.mentions(program("tox")) or re.search(r"testenv|env_run_base", settings)):
            return {}
        own = [name for name, body in _TOX_SECTION.findall(settings) if re.search(r"^pass_?env", body, re.M)]
        sections = ["testenv", "env_run_base", "tool.tox.env_run_base", *own]
        sections += [f"tool.tox.{name}" for name in own if name.startswith("env.")]
        overrides = [f"{name}.pass_env+={_FOR_TOX}" for name in sections]
        return {"TOX_OVERRIDE": ";".join(filter(None, [launch.environment.get("TOX_OVERRIDE"), *overrides]))}

    def _file(self, ending: str) -> str:
        return os.path.join(self.launch.scratch, f"python.{ending}")
