"""Python runs this as it starts, after it has read the `.pth` files."""

import os
import sys

import gtd_runners

gtd_runners.watch()
# A check that runs in place has no copy.
if os.path.exists(os.path.join(os.path.dirname(__file__), "gtd_copy_settings.py")):
    import gtd_copy

    gtd_copy.move_imports()


def _run_the_one_that_we_hide() -> None:
    here, search_path = os.path.dirname(__file__), sys.path[:]
    ours = sys.modules.pop(__name__)
    sys.path[:] = [entry for entry in sys.path if entry != here]
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = ours
    finally:
        if here in search_path:
            sys.path.insert(search_path.index(here), here)


_run_the_one_that_we_hide()
