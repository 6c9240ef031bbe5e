"""What an installation has done."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Installed:
    """`headline` is said only once the hooks have fired. `files` are to be committed, for the team."""

    headline: str = ""
    lines: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
