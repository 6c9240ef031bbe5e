"""The last import of the Python that commands are forked from. Each would otherwise do this work again."""

import gc

from gtd_hooks.config.load import load_uncached
from gtd_hooks.config.sources import Sources
from gtd_hooks.steering.review import parse_review
from gtd_hooks.support.resources import workflow_names

for name in workflow_names():
    load_uncached(Sources("/", unsaved={"/.gtdrc.yaml": f"workflow: {name}".encode()}))
parse_review("")
# A fork that collected these would have to copy every page.
gc.freeze()
