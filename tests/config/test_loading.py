import codecs
import json
import os
import sys

import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from gtd_hooks.config.faults import ConfigError
from gtd_hooks.config.keys import config_schema
from gtd_hooks.config.load import load_uncached
from gtd_hooks.config.sources import Sources
from gtd_hooks.support import resources
from tests.support.workflows import SIMPLE

TINY = "workflow:\n  states:\n    idle: {initial: true, actor: human, message: hi}\n"


@pytest.fixture
def load(home, monkeypatch):
    monkeypatch.setenv("HOME", str(home.path))

    def load(text, files=None):
        home.write({"project/.gtdrc": text, **(files or {})})
        return load_uncached(Sources(str(home.path / "project")))

    return load


@pytest.fixture
def faults(load):
    def faults(text, files=None):
        with pytest.raises(ConfigError) as error:
            load(text, files)
        return str(error.value)

    return faults


def as_data(text):
    return yaml.safe_load(text.replace(" on:", ' "on":'))


def describe(config):
    return [
        (
            s.name,
            s.actor,
            s.content.source,
            [(e.pattern.text, e.target) for e in s.edges],
            s.retry and vars(s.retry),
        )
        for s in config.workflow.states.values()
    ]


def test_every_fault_at_once_with_file_line_and_state(faults):
    text = """\
workflow:
  states:
    idle:
      initial: yes
      actor: hu(man)
      mesage: hi
      on:
        "X a": idle
        "A a": bulding
    building:
      actor: agent
      prompt: |
        fine
        {{ oops(
      script: ./missing.sh
      mode: qa
      drop: [x]
      retry: {max: -1}
    done:
      commit: x
      actor: a
      actor: b
var: {}
"""
    assert faults(text).split("\n")[1:] == [
        "workflow config:",
        '  .gtdrc:3: state "idle": needs exactly one of script, prompt, message, commit, check, but has none',
        '  .gtdrc:3: no state is initial: exactly one needs "initial: true"',
        '  .gtdrc:4: state "idle": "initial" must be true or false, not "yes"',
        '  .gtdrc:5: state "idle": "actor" "hu(man)": the name could not be read back from a subject: '
        "it holds a parenthesis",
        '  .gtdrc:6: state "idle": unknown key "mesage" (did you mean "message"?)',
        '  .gtdrc:8: state "idle": bad pattern "X a": write "<status> <glob>" with status A, M, D or *, '
        'or "C" for no change',
        '  .gtdrc:9: state "idle": target "bulding" is not a defined state (did you mean "building"?)',
        '  .gtdrc:10: state "building": needs exactly one of script, prompt, message, commit, check, '
        "but has script and prompt",
        "  .gtdrc:14: state \"building\": the prompt template does not parse: unexpected 'end of template'",
        '  .gtdrc:15: state "building": the file "./missing.sh" does not exist',
        '  .gtdrc:16: state "building": "mode" requires "file"',
        '  .gtdrc:17: state "building": "drop" is allowed only where a cycle ends: '
        "on a commit state, or the initial one",
        '  .gtdrc:18: state "building": "retry" needs "otherwise"',
        '  .gtdrc:18: state "building": "max" must be a whole number, 0 or more, not "-1"',
        '  .gtdrc:21: state "done": "actor" is not allowed on a commit state',
        '  .gtdrc:22: duplicate key "actor", first on line 21',
        '  .gtdrc:23: unknown key "var" (did you mean "vars"?)',
    ]


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        (TINY + "    lost: {actor: a, message: m}\n", 'state "lost": is unreachable'),
        (TINY + "    again: {initial: true, actor: a, message: m}\n", "exactly one state may be initial"),
        (TINY + '    "a\\nb": {actor: a, message: m}\n', "could not be read back"),
        (TINY + "    b: {actor: a, message: m, unmatched: allow}\n", "only on the initial state"),
        (TINY.replace("hi}", "hi, validate: true}"), '"validate" requires "mode"'),
        (TINY.replace("hi}", '"{{ x | nope }}"}'), 'no filter named "nope"'),
        ("workflow:\n  machines: {}\n", "gtd 8.2 and later"),
        ("workflow: quik\n", 'did you mean "quick"'),
        ("workflow:\n\tstates: {}\n", "not tabs"),
        ("a:\n  * **: x\n", "in quotes"),
        ("a: [!.gtd/**]\n", "starts with ! in quotes"),
        ('{\n\t"workflow": "quick"\n\t"vars": {}\n}', ".gtdrc:3: not valid JSON"),
        ('{"vars": {},\n"vars": {}}', '.gtdrc:2: duplicate key "vars"'),
        ("vars:\n  a: caf\xe9\n".encode("latin-1"), ".gtdrc:2: the file is not UTF-8"),
        ("vars: {a: [1]}\n", "must be text, not a list"),
        ("- a\n", "must be a map"),
        ("```yaml\nvars: {}\n```\n", "Remove the Markdown fence"),
        ('// mine\n{\n"vars": {}\n}', "JSON has no comments"),
        ("vars:\n  a:\xa0b\n", "no-break space"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_faults(faults, text, phrase):
    assert phrase in faults(text)


def test_yaml_is_read_as_version_1_2(load):
    config = load("vars: {no: on, off: 010, version: 1.10, time: 12:30, nothing: }\n")
    assert config.vars({}) == {
        "testCommand": "",
        "lintCommand": "",
        "no": "on",
        "off": "010",
        "version": "1.10",
        "time": "12:30",
        "nothing": "",
    }


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + SIMPLE.encode(),
        SIMPLE.replace("\n", "\r\n"),
        SIMPLE.encode("utf-16"),
        "---\n" + SIMPLE.replace("true", "True").replace(": allow", ": Allow") + "---\n",
        "\ufeff" + json.dumps(as_data(SIMPLE), indent="\t").replace("\n", "\r\n"),
    ],
    ids=["bom", "crlf", "utf-16", "case", "tabbed-json"],
)
def test_a_file_saved_another_way_gives_the_same_result(load, saved):
    assert describe(load(saved)) == describe(load(SIMPLE))


def test_json_escapes(load):
    assert load(json.dumps({"vars": {"a": "😀\x7f/"}})).vars({})["a"] == "😀\x7f/"


def test_configs_merge_up_to_home_and_references_follow_their_own_file(load):
    outer = (
        TINY.replace("hi", "./text/hello.md")
        + "  vars: {a: workflow, b: workflow, c: workflow, d: workflow}\n"
    )
    config = load(
        "workflow: {states: {idle: {actor: me}}}\nvars: {c: inner}\n",
        {"gtd.config.yaml": outer + "vars: {b: outer, c: outer}\n", "text/hello.md": "\ufeffHello\r\n"},
    )
    assert describe(config) == [("idle", "me", "Hello\n", [], None)]
    layered = config.vars({"GTD_VAR_d": "env", "GTD_VAR_A": "other case"})
    assert layered == {"a": "workflow", "b": "outer", "c": "inner", "d": "env", "A": "other case"}


def test_a_workflow_in_its_own_file_is_a_setup_file(load):
    flow = {
        "project/flow/w.yaml": "states: {a: {initial: true, actor: x, prompt: ../p.md}}",
        "project/p.md": "P",
    }
    assert {"flow/w.yaml", "p.md"} < load("workflow: ./flow/w.yaml", flow).setup_paths


def test_two_configs_in_one_directory(faults):
    assert "two configs in one directory" in faults(TINY, {"project/.gtdrc.json": "{}"})


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_another_users_config_above_the_repository_is_skipped(load, home):
    home.write({".gtdrc": "vars: {testCommand: theirs}"})
    os.chown(home.path / ".gtdrc", 12345, 12345)
    config = load("")
    assert (config.vars({})["testCommand"], len(config.warnings)) == ("", 1)


BOMB = "a0: &a0 [x,x,x,x,x,x,x,x,x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 12))
OVER_LIMITS = {
    "size": ({".gtdrc": "#" * (1 << 20) + "\n"}, "1 MiB"),
    "referenced": ({".gtdrc": TINY.replace("hi", "./big"), "big": "x" * (1 << 21)}, "1 MiB"),
    "states": ({".gtdrc": TINY + "".join(f"    s{n}: {{}}\n" for n in range(1000))}, "limit of 1,000"),
    "deep-yaml": ({".gtdrc": "a: " + "[" * 500_000}, "32 levels"),
    "deep-json": ({".gtdrc": '{"a":' * 100_000}, "32 levels"),
    "deep-aliases": (
        {".gtdrc": "a0: &a0 x\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 40))},
        "32 levels",
    ),
    "aliases": ({".gtdrc": BOMB}, "100,000 nodes"),
    "nodes": ({".gtdrc": "a: [" + "x," * 400_000 + "]"}, "100,000 nodes"),
    "read": ({".gtdrc": TINY.replace("hi", """'{{ read("big") }}'"""), "big": "x" * (17 << 20)}, "16 MiB"),
    "product": ({".gtdrc": TINY.replace("hi", """'{{ "x" * 10**10 }}'""")}, "16 MiB"),
    "padding": ({".gtdrc": TINY.replace("hi", """'{{ "x" | center(9999999999) }}'""")}, "16 MiB"),
    "loop": (
        {".gtdrc": TINY.replace("hi", """'{% for i in range(99999) %}{{ "x" * 99999 }}{% endfor %}'""")},
        "16 MiB",
    ),
}


@pytest.mark.repeats
@pytest.mark.parametrize("name", OVER_LIMITS)
def test_input_past_a_limit_is_refused_under_a_memory_cap(empty, name):
    files, phrase = OVER_LIMITS[name]
    empty.write(files)
    assert phrase in empty.run("bash", "-c", "ulimit -v 400000; gtd next", status=1).err


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_huge_padding_is_never_built(empty):
    empty.write({".gtdrc": TINY.replace("hi", """'{{ state.ljust(999999999) | length }}'""")})
    assert "16 MiB" in empty.gtd("next", status=1).err


@pytest.mark.slow
def test_fuzzed_configs_load_or_fail_cleanly(load):
    pieces = [
        *"{}[]:,-&*!|>'\"#%?\t\n\0é",
        "&a ",
        "*a",
        "<<: ",
        "./",
        "{{",
        "<%",
        "null",
        "on:",
        "  ",
        "\\ud800",
    ]
    odd_values = [None, [], {}, "", "./x", 1.5, [[]], {"to": []}, {"a": None}, "C", True]
    loaded = []

    @st.composite
    def with_typos(draw):
        text = draw(st.sampled_from([SIMPLE, json.dumps(as_data(SIMPLE))]))
        for _ in range(draw(st.integers(1, 3))):
            at = draw(st.integers(0, len(text) - 1))
            text = text[:at] + draw(st.sampled_from(pieces)) + text[at + draw(st.sampled_from([0, 1, 9])) :]
        return text

    @st.composite
    def with_an_odd_value(draw):
        node = data = as_data(SIMPLE)
        while isinstance(node[key := draw(st.sampled_from(list(node)))], dict) and draw(st.integers(0, 6)):
            node = node[key]
        node[key] = draw(st.sampled_from(odd_values))
        return json.dumps(data)

    @settings(max_examples=500)
    @given(with_typos() | with_an_odd_value())
    def loads_or_fails_cleanly(text):
        try:
            loaded.append(bool(load(text).workflow.states))
        except ConfigError as error:
            assert error.faults and all(fault.line >= 1 and fault.file for fault in error.faults)

    loads_or_fails_cleanly()
    assert 0 < sum(loaded) < 250


def test_the_schema_and_the_validator_agree(load, faults, home):
    schema = home.gtd("schema").out
    assert json.loads(schema) == config_schema()
    jsonschema.Draft202012Validator.check_schema(config_schema())
    validator = jsonschema.Draft202012Validator(config_schema())
    for name in resources.workflow_names():
        with open(resources.bundled("workflows", f"{name}.yaml")) as file:
            validator.validate({"workflow": as_data(file.read())})
    validator.validate(as_data(SIMPLE))
    for old, new in [
        ("actor: agent", "actr: agent"),
        ("max: 3", "max: many"),
        ("unmatched: allow", "unmatched: maybe"),
        ("actor: agent", "actor: agent\n      message: two"),
        ("actor: agent", "actor: agent\n      mode: qa"),
        ("drop: [", "actor: a\n      drop: ["),
    ]:
        assert faults(SIMPLE.replace(old, new))
        assert not validator.is_valid(as_data(SIMPLE.replace(old, new)))


# Good and bad values for each key of a state.
STATE_VALUES = {
    "actor": ["a", 1, "", " a", "a(", None],
    "message": ["m", None],
    "commit": ["m"],
    "on": [
        None,
        *({pattern: "start"} for pattern in ["C", "C x", "A x", "* !x/**", "A", "a x", "A ./x", "A x/"]),
    ],
    "initial": [False, "FALSE", "no"],
    "file": ["f"],
    "mode": ["qa", "QA", "Review", "other"],
    "validate": [True, False, "True", 1],
    "unmatched": ["allow", "REFUSE", "maybe"],
    "timeout": [1, 0.5, "2.5", 0, "0", -1, "soon", True],
    "retry": [{"max": limit, "otherwise": "start"} for limit in (0, 2.0, "3", -1, 1.5, "many")],
    "allow": [[], ["a", "!b/**"], ["/a"], ["a/"], ["!"], "a"],
    "drop": [["a"]],
}
KEYS_AND_VALUES = [(key, value) for key, values in STATE_VALUES.items() for value in values]


@pytest.fixture
def disagreement(load):
    validator = jsonschema.Draft202012Validator(config_schema())

    def disagreement(place, fields):
        """What the loader and the schema say, if that differs, with `fields` added to one of three states."""
        states = {
            "start": {"initial": True, "actor": "a", "message": "m", "on": {"C": "end", "A x": "middle"}},
            "middle": {"actor": "a", "message": "m"},
            "end": {"commit": "m"},
        }
        # That one state is initial, and that all are reached, is beyond a schema.
        fixed = {"initial", "on"} if place == "start" else set()
        states[place] |= {key: value for key, value in fields if key not in fixed}
        config = {"workflow": {"states": states}}
        try:
            load(json.dumps(config))
        except ConfigError as error:
            return str(error) if validator.is_valid(config) else None
        return None if validator.is_valid(config) else "only the loader takes it"

    return disagreement


@pytest.mark.parametrize("place", ["start", "middle", "end"])
def test_the_schema_takes_a_key_exactly_when_the_loader_does(disagreement, place):
    for fields in ([], [("file", "f")]):
        assert [pair for pair in KEYS_AND_VALUES if disagreement(place, [*fields, pair])] == []


@pytest.mark.slow
@given(
    place=st.sampled_from(["start", "middle", "end"]),
    fields=st.lists(st.sampled_from(KEYS_AND_VALUES), max_size=4),
)
def test_the_schema_takes_several_keys_exactly_when_the_loader_does(disagreement, place, fields):
    assert disagreement(place, fields) is None


INCLUDING = TINY.replace("hi", "./texts/main.md")


def test_a_template_may_include_a_file_beside_it(load):
    files = {
        "project/texts/main.md": 'a\n{% include "./part.md" %}\nc\n',
        "project/texts/part.md": "{{ vars.b }}\n",
    }
    config = load(INCLUDING, files)
    assert config.workflow.initial.content.source == "a\n{{ vars.b }}\nc\n"
    assert "texts/part.md" in config.setup_paths


@pytest.mark.parametrize(
    ("main", "part", "expected"),
    [
        ('\n{% include "./gone.md" %}', "", 'main.md:2: state "idle": the file "./gone.md" does not exist'),
        ('{% include "./part.md" %}', "\n\n{{ a | nope }}", "part.md:3: "),
        ('{% include "./part.md" %}\n{{ a | nope }}', "\n\n\n", "main.md:2: "),
        ('{% include "./part.md" %}', '{% include "./part.md" %}', "cannot include another"),
        ('Say {% include "./part.md" %}', "", "on a line of its own"),
    ],
)
def test_faults_in_includes_name_the_right_line(faults, main, part, expected):
    assert expected in faults(INCLUDING, {"project/texts/main.md": main, "project/texts/part.md": part})
