"""What an installation has done, and what a look at one has found."""

from dataclasses import dataclass, field


@dataclass
class Installed:
    """`headline` is said only once the hooks have fired. `files` are to be committed, for the team."""

    headline: str = ""
    lines: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Diagnosis:
    """With a `fix` it is a problem, or only a warning. `never_ends` says that running the hook would hang."""

    text: str
    fix: str | None = None
    is_warning: bool = False
    has_fired: bool = False
    never_ends: bool = False
