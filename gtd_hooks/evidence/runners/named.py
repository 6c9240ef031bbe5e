"""The test runners that a check's commands name or start."""

import re
from collections.abc import Mapping

from gtd_hooks.evidence.results import Results
from gtd_hooks.evidence.runners.reader import program
from gtd_hooks.evidence.runners.reading import OLDEST, RUNNERS
from gtd_hooks.evidence.suite import LINT, Suite

_WITHOUT_A_READER = re.compile(
    program("tap|tape|uvu|jasmine|karma|bats|nose2|behave|rspec|phpunit|pest|ctest")
    + r"|\b(?:bun|deno|dotnet|mix|swift|dart|flutter|playwright|rails|rake|sbt|bazel) +test\b"
    + r"|\bcypress +run\b"
)
# A runner that is named here is not started here.
_ONLY_MENTIONS = re.compile(r"(?:^|\s)#.*|\b(?:install|add|echo) [^;&|\n]*", re.MULTILINE)


def readable_runners(texts: list[str]) -> list[str]:
    """`texts` are a command, and the recipes and scripts that it leads to."""
    text = _ONLY_MENTIONS.sub("", "\n".join(texts))
    return [runner for runner, pattern in RUNNERS.items() if re.search(pattern, text)]


def unread_runners(texts: Mapping[str, list[str]], suite: Suite, results: Results) -> list[str]:
    """`texts` are by the command's name. With the key `results`, the user has said where the results are."""
    all_texts = [text for name, own in texts.items() if name != LINT and not suite.results for text in own]
    others = _WITHOUT_A_READER.findall(_ONLY_MENTIONS.sub("", "\n".join(all_texts)))
    return [
        name for name in dict.fromkeys([*readable_runners(all_texts), *others]) if name not in results.runners
    ]


def too_old(results: Results) -> list[str]:
    majors = {name: version.partition(".")[0] for name, version in results.versions.items()}
    return [
        f"{name} {results.versions[name]} is older than {OLDEST[name]}, the oldest that we read reliably"
        for name, major in majors.items()
        if major.isdigit() and int(major) < OLDEST[name]
    ]
