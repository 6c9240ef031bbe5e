import json

import jsonschema
import pytest
import yaml

from gtd_hooks.authoring.lint import lint
from gtd_hooks.config.faults import ConfigError
from gtd_hooks.config.keys import config_schema
from gtd_hooks.config.load import load_uncached
from gtd_hooks.config.sources import Sources
from gtd_hooks.config.templates.sandbox import environment


def sources(config, **others):
    files = {"/p/.gtdrc": config, **{f"/p/{name}.yaml": text for name, text in others.items()}}
    return Sources("/p", unsaved={path: text.encode() for path, text in files.items()})


def extending(states, base="quick"):
    return f"workflow:\n  extends: {base}\n  states:\n    {states}\n"


def states_of(config, **others):
    jsonschema.validate(
        yaml.safe_load(config.replace(" on:", " 'on':").replace("{on:", "{'on':")), config_schema()
    )
    return load_uncached(sources(config, **others)).workflow.states


def faults_of(config, **others):
    with pytest.raises(ConfigError) as caught:
        load_uncached(sources(config, **others))
    return [fault.show("/p") for fault in caught.value.faults]


def test_a_gate_is_added_in_five_lines():
    check = states_of(extending("checking: {check: {lint: ruff check .}}"))["checking"]
    assert [command.source for command in check.commands.values()] == [
        "ruff check .",
        "{{ vars.testCommand }}",
    ]
    assert [edge.target for edge in check.edges] == ["fixing", "fixing", "await-review", "await-review"]


def test_new_edges_come_first_and_null_removes():
    gone = 'C: null, "A .gtd/APPROVED.md": null, "M .gtd/APPROVED.md": null'
    on = f'{{{gone}, "D .gtd/TODO.md": done, "A STOP": idle}}'
    change = f"await-review: {{file: null, on: {on}}}\n    squashing:"
    states = states_of(extending(f"{change}\n    fixing: {{retry: {{max: 9}}}}"))
    edges = [(edge.pattern.text, edge.target, edge.approves) for edge in states["await-review"].edges]
    assert edges == [
        ("A STOP", "idle", False),
        ("* !.gtd/**", "building", False),
        ("D .gtd/TODO.md", "done", True),
        ("* **", "building", False),
    ]
    assert (states["await-review"].file, "squashing" in states) == (None, False)
    assert (states["fixing"].retry.limit, states["fixing"].retry.otherwise) == (9, "escalate")


def test_a_text_adds_to_what_it_inherits_through_several_files_and_either_syntax():
    base = "states: {idle: {initial: true, actor: human, message: 'I am <%= it.state %>'}}"
    middle = "extends: ./base.yaml\nstates: {idle: {message: 'Two. {{ super() }}'}}"
    config = extending("idle: {message: '{{ super() }} Three.'}", "./middle.yaml")
    content = states_of(config, base=base, middle=middle)["idle"].content
    assert content.parts == ["Two. I am ", "state", " Three."]


@pytest.mark.parametrize(
    ("config", "fault"),
    [
        (extending("{}", "quik"), '.gtdrc:2: no bundled workflow is called "quik" (did you mean "quick"?)'),
        (extending("{}", "[a]"), '.gtdrc:2: "extends" must be a bundled'),
        (extending("{}", "./a.yaml"), 'b.yaml:2: "extends" goes round in a circle: a.yaml → b.yaml → a.yaml'),
        (
            extending("{}", "./bad.yaml"),
            'bad.yaml:3: state "checking": pass "nowhere" is not a defined state',
        ),
        (extending("fixing: {retyr: null}"), '.gtdrc:4: state "fixing": null removes what is inherited, and'),
        (
            extending("checking: {script: x}"),
            'but has script and check. To drop the inherited one, write "check:',
        ),
        (extending("checking: {on: {C: idle}}"), '.gtdrc:4: state "checking": "on" does not go with "check"'),
        (extending("checking: {fail: null}"), '"check" needs "fail"'),
        (extending("checking: {check: {tests: null, lint: null}}"), '"check" is empty'),
        (extending("checking: {file: ../out}"), '.gtdrc:4: state "checking": the "file" of a check must be'),
        (extending("building: {model: x, on: {C: {to: idle, approves: true}}}"), "only a person approves"),
        (extending("new: {actor: a, prompt: '{{ super() }}'}"), "this state inherits none"),
        (extending("building: {allow: ['{{ vars.nope }}']}"), '"allow" uses the unset var "nope"'),
        (
            "workflow: tdd\nvars: {testPaths: tests/}",
            '.gtdrc:2: "tests/" in the var "testPaths": globs match',
        ),
    ],
)
def test_faults_name_their_file_and_line(config, fault):
    others = {"a": "extends: ./b.yaml", "b": "\nextends: ./a.yaml"}
    others["bad"] = "extends: quick\nstates:\n  checking: {pass: nowhere}"
    assert any(fault in line for line in faults_of(config, **others))


def test_lint_warns_of_a_gate_that_cannot_close_and_of_a_mistyped_var():
    gate = "checking: {pass: linting}\n    linting: {actor: check, script: eslint ., on: {C: await-review}}"
    warnings = lint(sources(extending(gate) + "vars: {testComand: x, unrelated: y}"), {})[1]
    assert [warning.show("/p").partition(" whether")[0] for warning in warnings] == [
        '.gtdrc:5: state "linting": it leads to "await-review"',
        '.gtdrc:6: nothing uses the var "testComand" (did you mean "testCommand"?)',
    ]


@pytest.mark.slow
def test_an_extended_file_is_set_up_and_the_cache_follows_it(empty):
    def base(text):
        return json.dumps({"extends": "quick", "states": {"idle": {"message": text}}})

    empty.configure("workflow: {extends: ./base.yaml}", {"base.yaml": base("one")})
    empty.install()
    assert empty.gtd("next").out == "one\n"
    empty.commit({"base.yaml": base("two")}, "-m", "Reword")
    assert empty.gtd("next").out == "two\n"
    assert "extends the bundled quick workflow" in empty.gtd("status").out
    empty.gtd("start", "An idea")
    assert "set-up files" in empty.commit({"base.yaml": base("x")}, actor="agent", status=1).err


def test_eject_copies_the_workflow_that_is_extended(empty):
    empty.write({".gtdrc.yaml": extending("checking: {check: {lint: 'true'}}")})
    assert 'set "extends: ./.gtd-workflow/quick.yaml"' in empty.gtd("init", "--eject").out


def chain(length, text):
    """Files that each extend the next, and give `building` this prompt."""
    bases = [*(f"./f{number}.yaml" for number in range(1, length)), "quick"]
    layers = ({"extends": base, "states": {"building": {"prompt": text}}} for base in bases)
    return {f"f{number}": json.dumps(layer) for number, layer in enumerate(layers)}


def test_repeats_of_super_are_refused_before_their_text_is_parsed(monkeypatch):
    parsed, parse = [], environment().parse
    monkeypatch.setattr(environment(), "parse", lambda text: parsed.append(len(text)) or parse(text))
    with pytest.raises(ConfigError) as refused:
        load_uncached(sources("workflow: ./f0.yaml", **chain(14, "{{ super() }} " * 8)))
    (fault,) = refused.value.faults
    assert "over the limit of 1 MiB" in fault.text
    assert max(parsed) < 20_000


def test_a_long_chain_with_one_super_in_each_file_loads():
    states = load_uncached(sources("workflow: ./f0.yaml", **chain(14, "{{ super() }}!"))).workflow.states
    assert states["building"].content.source.endswith("!" * 14)


def test_repeats_of_an_include_are_bounded_too():
    config = {"workflow": {"extends": "quick", "states": {"building": {"prompt": "@"}}}}
    text = json.dumps(config).replace("@", "{% include './part.yaml' %}\\n" * 2000)
    with pytest.raises(ConfigError, match="over the limit of 1 MiB"):
        load_uncached(sources(text, part="x" * 1000))
