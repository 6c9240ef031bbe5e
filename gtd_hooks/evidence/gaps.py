"""Something that could not be compared. A gate does not pass over it."""

from collections.abc import Collection
from typing import NamedTuple


class Gap(NamedTuple):
    """`kinds` are those of the findings that it may hide. None stands for any.

    One that `is_the_changes` can be mended by whoever made the change.
    """

    text: str
    kinds: Collection[str] | None = None
    is_the_changes: bool = False

    def may_hide(self, kinds: Collection[str]) -> bool:
        return self.kinds is None or any(kind in self.kinds for kind in kinds)
