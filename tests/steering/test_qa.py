import pytest

from gtd_hooks.steering.qa import parse_qa

PLAN = """\
# Plan

### Not a question

## Open Questions

### Which store?

Suggested default: sqlite

### Which port?
Answer: 8080

#### A detail

## Risks

### Nor this
"""
NO_LABEL = 'must be followed by "Suggested default: <text>" or "Answer: <text>"'


def read(text):
    plan = parse_qa(text)
    questions = [(q.section.title, q.label and q.label.is_answer) for q in plan.questions]
    return questions, [(finding.line, finding.text) for finding in plan.findings]


@pytest.mark.parametrize(
    "text",
    [
        PLAN,
        PLAN.replace("\n", "\r\n"),
        PLAN.replace("\n", "\r"),
        "\ufeff" + PLAN.partition("question\n\n")[2],
        PLAN.replace("\n", "  \n"),
        PLAN.replace("Open Questions", "open questions:"),
        PLAN.replace("Open Questions", "3. **OPEN QUESTIONS** ##"),
        PLAN.replace("## Open Questions", "Open Questions\n---"),
        PLAN.replace("Suggested default:", "**Suggested Default:**").replace("Answer:", "__answer__:"),
        PLAN.replace("Suggested default:", "- Suggested\xa0default:").replace("Answer:", "> Answer:"),
        PLAN.replace(" sqlite", "\n\n- sqlite"),
        PLAN.replace("sqlite\n", "sqlite\n---\n"),
        PLAN.replace("8080", "\n```\n### not a question\n```"),
    ],
)
def test_the_same_plan_however_it_is_written(text):
    assert read(text) == ([("Which store?", False), ("Which port?", True)], [])


@pytest.mark.parametrize("text", ["", "An idea.\n", "## Open Questions\n\nNone.\n", f"~~~\n{PLAN}~~~\n"])
def test_a_plan_needs_no_questions(text):
    assert read(text) == ([], [])


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("", NO_LABEL),
        ("Some thoughts.\nAnswer: yes", NO_LABEL),
        ("```\nAnswer: yes\n```", NO_LABEL),
        ("Answer yes", NO_LABEL),
        ("**Answer:**", 'has nothing after "Answer:"'),
        ("Suggested default:\n\n---", 'has nothing after "Suggested default:"'),
    ],
)
def test_a_question_without_a_reply_is_a_finding_at_its_heading(body, problem):
    text = f"## Open Questions\n\n### Why?\n{body}\n\n### How?\nAnswer: so\n"
    assert read(text)[1] == [(2, f'the question "Why?" {problem}')]


def test_every_finding_is_reported():
    assert read("## Open Questions\n###\nAnswer: yes\n### Why?\n")[1] == [
        (1, "the question is missing: write it after the ###"),
        (3, f'the question "Why?" {NO_LABEL}'),
    ]


def test_the_label_is_located_inside_its_markup():
    label = parse_qa("## Open Questions\n### Why?\n\n- **Suggested default:** so\n").questions[0].label
    assert (label.line, label.start, label.end) == (3, 4, 21)


def test_an_oversized_plan_is_refused():
    assert read("x" * (2**20 + 1)) == ([], [(0, "the file is over the limit of 1 MiB")])
