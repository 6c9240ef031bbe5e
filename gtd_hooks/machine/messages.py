"""What a commit message says to the machine: a turn subject, and our trailers."""

ASIDE = "Gtd-Aside"
RESUME = "Gtd-Resume"
OVERRIDE = "Gtd-Override"
# On a first turn: the commits under it that the cycle takes as its own work. `cycle/adoption.py` reads it.
ADOPT = "Gtd-Adopt"
# On a first turn: which of the config's `workflows` the cycle goes by.
WORKFLOW = "Gtd-Workflow"
# On a first turn: what the check said before the cycle began, if it was red.
FAILING = "Gtd-Failing"
CHECK = "Gtd-Check"
TREE = "Gtd-Tree"
# On a check that ran again where an approval is awaited: the name of that check's state.
RECHECK = "Gtd-Recheck"
# On a green check: files that no commit holds, and that it may have leant on.
UNSEEN = "Gtd-Unseen"
# On a check: what the results of single tests show, in rows that `cycle/runs.py` reads.
EVIDENCE = "Gtd-Evidence"
# On a red check whose failing tests are all old or accepted: a checksum of each one's name.
OLD_FAILURES = "Gtd-Old-Failures"
# On a first turn, or a check that must fail: test files that the runner found, and their names do not show.
TESTS = "Gtd-Tests"
# On a person's or a check's turn that was typed in an agent's process: the variable that gave it away.
AGENT = "Gtd-Agent"
# On a commit that git would not let us refuse: set-up files that its committer had no right to change.
UNACCEPTED = "Gtd-Unaccepted"
# On a commit that git would not let us refuse: an agent has brought in code with it, and not the trunk's.
BROUGHT_IN = "Gtd-Brought-In"
# A receipt: who signed what. Formats 2 and 3 also have one on an approving turn.
APPROVED_BY = "Gtd-Approved-By"
MODEL = "Gtd-Model"
SECONDS = "Gtd-Seconds"
COST = "Gtd-Cost"
TOKENS = "Gtd-Tokens"
# On a closing turn: the squash had a message of its own, so nobody need write one.
MESSAGE = "Gtd-Message"

# The value of CHECK after a green run.
GREEN = "exit=0"
MOST_RECORDED_TESTS = 200

_OF_CHECKS = (CHECK, TREE, RECHECK, UNSEEN, EVIDENCE, FAILING, OLD_FAILURES, TESTS)
_OF_AGENTS = (AGENT, MODEL, SECONDS, COST, TOKENS)
_KEYS = {
    key.lower(): key
    for key in (
        ASIDE,
        RESUME,
        OVERRIDE,
        ADOPT,
        WORKFLOW,
        MESSAGE,
        APPROVED_BY,
        UNACCEPTED,
        BROUGHT_IN,
        *_OF_CHECKS,
        *_OF_AGENTS,
    )
}

# The reasons for an aside that nobody types: what git has under way, a fixup, and a change of set-up.
REBASE = "rebase"
MERGE = "merge"
SQUASH_MERGE = "merge --squash"
CHERRY_PICK = "cherry-pick"
REVERT = "revert"
AM = "am"
OPERATIONS = (REBASE, MERGE, SQUASH_MERGE, CHERRY_PICK, REVERT, AM)
FIXUP_KINDS = ("fixup", "squash", "amend")
SETUP = "set-up"

# The subjects of the asides that `gtd approve` makes. They rest on the cycle's code.
MENDING, UNMARKING = "Mend what the review found", "Take out the review's comments"


def turn_subject(actor: str, state: str) -> str:
    return f"gtd({actor}): {state}"


def parse_subject(line: str) -> tuple[str, str] | None:
    """The actor and the state of a turn subject."""
    if not line.startswith("gtd("):
        return None
    actor, separator, state = line[4:].partition("): ")
    return (actor, state.strip()) if separator and actor and state.strip() else None


def name_problem(name: str, *, is_actor: bool) -> str | None:
    """Why `name` could not be read back from a subject, if that is so."""
    if not name.strip():
        return "it is empty"
    if name != name.strip():
        return "it starts or ends with a space"
    if not name.isprintable():
        return "it holds a line break or a control character"
    if is_actor and ("(" in name or ")" in name):
        return "it holds a parenthesis"
    return None


def subject_of(message: str) -> str:
    return message.lstrip("\r\n").partition("\n")[0].rstrip()


def fixup_kind(subject: str) -> str | None:
    kind, separator, _ = subject.partition("! ")
    return kind if separator and kind in FIXUP_KINDS else None


def parse_trailer(line: str) -> tuple[str, str] | None:
    key, separator, value = line.partition(":")
    known = _KEYS.get(key.lower()) if separator else None
    return (known, value.strip()) if known else None


def trailers_of(message: str) -> dict[str, str]:
    """Our trailers. They count on any line below the subject, as git and other hooks append text."""
    body = message.lstrip("\r\n").partition("\n")[2]
    if "gtd-" not in body.lower():
        return {}
    return dict(filter(None, map(parse_trailer, body.split("\n"))))


def follows_edge(trailers: dict[str, str]) -> bool:
    """Whether a turn with these trailers is a step, and no override, resume or adoption."""
    return RESUME not in trailers and OVERRIDE not in trailers and ADOPT not in trailers


def note_of(message: str) -> str:
    """What was typed for a turn: its body, without our trailers."""
    return "\n".join(line for line in message.split("\n")[1:] if not parse_trailer(line)).strip()


def quote_trailers(text: str) -> str:
    """Keep typed text whole, but stop any line of it from passing for one of our trailers."""
    return "\n".join(f"> {line}" if parse_trailer(line) else line for line in text.split("\n"))


def add_trailers(message: str, trailers: dict[str, str]) -> str:
    return append_trailer_lines(message, [f"{key}: {one_line(value)}" for key, value in trailers.items()])


def append_trailer_lines(message: str, lines: list[str]) -> str:
    """They join a block of trailers that already ends the message."""
    text = message.rstrip()
    if not lines:
        return text + "\n"
    earlier, _, last_paragraph = text.rpartition("\n\n")
    # A line that starts with a space continues the trailer above it.
    unfolded = last_paragraph.replace("\n ", " ")
    joins = earlier.strip() and all(map(_looks_like_trailer, unfolded.split("\n")))
    return text + ("\n" if joins else "\n\n") + "".join(f"{line}\n" for line in lines)


def one_line(text: str) -> str:
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())


def _looks_like_trailer(line: str) -> bool:
    key, separator, _ = line.partition(": ")
    return (bool(separator) and key.replace("-", "").isalnum()) or line.startswith("(cherry picked from")


def split_signatures(text: str) -> tuple[str, list[str]]:
    """`text` without a last paragraph of trailers such as Signed-off-by, and those lines."""
    above, _, last_paragraph = text.rstrip().rpartition("\n\n")
    lines = last_paragraph.split("\n")
    return (above, lines) if all(map(_is_a_signature, lines)) else (text, [])


def _is_a_signature(line: str) -> bool:
    """Only what tools write. A person's "Server-side: always UTC" has the same form."""
    key, _, value = line.lower().partition(": ")
    if key.endswith("-by"):
        return "@" in value and " " not in key
    is_a_reference = key.endswith("-id") or key in ("reviewed-on", "depends-on", "see-also")
    return is_a_reference and " " not in key + value.strip() and not value.strip().isalpha()


def typed_choice(message: str) -> str | None:
    """With `git commit --no-edit --trailer`, the trailer may be the message's first line."""
    return trailers_of(f"subject\n{message}").get(WORKFLOW)


def as_recorded(paths: list[str]) -> str:
    """For the trailer in which a turn records test files."""
    return " ".join(path.replace("%", "%25").replace(" ", "%20") for path in paths[:MOST_RECORDED_TESTS])


def recorded_in(trailer: str) -> list[str]:
    return [word.replace("%20", " ").replace("%25", "%") for word in trailer.split()]
