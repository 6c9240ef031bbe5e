"""Loads our modules as if no file held them, so that no coverage tool counts them.

`sitecustomize.py` runs this text, and so does the first `.pth` file of a thin virtual environment.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    directory: str
    is_sitecustomize: bool


class _Loader:
    gtd_directory = directory  # noqa: F821

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        is_ours = name.startswith("gtd_") and os.path.exists(f"{self.gtd_directory}/{name}.py")
        spec_class: Any = type(sys.__spec__)
        return spec_class(name, self) if is_ours else None

    def create_module(self, spec: Any) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        with open(f"{self.gtd_directory}/{module.__name__}.py", "rb") as file:
            exec(compile(file.read(), f"<{module.__name__}>", "exec"), vars(module))


def _run_the_sitecustomize_that_we_hide() -> None:
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError:
        sys.modules["sitecustomize"] = ours


def _start(loader: _Loader, is_last: bool) -> None:
    if all(getattr(finder, "gtd_directory", None) != loader.gtd_directory for finder in sys.meta_path):
        sys.meta_path.insert(0, loader)
    __import__("gtd_runners")
    # A check that runs in place has no copy.
    copy = loader.find_spec("gtd_copy_settings") and __import__("gtd_copy")
    if is_last:
        sys.path[:] = [entry for entry in sys.path if entry != loader.gtd_directory]
        if copy:
            copy.move_imports()
        _run_the_sitecustomize_that_we_hide()


_start(_Loader(), is_sitecustomize)  # noqa: F821
