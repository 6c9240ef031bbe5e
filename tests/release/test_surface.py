"""Every command, flag, config key, template name and hook id of each release is still there."""

import json
import tomllib

import pytest
import yaml

from tests.release.playing import assert_same
from tests.release.thawing import goes_on_from, story
from tests.support.sandbox import CHECKOUT

FLAGS = """
import json
from gtd_hooks.cli.main import cli

commands = {"": cli, **{name: cli.get_command(None, name) for name in cli.list_commands(None)}}
print(json.dumps([
    f"{name} {word} {choice} {'takes no value' if getattr(option, 'is_flag', False) else ''}"
    for name, command in commands.items()
    for option in command.params
    for word in [*option.opts, *option.secondary_opts]
    for choice in getattr(option.type, "choices", [""])
] + list(commands)))
"""
# By the release that brought them.
TEMPLATE_NAMES = {
    "0.1": """state actor vars.a startCommit currentCommit previousCommit processDiff lastDiff lastActor
        notes[0].actor notes[0].state notes[0].text read('app') exists('app') remarks('app')
        reviewFeedback('none') weakenedTests gtd state|quote state|clip(2)""",
    "0.2": """alreadyFailing toRoot roundDiff diffBase lastReview checkCommands needsRecheck versions('app')
        handEdits notes[0].left notes[0].byPerson notes[0].thisRound asides remarkedFiles approveCommand
        roundSummary|length>0""",
    "0.3": "request decisions openQuestions evidence testFiles reviewCommands|length>0",
}


def keys_in(schema, path=""):
    """Each key of a JSON Schema, and each of its named values, by its place in a config."""
    if isinstance(schema, list):
        return {key for item in schema for key in keys_in(item, path)}
    if not isinstance(schema, dict):
        return set()
    found = {f"{path}={value}" for value in schema.get("enum", ())}
    for name, inner in schema.get("properties", {}).items():
        found |= {f"{path}.{name}"} | keys_in(inner, f"{path}.{name}")
    return (
        found | keys_in(schema.get("anyOf"), path) | keys_in(schema.get("additionalProperties"), f"{path}.*")
    )


def surface(repo, root):
    manifest = yaml.safe_load((root / ".pre-commit-hooks.yaml").read_text())
    project = tomllib.loads((root / "pyproject.toml").read_text())
    return {
        *json.loads(repo.run("python3", "-c", FLAGS).out),
        *keys_in(json.loads(repo.gtd("schema").out)),
        *(f"hook {hook['id']} {stage}" for hook in manifest for stage in hook["stages"]),
        *project["project"]["scripts"],
        *project["tool"]["hatch"]["build"]["targets"]["wheel"].get("shared-scripts", {}).values(),
    }


def steps(repo):
    """Takes a turn and runs a check, with dates that give the commits the same ids each time."""
    dates = dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], "@1780000000 +0000")
    repo.write({"app": "new\n"})
    commands = [["step", "agent"], ["step", "human", "-m", "A note"], ["run"], ["next"], ["run"], ["step"]]
    results = [repo.gtd(*command, "--json", status=None, env=dates) for command in commands]
    return [[result.status, sorted(result.json) if result.status else result.json] for result in results]


@story("surface")
def surface_and_steps(repo, release):
    names = [name for since, text in TEMPLATE_NAMES.items() if release.is_in(since) for name in text.split()]
    message = "|".join(f"{{{{ {name} }}}}" for name in names)
    states = {
        "idle": {"initial": True, "actor": "human", "message": "Start", "on": {"M app": "checking"}},
        "checking": {"actor": "check", "script": "true", "on": {"C": "review"}},
        "review": {"actor": "human", "message": message, "model": "m", "file": "app", "mode": "qa"},
    }
    repo.configure(json.dumps({"workflow": {"states": states}, "vars": {"a": "b"}}), {"app": "old\n"})
    base = repo.head
    said = {"surface": sorted(surface(repo, release.source)), "steps": steps(repo)}
    repo.git("reset", "-q", "--hard", base)
    return said


@goes_on_from("surface")
def test_nothing_is_gone(thawed, before):
    samples = {
        "squash --force  takes no value",
        ".workflow.states.*.retry.reset",
        "hook gtd-verify pre-push",
        "gtd-hook",
    }
    assert samples < set(before["surface"])
    assert set(before["surface"]) - surface(thawed, CHECKOUT) == set()


@pytest.mark.slow
@goes_on_from("surface")
def test_templates_and_the_commands_that_step_answer_as_before(thawed, before):
    assert [status for status, _ in before["steps"]] == [1, 0, 0, 0, 1, 2]
    assert_same(steps(thawed), before["steps"])
