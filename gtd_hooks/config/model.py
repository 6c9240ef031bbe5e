"""A loaded config. It is built from plain data, which is also what the cache holds."""

from __future__ import annotations

from gtd_hooks.machine.facts import CONFIG_NAMES
from gtd_hooks.machine.globs import GlobList
from gtd_hooks.machine.workflow import (
    CONTENT_KINDS,
    DEFAULT_REPORT,
    INFORM,
    REQUIRE,
    TEST_GLOBS,
    TEST_PATHS,
    Edge,
    Retry,
    State,
    Template,
    Workflow,
    check_edges,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

PRE_COMMIT_CONFIG = ".pre-commit-config.yaml"
VAR_PREFIX = "GTD_VAR_"


class Config:
    """`reload` loads the same files again, for another choice of workflow."""

    def __init__(
        self, data: dict[str, Any], warnings: list[str], reload: Callable[[str | None], Config]
    ) -> None:
        self.workflow = Workflow(
            (_state(name, fields) for name, fields in data["states"].items()), data["other_ends"]
        )
        # The names under `workflows`, and which of them `workflow` is. None stands for the usual one.
        self.choices: list[str] = data["choices"]
        self.choice: str | None = data["choice"]
        self._reload = reload
        self._by_choice = {self.choice: self}
        self.warnings = warnings
        # The bundled workflow that is in use or extended, if one is.
        self.bundled_name: str | None = data["bundled"]
        self.is_extension: bool = data["is_extension"]
        # The config files, outermost first, by their absolute paths.
        self.files: list[str] = data["files"]
        # All files that went into it and that no commit held, by their absolute paths.
        self.read_from_disk: list[str] = data["from_disk"]
        self.setup_paths = setup_paths(data["in_repository"])
        # What `receipts.policy.Policy` is built from.
        self.approvals: dict[str, Any] | None = data["approvals"]
        self.loop: dict[str, Any] = data["loop"]
        self.split: bool = data["split"]
        self._vars: dict[str, str] = data["vars"]

    def choosing(self, choice: str | None) -> Config:
        """Raises ConfigError for a name that is not listed."""
        if choice not in self._by_choice:
            self._by_choice[choice] = other = self._reload(choice)
            other._by_choice = self._by_choice
        return self._by_choice[choice]

    @property
    def test_globs(self) -> GlobList:
        """What a test file is called."""
        return GlobList((self._vars.get(TEST_PATHS) or "").split() or TEST_GLOBS)

    def vars(self, environment: Mapping[str, str]) -> dict[str, str]:
        overrides = {
            name.removeprefix(VAR_PREFIX): value
            for name, value in environment.items()
            if name.startswith(VAR_PREFIX)
        }
        return {**self._vars, **overrides}


def setup_paths(referenced: list[str]) -> frozenset[str]:
    """The paths in the repository that hold its rules."""
    return frozenset((*CONFIG_NAMES, PRE_COMMIT_CONFIG, *referenced))


def _state(name: str, fields: dict[str, Any]) -> State:
    kind = next(kind for kind in CONTENT_KINDS if kind in fields)
    retry = fields.get("retry")
    edges = [
        Edge(pattern, to["to"], to.get("describe"), to.get("approves", False))
        for pattern, to in fields.get("on", {}).items()
    ]
    if kind == "check":
        kind, fields = "script", {"script": ("", [""]), "file": (DEFAULT_REPORT, [DEFAULT_REPORT]), **fields}
        edges = check_edges(fields["file"][0], fields["pass"], fields["fail"])
    evidence = fields.get("evidence", INFORM)
    kinds = () if isinstance(evidence, str) else tuple(evidence)
    return State(
        name,
        kind=kind,
        content=Template(*fields[kind]),
        commands={name: Template(*command) for name, command in fields.get("check", {}).items()},
        actor=fields.get("actor", ""),
        edges=edges,
        initial=fields.get("initial", False),
        retry=Retry(retry["max"], retry["otherwise"], retry.get("reset", ())) if retry else None,
        model=Template(*fields["model"]) if "model" in fields else None,
        file=Template(*fields["file"]) if "file" in fields else None,
        session=fields.get("session"),
        mode=fields.get("mode"),
        allows_unmatched=fields.get("unmatched") == "allow",
        allow=fields.get("allow"),
        allowed_earlier=fields.get("allowed_earlier"),
        allows_tests=fields.get("allows_tests"),
        evidence=REQUIRE if kinds else evidence,
        fail_on=kinds,
        mutants=fields.get("mutants", False),
        results=fields.get("results", ()),
        copy=fields.get("copy", ()),
        in_place=fields.get("inPlace", False),
        validate=fields.get("validate", False),
        timeout=fields.get("timeout"),
        drop=fields.get("drop", ()),
    )
