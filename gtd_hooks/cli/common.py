"""What several commands share."""

import json
import os
from collections.abc import Iterable, Mapping

import click

from gtd_hooks.config.sources import Sources
from gtd_hooks.git.repo import NotARepository, Repo

json_option = click.option("--json", "as_json", is_flag=True, help="Print one line of JSON.")
dry_run_option = click.option(
    "-n", "--dry-run", is_flag=True, help="Show what would happen, and change nothing."
)


class PassesAllOn(click.Command):
    """For arguments that are git's. Click would swallow a `--`, which git needs before paths."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args if args in (["-h"], ["--help"]) else ["--", *args])


def print_json(value: Mapping[str, object]) -> None:
    print(json.dumps(value, separators=(",", ":")), flush=True)


def present(**values: object) -> dict[str, object]:
    """Optional JSON keys are left out, never null."""
    return {key: value for key, value in values.items() if value is not None}


def paragraphs(texts: Iterable[str]) -> str:
    """Several -m options, joined as git joins them."""
    return "\n\n".join(texts)


def sources_on_disk() -> Sources:
    """The config as it is on disk. Outside a repository, the current directory stands in for the root."""
    try:
        return Sources(Repo().root)
    except NotARepository:
        return Sources(os.getcwd())
