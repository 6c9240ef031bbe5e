import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gtd_hooks.config.templates.sandbox import render_jinja
from gtd_hooks.config.templates.syntax import TemplateFault, compile_template
from gtd_hooks.config.templates.values import RenderError, Vars
from gtd_hooks.support.clip import clip
from tests.support.strategies import joined
from tests.support.workflows import SIMPLE, advance

VALUES = {"state": "s", "processDiff": " <a & b> ", "lastDiff": "", "read": lambda path: f"[{path}]"}


def render(text, *, eta=False):
    variables = Vars({"items": "i", "a-b": "dashed", "empty": "", "file": "F.md"}, lambda: None)
    return render_jinja(compile_template(text, is_eta=eta)[0], {**VALUES, "vars": variables}.get)


def prompt(repo, template):
    """`template`, rendered at the state that the repository is in."""
    start, end = SIMPLE.index('"Build:'), SIMPLE.index("\n      retry")
    repo.write({"../.gtdrc": SIMPLE[:start] + json.dumps(template) + SIMPLE[end:]})
    return repo.gtd("next", status=None)


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("n=${#list[@]} {{ state }} ${#x}\n", "n=${#list[@]} s ${#x}\n"),
        (
            "{{ vars.items }} {{ vars['a-b'] }} {{ vars.nope | default('d') }} {{ 'file' in vars }}",
            "i dashed d True",
        ),
        ("""{{ "it's $(x)" | quote }}{{/* a comment */}}""", """'it'"'"'s $(x)'"""),
    ],
)
def test_jinja(template, expected):
    assert render(template) == expected


@pytest.mark.parametrize(
    "template",
    [
        "{{ nope }}",
        r"{{ '\ud800' }}",
        "{{ vars.nope }}",
        "{{ nope | quote }}",
        "{{ read.__globals__ }}",
        "{{ [].append(1) }}",
    ],
)
def test_undefined_names_and_unsafe_access_are_errors(template):
    with pytest.raises(RenderError):
        render(template)


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("<%= it.processDiff %>|<%~ it.processDiff.trim() %>\nnext", " <a & b> |<a & b>\nnext"),
        ("<% if (it.lastDiff.trim()) { %>\nyes\n<% } else { %>\nno\n<% } %>\nend", "no\nend"),
        (
            "<% /* it's %> gone */ %>\n<% // gone too %>\n{{ x }} {% y %} ${#z} {{/* w",
            "{{ x }} {% y %} ${#z} {{/* w",
        ),
        (
            '<%~ it.read(it.vars.file) %><%= it.vars["a-b"].slice(0, 4) %><%= it.state.length %>',
            "[F.md]dash1",
        ),
        ("<%= it.processDiff.slice(-3) %><%= '%> \\'\\n' %>", "b> %> '\n"),
        ("<% if (!it.vars.empty && (it.state === 's' || it.state !== \"t\")) { %>y<% } %>", "y"),
        ("<%= it.vars.unset || 'fallback' %> <%= !it.state === 's' %>", "fallback false"),
        ("<% if (it.vars.unset) { %>set<% } %>{<%= it.state %>}", "{s}"),
    ],
)
def test_eta(template, expected):
    assert render(template, eta=True) == expected


def test_printing_an_unset_name_in_eta_is_an_error():
    with pytest.raises(RenderError, match="GTD_VAR_unset"):
        render("<%= it.vars.unset %>", eta=True)


@pytest.mark.parametrize(
    ("tag", "form"),
    [
        ("<% it.notes.forEach(n => { %>", "{% for"),
        ("<% const x = 1 %>", "{% set"),
        ("<%= it.state.toUpperCase() %>", "| upper"),
        ("<%= process.env.HOME %>", "{{ value }}"),
        ("<%= it.a ? 'b' : 'c' %>", "if condition else"),
    ],
)
def test_eta_outside_the_subset_names_the_tag_and_its_jinja_form(tag, form):
    with pytest.raises(TemplateFault) as fault:
        compile_template(f"line one\n{tag}", is_eta=True)
    assert (fault.value.line, tag in str(fault.value), form in str(fault.value)) == (2, True, True)


@pytest.mark.slow
def test_fuzzed_eta_yields_only_clean_errors():
    words = [
        "it",
        ".",
        "it.state",
        "it.vars",
        ".trim()",
        ".slice(",
        ".length",
        "it.read(",
        "1",
        "'a'",
        '"',
        *"()[],!\\`",
    ]
    words += ["&&", "||", "===", " ", "if", "in", "\n", "{", "}", "'\\ud800'", "/*", "*/"]
    frames = ["<%= @ %>", "<% if (@) { %>", "<% } %>", "<% } else { %>", "<% @ %>", "@", "<%", "{{"]
    tags = st.builds(
        lambda frame, code: frame.replace("@", code), st.sampled_from(frames), joined(words, 1, 3)
    )
    rendered = []

    @settings(max_examples=1500)
    @given(st.lists(tags, min_size=1, max_size=2).map("".join))
    def fails_cleanly(text):
        try:
            rendered.append("<%" in text and isinstance(render(text, eta=True), str))
        except (TemplateFault, RenderError) as error:
            assert str(error)

    fails_cleanly()
    assert sum(rendered) > 10


def test_clip():
    assert clip("short", 10) == "short"
    text = clip("".join(f"line {n}\n" for n in range(1000)), 100)
    assert (text[:7], text[-9:], "clipped" in text, len(text) < 150) == ("line 0\n", "line 999\n", True, True)
    small, big = (
        f"diff --git a/{name} b/{name}\n" + "+x\n" * size for name, size in (("small", 2), ("big", 999))
    )
    assert clip(big + small, 100) == small + "[... clipped 1 of 2 files: big]\n"


def test_commits_and_diffs(empty):
    empty.write({"../.gtdrc": SIMPLE})
    base = empty.commit_unhooked({"kept": "k\n"}, "Base")
    empty.git("switch", "-qc", "topic")
    advance(empty, "checking")
    empty.git("switch", "-q", "main")
    empty.commit_unhooked({"from-main": "m\n"}, "Main")
    empty.git("switch", "-q", "topic")
    empty.git("merge", "-m", "Merge\n\nGtd-Aside: merge", "main")
    merge = empty.head
    head = empty.commit_unhooked({"FEEDBACK.md": "red\n"}, "gtd(check): building")
    empty.write({"untracked": "u\n"})
    assert prompt(empty, "{{ startCommit }} {{ currentCommit }} {{ previousCommit }}").out.split() == [
        base,
        head,
        merge,
    ]

    def files_in(diff):
        return [
            line.split(" b/")[1] for line in prompt(empty, diff).out.split("\n") if line.startswith("diff ")
        ]

    assert files_in("{{ processDiff }}") == ["FEEDBACK.md", "TODO.md", "src/app.py", "untracked"]
    assert files_in("{{ lastDiff }}") == ["FEEDBACK.md"]


def test_reading_stays_inside_the_work_tree(empty):
    advance(empty, "building")
    empty.write({"../secret": "s"})
    (empty.path / "link").symlink_to("../secret")
    for path in ("../secret", "link", str(empty.path.parent / "secret"), ".git/config"):
        assert "outside the work tree" in prompt(empty, f"{{{{ read('{path}') }}}}").err
    assert (
        'prompt of "building": read("gone"): the file does not exist'
        in prompt(empty, "{{ read('gone') }}").err
    )
    assert prompt(empty, "{{ exists('gone') }} {{ exists('TODO.md') }}").out == "False True\n"
    assert "'nope' is undefined" in prompt(empty, "{{ nope }}").err


@pytest.mark.slow
@pytest.mark.parametrize("body", ["", "{{ exists(a ~ b) and '' }}"])
def test_a_render_has_a_time_limit(body):
    loops = "{% for a in range(99999) %}{% for b in range(99999) %}" + body + "{% endfor %}{% endfor %}"
    with pytest.raises(RenderError, match="limit of 2 seconds"):
        render_jinja(loops, {"exists": bool}.get)
