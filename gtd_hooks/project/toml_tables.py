"""Reading a table of a project's TOML file, whatever that file holds."""

from typing import Any


def toml_table(text: str, *names: str) -> dict[str, Any]:
    """It is empty if the file is not as it should be."""
    import tomllib

    try:
        return inner_table(tomllib.loads(text), *names)
    except (ValueError, RecursionError):
        return {}


def inner_table(table: dict[str, Any], *names: str) -> dict[str, Any]:
    for name in names:
        table = table[name] if isinstance(table.get(name), dict) else {}
    return table
