"""What a turn takes from a run or an agent: its note, some trailers, and the files that hold its words."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from gtd_hooks.cycle.position import Position
from gtd_hooks.git.process import decode, encode
from gtd_hooks.machine import messages
from gtd_hooks.machine.workflow import State
from gtd_hooks.masking.mask import Mask
from gtd_hooks.support.files import replace_file
from gtd_hooks.support.forge_words import inert

_FROM_A_RUN = (messages.EVIDENCE, messages.FAILING, messages.UNSEEN)


def for_a_message(mask: Mask, text: str) -> str:
    return inert(mask.text(text))


def safe_trailers(mask: Mask, trailers: Mapping[str, str]) -> dict[str, str]:
    return {
        key: for_a_message(mask, messages.one_line(value)) if key in _FROM_A_RUN else value
        for key, value in trailers.items()
    }


def mask_files(mask: Mask, position: Position, state: State, written: Iterable[str]) -> None:
    """Of the files that `state` has written, its reports and answers. Code is never rewritten."""
    for path in written:
        file = position.repo.path(path)
        if _holds_words(position, state, path) and os.path.isfile(file) and not os.path.islink(file):
            text = decode(Path(file).read_bytes())
            if "\0" not in text[:8000] and (masked := mask.text(text)) != text:
                replace_file(file, encode(masked))


def _holds_words(position: Position, state: State, path: str) -> bool:
    workflow, cycle = position.workflow, position.cycle
    if not workflow.code_among([path]):
        return True
    # A workflow of your own may keep such files anywhere. The project's own were there before the cycle.
    is_the_workflows = (
        workflow.routes_on(path)
        or any(other.drop.includes(path) for other in workflow.states.values())
        or (state.name in workflow.checks and any(edge.pattern.names(path) for edge in state.edges))
    )
    base = cycle.base if cycle.commits else position.commit
    return is_the_workflows and not (base and position.repo.objects.blob_info(base, path))
