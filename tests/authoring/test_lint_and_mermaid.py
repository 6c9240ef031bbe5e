import pytest

from gtd_hooks.authoring.lint import shadowed_by
from gtd_hooks.machine.patterns import Pattern
from tests.support.workflows import SIMPLE

FLAWED = """\
workflow:
  states:
    idle:
      initial: true
      actor: Human
      message: "{{ vars.unset }}"
      on:
        "* *": work
        "A TODO.md": work
    work:
      actor: agent
      prompt: "{{ processDiff }} {{ 'x' * 50000 }}"
      retry: {max: 3, otherwise: idle, reset: [check]}
      on: {"* **": check}
    check:
      actor: check
      script: if {{ read("x") }}; then
      on: {C: work}
"""


def test_lint_reads_the_disk_and_warns_with_lines(unhooked):
    unhooked.write({".gtdrc.yaml": FLAWED})
    lines = unhooked.gtd("lint").out.splitlines()
    expected = [
        (5, "names are case-sensitive"),
        (6, 'the var "unset" is undefined'),
        (8, "misses files in subdirectories"),
        (9, 'shadowed by "* *"'),
        (10, "loop through work, check has no person"),
        (12, "oversized: 50,007 characters"),
        (12, "prints processDiff whole"),
        (15, "whether it passes or fails"),
        (17, "the script does not parse"),
    ]
    assert lines.pop() == "The config loads: 3 states, with 9 warnings."
    for line, (number, phrase) in zip(lines, expected, strict=True):
        assert line.startswith(f"warning: .gtdrc.yaml:{number}: ") and phrase in line
    unhooked.gtd("lint", "--strict", status=1)
    unhooked.write({".gtdrc.yaml": "workflow: 7"})
    assert "workflow config:" in unhooked.gtd("lint", status=1).err


@pytest.mark.parametrize(("otherwise", "warns"), [("review", False), ("checking", True)])
def test_a_cap_must_lead_out_of_the_loop(home, otherwise, warns):
    home.write({".gtdrc": SIMPLE.replace("otherwise: review", f"otherwise: {otherwise}")})
    assert ("no cap" in home.gtd("lint").out) == warns


@pytest.mark.parametrize(
    ("earlier", "later", "shadowed"),
    [
        (["* **"], "A !x/**", True),
        (["* **"], "C", False),
        (["A src/**"], "A src/*.py", True),
        (["A src/*"], "A src/**", False),
        (["A **/*.py"], "A src/**/t_*.py", True),
        (["A x", "M x"], "* x", False),
        (["A x", "M x", "D x"], "* x", True),
        (["* !.gtd/**"], "A src/*", True),
        (["* !.gtd/**"], "A .gtd/x", False),
        (["* !.gtd/**"], "* **", False),
    ],
)
def test_shadows(earlier, later, shadowed):
    assert bool(shadowed_by(Pattern(later), [Pattern(text) for text in earlier])) == shadowed


def test_mermaid(home):
    home.write({".gtdrc": SIMPLE.replace("review", "await-review")})
    lines = [line.strip() for line in home.gtd("mermaid").out.splitlines()]
    assert lines[0] == "stateDiagram-v2"
    assert {
        'state "await-review" as await_review',
        "[*] --> idle",
        "checking --> building : A/M FEEDBACK.md",
        "done --> [*]",
        "note right of building : agent · prompt · retry 3→await-review",
    } < set(lines)
    assert not any(line.startswith("note right of done") for line in lines)


@pytest.mark.parametrize(
    ("edges", "label"),
    [
        ('"A x": done, "D y": idle, "M  x": done, "D !x": done, C: done', "A/M x, D !x, C"),
        ('"A x": &yes {to: done, approves: true}, "M x": *yes, "D x": done', "A/M x (approves), D x"),
        ('"A x": done, "A y": {to: done, approves: true}, "* **": done', "A y (approves), #42; #42;#42;"),
        ('"A x": done, "* **": done, C: {to: done, approves: true}', "#42; **, C (approves)"),
        ('"A x": done, "* **": idle', "A x"),
    ],
)
def test_edges_between_two_states_share_one_arrow(home, edges, label):
    idle = f"{{initial: true, actor: human, message: m, on: {{{edges}}}}}"
    home.write({".gtdrc": f"workflow: {{states: {{idle: {idle}, done: {{commit: c}}}}}}"})
    arrows = [line.strip() for line in home.gtd("mermaid").out.splitlines() if "idle --> done" in line]
    assert arrows == [f"idle --> done : {label}"]


def test_odd_names_cannot_break_the_diagram(home):
    home.write(
        {
            ".gtdrc": """workflow: {states: {
  'a "b"; <i>': {initial: true, actor: 'x:y', message: m, on: {"A a-->b\\n%%": a-b, C: note}},
  a-b: {actor: a, message: m, on: {C: a_b, "A **/*": a_b}}, a_b: {commit: c}, note: {commit: c}}}"""
        }
    )
    diagram = home.gtd("mermaid").out
    assert "a_b --> a_b_2 : C, A #42;#42;/#42;\n" in diagram
    assert diagram.splitlines()[1:7] == [
        '    state "a #34;b#34;#59; #60;i#62;" as a__b____i_',
        '    state "a-b" as a_b',
        '    state "a_b" as a_b_2',
        '    state "note" as s3',
        "    [*] --> a__b____i_",
        "    a__b____i_ --> a_b : A a-#45;#62;b#10;#37;#37;",
    ]
