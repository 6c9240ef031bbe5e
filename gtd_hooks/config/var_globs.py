"""`allow` lists that take globs from a var. Only the config's own value counts: an agent can set GTD_VAR_."""

from __future__ import annotations

import re
from typing import Any

from gtd_hooks.config.document import Mapping, Scalar
from gtd_hooks.config.shapes import Report
from gtd_hooks.machine.patterns import glob_problem

_FROM_VAR = re.compile(r"(!?)\{\{\s*vars\.(\w+)\s*\}\}")


def expand_globs(
    values: dict[str, Any],
    states: Mapping,
    variables: dict[str, str],
    places: dict[str, Scalar],
    report: Report,
) -> set[str]:
    """Changes `values` in place, and returns the vars that it used."""
    used = set()
    for name, fields in values.items():
        if not (fields and fields.get("allow")):
            continue
        globs = []
        for item in fields["allow"]:
            named = _FROM_VAR.fullmatch(item)
            if named is None:
                globs.append(item)
            elif named[2] not in variables:
                hint = report.suggest(named[2], variables)
                report.within(name).add(states.keys[name], f'"allow" uses the unset var "{named[2]}"{hint}')
            else:
                used.add(named[2])
                globs += [f"{named[1]}{g}".removeprefix("!!") for g in (variables[named[2]] or "").split()]
        fields["allow"] = globs
    for var in sorted(used):
        for glob in (variables[var] or "").split():
            if problem := glob_problem(glob.removeprefix("!")):
                report.add(places[var], f'"{glob}" in the var "{var}": {problem}')
    return used
