"""`allow` lists that take globs from a var. Only the config's own value counts: an agent can set GTD_VAR_."""

import re
from typing import Any

from gtd_hooks.config.document import Mapping, Scalar
from gtd_hooks.config.shapes import Report
from gtd_hooks.machine.patterns import glob_problem
from gtd_hooks.machine.test_files import EARLIER_TEST_GLOBS, TEST_GLOBS
from gtd_hooks.machine.workflow import TEST_PATHS

_FROM_VAR = re.compile(r"(!?)\{\{\s*vars\.(\w+)\s*\}\}")


def expand_globs(
    values: dict[str, Any],
    states: Mapping,
    variables: dict[str, str],
    places: dict[str, Scalar],
    report: Report,
) -> set[str]:
    """Changes `values` and `variables` in place, and returns the vars that it used."""
    used = set()
    are_ours = TEST_PATHS in variables and not variables[TEST_PATHS]
    if are_ours:
        variables[TEST_PATHS] = " ".join(TEST_GLOBS)
    for name, fields in values.items():
        if not (fields and fields.get("allow")):
            continue
        globs, earlier = [], []
        for item in fields["allow"]:
            named = _FROM_VAR.fullmatch(item)
            if named is None:
                globs.append(item)
                earlier.append(item)
            elif named[2] not in variables:
                hint = report.suggest(named[2], variables)
                report.within(name).add(states.keys[name], f'"allow" uses the unset var "{named[2]}"{hint}')
            else:
                used.add(named[2])
                if named[2] == TEST_PATHS:
                    fields["allows_tests"] = not named[1]
                listed = (variables[named[2]] or "").split()
                globs += _signed(named[1], listed)
                earlier += _signed(
                    named[1], EARLIER_TEST_GLOBS if are_ours and named[2] == TEST_PATHS else listed
                )
        fields["allow"] = globs
        if earlier != globs:
            fields["allowed_earlier"] = earlier
    for var in sorted(used):
        for glob in (variables[var] or "").split():
            if problem := glob_problem(glob.removeprefix("!")):
                report.add(places[var], f'"{glob}" in the var "{var}": {problem}')
    return used


def _signed(sign: str, globs: list[str]) -> list[str]:
    return [f"{sign}{glob}".removeprefix("!!") for glob in globs]
