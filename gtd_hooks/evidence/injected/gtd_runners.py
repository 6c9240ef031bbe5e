"""Waits for pytest or unittest to be imported, and then has it tell gtd of each test.

It runs in each Python of a check, which may be old, so it loads nothing until then.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class _Finder:
    """It lets the usual finders do the work, and adds a step after one module has loaded."""

    def __init__(self, name: str, step: Callable[[Any], None]) -> None:
        self._name, self._step = name, step

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != self._name:
            return None
        self._name = ""
        spec = __import__("importlib.util").util.find_spec(name)
        if not spec:
            return None
        load = spec.loader.exec_module

        def load_and_step(module: Any) -> None:
            load(module)
            if module.__name__ == name:
                self._step(module)

        spec.loader.exec_module = load_and_step
        return spec


def after_import(name: str, step: Callable[[Any], None]) -> None:
    sys.meta_path.insert(0, _Finder(name, step))


def _join_pytest(config: Any) -> None:
    if hasattr(config, "default_plugins") and "GTD_PYTHON" in os.environ:
        config.default_plugins += ("gtd_pytest",)


def _join_unittest(runner: Any) -> None:
    if "GTD_PYTHON" in os.environ:
        __import__("gtd_unittest").join(runner.TextTestRunner)


if "GTD_PYTHON" in os.environ:
    after_import("_pytest.config", _join_pytest)
    after_import("unittest.runner", _join_unittest)
