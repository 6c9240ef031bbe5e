"""What native hooks run, as `python -I -S launch.py <stage> ...`. Installed hooks rely on this path.

Skipping `site` saves more time than an ordinary step takes. It is set up only if a library is needed.
"""

import gc
import os
import sys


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
    sys.path.append(os.path.dirname(os.path.dirname(__file__)))
    sys.meta_path.append(_SiteOnDemand)  # type: ignore[arg-type]

    from gtd_hooks.hook.main import main

    main()
