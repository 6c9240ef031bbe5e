"""Finding the steps of a check that may run tests, and whose results we did not get."""

import contextlib
import os
import re
import shlex
from collections.abc import Callable, Iterator

from gtd_hooks.evidence.results import Results
from gtd_hooks.evidence.runners.reader import program
from gtd_hooks.evidence.runners.reading import RUNNERS
from gtd_hooks.evidence.suite import LINT, Suite
from gtd_hooks.project.recipes import recipes_started_by

_OTHER_RUNNERS = re.compile(
    program("ava|tap|tape|uvu|jasmine|karma|bats|nose2|behave|rspec|phpunit|pest|ctest")
    + r"|\b(bun|deno|dotnet|mix|swift|dart|flutter|playwright|rails|rake|sbt|bazel) +test\b|\bcypress +run\b"
)
_SOUNDS_LIKE_TESTS = re.compile(r"test|spec|e2e|runner")
_SHELL = re.compile(
    r"[\[:.]+|awk|case|cat|cd|chmod|command|cp|curl|date|diff|done|echo|esac|exit|export|false|fi|find|for|git"
    r"|grep|kill|ln|ls|mkdir|mv|open|popd|printf|pushd|rm|sed|set|sleep|source|tee|test|touch|trap|true|unset"
    r"|wait|which|while"
)
_RUNS_NO_TESTS = re.compile(
    program(
        "ruff|mypy|pyright|flake8|pylint|black|isort|bandit|codespell|pre-commit|shellcheck",
        "eslint|prettier|biome|oxlint|xo|standard|stylelint|knip|publint|attw|tsd|tsc|rimraf|size-limit",
        "golangci-lint|staticcheck|gofmt|codecov|coveralls|diff-cover|lint|build|typecheck|format",
    )
    + r"|\b(coverage|nyc|c8) +(report|xml|html|json|lcov|combine|erase|check-coverage)\b"
    + r"|\b(pip3?|npm|pnpm|yarn|uv|poetry|bundle) +(install|ci|sync|pip|audit)\b"
    + r"|\bdocker.* (up|down|stop|rm)\b|\b(go|cargo) +(vet|tool|mod|generate|fmt|clippy|check|doc)\b"
)
_KEYWORDS = ("if", "then", "else", "elif", "do", "until", "!", "{", "}", "time", "exec")
_ONLY_SOMETIMES = ("then", "else", "elif")
_DEEPEST = 8


def unread_steps(suite: Suite, results: Results, read: Callable[[str], str]) -> list[str]:
    """For a green run. With the key `results`, the user has said where the results are."""
    if suite.results or not results.are_read:
        return []
    unread, unknown, known = [], [], 0
    for name, command in suite.commands.items():
        # What we do not know is taken for set-up, until the first runner has started.
        has_begun = bool(_SOUNDS_LIKE_TESTS.search(name)) and name != "tests"
        for step in _steps_in(command, read) if name != LINT else ():
            runner = next((runner for runner, pattern in RUNNERS.items() if re.search(pattern, step)), None)
            if _runs_no_tests(step, runner):
                continue
            if runner in results.runners:
                known += 1
            elif runner or _OTHER_RUNNERS.search(step):
                unread.append(step)
            elif has_begun or _SOUNDS_LIKE_TESTS.search(step):
                unknown.append(step)
            else:
                continue
            has_begun = True
    # A step such as `tox` starts a runner without naming it.
    return list(dict.fromkeys(unread + (unknown if len(unknown) > len(results.runners) - known else [])))


def _runs_no_tests(step: str, runner: str | None) -> bool:
    found = _RUNS_NO_TESTS.search(step)
    # In `pytest --ignore build`, the runner comes first.
    starts = re.search(RUNNERS[runner], step) if runner else _OTHER_RUNNERS.search(step)
    is_first = found is not None and (starts is None or found.start() < starts.start())
    return is_first or bool(_SHELL.fullmatch(os.path.basename(step.split()[0])))


def _steps_in(script: str, read: Callable[[str], str], depth: int = 0) -> Iterator[str]:
    """In the order in which they run, with each recipe in the place of the step that starts it."""
    for step in _simple_commands(script):
        recipes = recipes_started_by(step, read) if depth < _DEEPEST else []
        yield from (inner for recipe in recipes for inner in _steps_in(recipe, read, depth + 1))
        if not recipes:
            yield step


def _simple_commands(script: str) -> Iterator[str]:
    """Those that always run. Of a pipeline, only the first."""
    text = re.sub(r"(?m)(^|\s)#.*", "", script).replace("\\\n", " ")
    lexer = shlex.shlex(f"{text}\n", posix=True, punctuation_chars=";&|\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    counts = True
    with contextlib.suppress(ValueError):
        for word in lexer:
            if word.strip(";&|\n") or (words and words[-1].endswith(">")):
                word = word if words else word.lstrip("(-+")
                counts = counts and not (word in _ONLY_SOMETIMES and not words)
                is_prefix = not words and (word in (*_KEYWORDS, "") or re.match(r"\w+=|\w+\(\)", word))
                words += [] if is_prefix else [word]
            elif words or word.strip():
                if words and counts:
                    yield " ".join(words).rstrip(")")
                words, counts = [], word.strip() not in ("|", "||")
