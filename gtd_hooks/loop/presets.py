"""How to run each coding agent headless, allowed to edit files and no more."""

from __future__ import annotations

import re
from dataclasses import dataclass

PROMPT_FILE = "{prompt_file}"
DEFAULT = "claude"


@dataclass(frozen=True)
class Preset:
    """The prompt goes to stdin, unless `arguments` has PROMPT_FILE. `litter` holds gitignore lines."""

    program: str
    arguments: tuple[str, ...]
    model_flag: str
    model_aliases: tuple[str, ...] = ()
    litter: tuple[str, ...] = ()

    def is_model_name(self, hint: str) -> bool:
        """Names have a version or a vendor in them. A word such as "smart" is only a hint."""
        return hint in self.model_aliases or re.fullmatch(r"(?=.*[0-9/])\w[\w.:/@\[\]-]*", hint) is not None


PRESETS = {
    "claude": Preset(
        "claude",
        ("-p", "--permission-mode", "acceptEdits", "--output-format", "json"),
        "--model",
        model_aliases=("haiku", "opus", "sonnet"),
    ),
    "codex": Preset("codex", ("exec", "--sandbox", "workspace-write", "--json", "-"), "-m"),
    "gemini": Preset("gemini", ("--approval-mode", "auto_edit", "-o", "json"), "-m"),
    "aider": Preset(
        "aider",
        ("--message-file", PROMPT_FILE, "--yes-always", "--no-auto-commits", "--no-dirty-commits"),
        "--model",
        litter=(".aider*",),
    ),
    "copilot": Preset("copilot", ("--allow-tool=write", "--no-ask-user"), "--model"),
}
