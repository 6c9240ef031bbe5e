"""Waits for pytest or unittest to be imported, and then has it tell gtd of each test.

It runs in each Python of a check, which may be old, so it loads nothing until then.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _join_pytest(config: Any) -> None:
    if hasattr(config, "default_plugins"):
        config.default_plugins += ("gtd_pytest",)


def _join_unittest(runner: Any) -> None:
    __import__("gtd_unittest").join(runner.TextTestRunner)


_WAITING = {"_pytest.config": _join_pytest, "unittest.runner": _join_unittest}


class _Finder:
    """It lets the usual finders do the work, and adds a step after the module has loaded."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        join = _WAITING.pop(name, None)
        spec = join and __import__("importlib.util").util.find_spec(name)
        if not (join and spec and "GTD_PYTHON" in os.environ):
            return None
        load = spec.loader.exec_module

        def load_and_join(module: Any) -> None:
            load(module)
            if module.__name__ == name:
                join(module)

        spec.loader.exec_module = load_and_join
        return spec


def watch() -> None:
    if "GTD_PYTHON" in os.environ and not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())
