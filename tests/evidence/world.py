"""A made-up project whose runs cost nothing, for the planner and the judge."""

from dataclasses import dataclass, field

from gtd_hooks.evidence import results
from gtd_hooks.evidence.judge import judge
from gtd_hooks.evidence.lines.sources import language_of, parsed
from gtd_hooks.evidence.plan import next_run
from gtd_hooks.evidence.sides import Sides
from gtd_hooks.evidence.table import OWN_RUN, WHOLE_BASE, Cell, Table
from gtd_hooks.evidence.texts import Texts

OUTCOMES = {"P": results.Outcome.PASSED, "F": results.Outcome.FAILED, "S": results.Outcome.SKIPPED}
CHANGED, UNCHANGED = "test_a.py", "test_same.py"


def texts_of(old, new):
    def side(files):
        return lambda path: parsed(path, language_of(path), files.get(path, "").encode())

    return Texts(side(old), side(new), lambda: "")


def a_test(name):
    """One whose name starts with "same" lies in a file that has not changed."""
    return results.Test(UNCHANGED if name.startswith("same") else CHANGED, name)


@dataclass
class World:
    """Each test has a word for each cell: the base, old tests on new code, new tests on old code, and now.

    It passes, fails, is skipped, is not there (-) or its file does not load (L). It may crash the runner (C).
    A word has a letter for each run, and its last letter holds from then on.
    """

    tests: dict
    remembered: dict | None = None
    code: tuple = ("app.py",)
    stops_at_a_failure: bool = False
    is_quick: bool = False
    # How many marked runs it takes to reach each changed statement.
    markers: int = 1
    old: dict = field(default_factory=dict)
    new: dict = field(default_factory=dict)

    def __post_init__(self):
        self.runs = []
        self._left = {name: [list(word) for word in words.split()] for name, words in self.tests.items()}

    def evidence(self):
        sides = Sides(list(self.code), [CHANGED], {CHANGED})
        table, texts = Table(sides, self._memory()), texts_of(self.old, self.new)
        for experiment in [OWN_RUN] if self.remembered is not None else [OWN_RUN, WHOLE_BASE]:
            table.add(experiment, self._run(experiment))
        while experiment := next_run(table, texts, is_quick=self.is_quick, has_markers_left=self.markers > 0):
            assert len(self.runs) < 40
            self.markers -= experiment.is_marked
            table.add(experiment, self._run(experiment))
        return judge(table, texts, [])

    def said(self):
        """Each kind with the names of its tests, and `gaps` with their number."""
        evidence, said = self.evidence(), {}
        for verdict in evidence.verdicts:
            said[verdict.kind] = f"{said.get(verdict.kind, '')} {verdict.test.name}".strip()
        others = {
            "unproven": bool(evidence.unproven),
            "gaps": len(evidence.gaps),
            "notes": len(evidence.notes),
        }
        return said | {key: value for key, value in others.items() if value}

    def _memory(self):
        if self.remembered is None:
            return None
        found = results.Results(["pytest"])
        for name, letter in self.remembered.items():
            if letter in OUTCOMES:
                found.add(a_test(name), OUTCOMES[letter])
        return found

    def _run(self, experiment):
        self.runs.append(experiment)
        found, wanted = results.Results(["pytest"]), experiment.tests
        for name in self.tests:
            test = a_test(name)
            is_a_neighbour = not experiment.by_name and test.file in {
                CHANGED,
                *(t.file for t in wanted or ()),
            }
            if not (wanted is None or test in wanted or is_a_neighbour):
                continue
            letters = self._left[name][experiment.cell]
            letter = letters.pop(0) if len(letters) > 1 else letters[0]
            if letter == "L":
                found.unloaded[test.file] = "NameError: nothing"
            elif letter != "-":
                found.add(test, OUTCOMES.get(letter, results.Outcome.FAILED))
            if letter == "C":
                found.broke_off.add("pytest")
            if letter == "C" or (letter == "F" and self.stops_at_a_failure and experiment is OWN_RUN):
                break
        return found

    def plan(self):
        self.evidence()
        return " ".join("MARKED" if run.is_marked else Cell(run.cell).name for run in self.runs)
