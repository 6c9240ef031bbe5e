"""What people decided in a cycle, in their own words, for the message of its squash."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from gtd_hooks.config.templates.render import render
from gtd_hooks.config.templates.values import RenderError, Vars
from gtd_hooks.cycle.remarks import added_passages, changes_file, text_at
from gtd_hooks.cycle.rounds import all_turns
from gtd_hooks.cycle.runs import has_unchecked_code, reviewed_evidence
from gtd_hooks.cycle.view import CycleView
from gtd_hooks.evidence.rows import LOOK_AT, PROVES
from gtd_hooks.machine.cycle import Turn
from gtd_hooks.machine.messages import one_line, split_signatures
from gtd_hooks.machine.workflow import ACCEPTED, QUESTION, WRONG_TEST
from gtd_hooks.steering.qa import LABELLED, parse_qa
from gtd_hooks.support.forge_words import inert
from gtd_hooks.support.terminal import shortened

_WIDTH, _LONGEST_QUESTION, _LONGEST_ANSWER = 72, 240, 1000
_RED = "The check was red. Why was that accepted?"


@dataclass(frozen=True)
class Decision:
    question: str
    answer: str


# The squash asks once through its template, and once for itself.
@lru_cache(maxsize=1)
def decisions_as_text(view: CycleView) -> str:
    """Paragraphs for the end of a commit message, or nothing."""
    lines = []
    for decision in decisions_in(view):
        lines += _wrapped(inert(shortened(decision.question, _LONGEST_QUESTION)), "- ", "  ")
        lines += _wrapped(f'"{shortened(decision.answer, _LONGEST_ANSWER)}"', "  ", "  ")
    rows = [(label, inert(text)) for label, text in reviewed_evidence(view)]
    proofs = [text for label, text in rows if label == PROVES]
    lead = "On the code as it was reviewed" if proofs and has_unchecked_code(view) else "As proof"
    proof = _wrapped(f"{lead}, {proofs[0]}.", "", "") if proofs else []
    findings = [line for label, text in rows if label == LOOK_AT for line in _wrapped(text, "- ", "  ")]
    paragraphs = [lines and ["Decisions:", *lines], proof, findings and ["The review noted:", *findings]]
    return "\n\n".join("\n".join(paragraph) for paragraph in paragraphs if paragraph)


def decisions_in(view: CycleView) -> list[Decision]:
    turns = all_turns(view.repo, view.config.workflow, view.cycle)[1:]
    found = (d for turn in turns if turn.is_persons and not turn.is_resume for d in _decided_in(view, turn))
    return list(
        dict.fromkeys(Decision(one_line(d.question), one_line(d.answer)) for d in found if d.answer.strip())
    )


def _decided_in(view: CycleView, turn: Turn) -> Iterator[Decision]:
    repo, commit, state = view.repo, turn.commit, turn.source
    note, file = split_signatures(turn.note)[0], _file_of(view, turn)

    def added_to(path: str) -> str:
        passages = added_passages(repo, text_at(repo, commit.parent, path), text_at(repo, commit.oid, path))
        return " ".join(passage for _, passage in passages)

    if changes_file(repo, commit, ACCEPTED):
        yield Decision(_RED, added_to(ACCEPTED))
    elif state.mode == "qa" and file and turn.follows_edge:
        is_revised = changes_file(repo, commit, file)
        yield from _in_a_plan(
            text_at(repo, commit.parent, file), text_at(repo, commit.oid, file), note if is_revised else ""
        )
    elif (
        state.awaits_person
        and not (state.takes_approval or state.mode)
        and (path := _asked_in(view, turn, file))
    ):
        # `gtd reply` may have put its words into the file too.
        written = _without_label(added_to(path))
        words = written if one_line(note) in one_line(written) else f"{written} {note}"
        yield Decision(_the_question(text_at(repo, commit.parent, path)), words)


def _asked_in(view: CycleView, turn: Turn, file: str | None) -> str | None:
    """The file in which an agent has just asked something."""
    turns = view.cycle.turns
    earlier = (
        turns[: turns.index(turn)] if turn in turns else [t for t in turns if t.state == turn.source.name]
    )
    asking = next((one for one in reversed(earlier) if not one.stays), None)
    if asking is None or asking.source.kind != "prompt" or not asking.follows_edge:
        return None
    paths = filter(None, [QUESTION, WRONG_TEST, file])
    return next((path for path in paths if changes_file(view.repo, asking.commit, path)), None)


def _in_a_plan(before: str, after: str, note: str) -> Iterator[Decision]:
    """A default that was left alone is nobody's own words. A reply answers what is still open."""
    earlier, answers = _answers_in(before), _answers_in(after)
    new = {
        question: answer for question, answer in answers.items() if answer and answer != earlier.get(question)
    }
    yield from (Decision(question, answer) for question, answer in new.items())
    if not new and (still_open := [question for question, answer in earlier.items() if not answer]):
        yield Decision(" ".join(still_open), note)


def _answers_in(plan: str) -> dict[str, str]:
    """By question. The answer may take the default's place, or stand below it."""
    lines, answers = plan.split("\n"), {}
    for question in parse_qa(plan).questions:
        body = lines[question.section.body : question.section.end]
        labels = (
            n for n, line in enumerate(body) if (m := LABELLED.match(line)) and m[1].lower() == "answer"
        )
        start = next(labels, len(body))
        answers[question.section.title] = one_line(_without_label(" ".join(body[start:]))).rstrip("-_* ")
    return answers


def _without_label(text: str) -> str:
    labelled = LABELLED.match(text.replace("\n", " "))
    return (labelled[2] if labelled else text.replace("## Reply", "").replace("\n> ", "\n")).strip()


def _the_question(text: str) -> str:
    """Of a long text, the sentences that ask."""
    plain = one_line(re.sub(r"(?m)^#+ +(?:questions?:? *$)?", "", text, flags=re.IGNORECASE))
    asking = [sentence for sentence in re.split(r"(?<=[.?!]) ", plain) if sentence.endswith("?")]
    return " ".join(asking) if asking and len(plain) > _LONGEST_QUESTION else plain


def _file_of(view: CycleView, turn: Turn) -> str | None:
    names = {"vars": Vars(view.config.vars({}), lambda: None), "state": turn.source.name, "actor": turn.actor}
    try:
        return render(turn.source.file, names.get).strip().removeprefix("./") if turn.source.file else None
    except RenderError:
        return None


def _wrapped(text: str, first: str, others: str) -> list[str]:
    return textwrap.wrap(
        text,
        _WIDTH,
        initial_indent=first,
        subsequent_indent=others,
        break_long_words=False,
        break_on_hyphens=False,
    )
