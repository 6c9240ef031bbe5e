"""What native hooks run, as `python -I -S launch.py <stage> ...`. Installed hooks rely on this path.

Skipping `site` saves more time than an ordinary step takes. It is set up only if a library is needed.
"""

import gc
import os
import sys
from _frozen_importlib_external import SourceFileLoader, spec_from_file_location

_PACKAGE = os.path.dirname(__file__)


class _OwnModules(SourceFileLoader):
    """We know where ours are. Searching for them, and buffering what is read, is a tenth of a hook's time."""

    @classmethod
    def find_spec(cls, name: str, path: None = None, target: None = None) -> object:
        top, *below = name.split(".")
        if top != "gtd_hooks":
            return None
        place = "/".join([_PACKAGE, *below])
        file = f"{place}/__init__.py" if os.access(place, os.F_OK) else f"{place}.py"
        return spec_from_file_location(name, file, loader=cls(name, file))

    def get_data(self, path: str) -> bytes:
        with open(path, "rb", buffering=0) as file:
            return file.readall()


class _SiteOnDemand:
    """The last finder asked: it sets up `site`, then looks again."""

    @classmethod
    def find_spec(cls, name: str, path: None = None, target: None = None) -> object:
        import site
        from importlib.machinery import PathFinder

        sys.meta_path.pop()
        site.main()
        return PathFinder.find_spec(name, path)


if __name__ == "__main__":
    gc.disable()
    sys.path.append(os.path.dirname(_PACKAGE))
    sys.meta_path.insert(0, _OwnModules)  # type: ignore[arg-type]
    sys.meta_path.append(_SiteOnDemand)  # type: ignore[arg-type]

    from gtd_hooks.hook.main import main

    main()
