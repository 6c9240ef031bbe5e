"""Every command, flag, config key, template name and hook id of each release is still there."""

import json
import tomllib

import pytest
import yaml

from tests.release.conftest import RELEASES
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
TEMPLATE_NAMES = """state actor vars.a startCommit currentCommit previousCommit processDiff lastDiff lastActor
notes[0].actor notes[0].state notes[0].text
read('app') exists('app') remarks('app') reviewFeedback('none') weakenedTests gtd state|quote
state|clip(2)"""
NAMES_OF_FORMAT_2 = """alreadyFailing toRoot roundDiff diffBase lastReview checkCommands needsRecheck
versions('app') handEdits notes[0].left notes[0].byPerson notes[0].thisRound asides remarkedFiles
approveCommand roundSummary|length>0"""
NAMES_OF_FORMAT_3 = "request decisions openQuestions evidence testFiles reviewCommands|length>0"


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


def test_nothing_is_gone(empty, installation):
    released = surface(empty, installation.release)
    samples = {
        "squash --force  takes no value",
        ".workflow.states.*.retry.reset",
        "hook gtd-verify pre-push",
        "gtd-hook",
    }
    assert samples < released
    installation.upgrade()
    assert released - surface(empty, CHECKOUT) == set()


@pytest.mark.slow
def test_templates_and_the_commands_that_step_answer_as_before(empty, installation, release):
    names = " ".join([TEMPLATE_NAMES, NAMES_OF_FORMAT_2, NAMES_OF_FORMAT_3][: RELEASES.index(release) + 1])
    message = "|".join(f"{{{{ {name} }}}}" for name in names.split())
    states = {
        "idle": {"initial": True, "actor": "human", "message": "Start", "on": {"M app": "checking"}},
        "checking": {"actor": "check", "script": "true", "on": {"C": "review"}},
        "review": {"actor": "human", "message": message, "model": "m", "file": "app", "mode": "qa"},
    }
    empty.configure(json.dumps({"workflow": {"states": states}, "vars": {"a": "b"}}), {"app": "old\n"})
    base = empty.head
    dates = dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], "@1780000000 +0000")

    def play():
        empty.git("reset", "-q", "--hard", base)
        empty.write({"app": "new\n"})
        commands = [
            ["step", "agent"],
            ["step", "human", "-m", "A note"],
            ["run"],
            ["next"],
            ["run"],
            ["step"],
        ]
        results = [empty.gtd(*command, "--json", status=None, env=dates) for command in commands]
        return [(r.status, r.json.keys() if r.status else r.json) for r in results]

    released = play()
    assert [status for status, _ in released] == [1, 0, 0, 0, 1, 2]
    installation.upgrade()
    assert play() == released
