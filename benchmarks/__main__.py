from __future__ import annotations

import argparse
import os
import platform
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import cases
from benchmarks.bench import medians, processor_seconds

GIT_CONFIG = "[user]\nname = b\nemail = b@example.invalid\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"

# What was measured, its figure, how that compares, the target, and whether it is met.
Row = tuple[str, str, str, str, str]


def ratio(title: str, time: float, against: float, name: str, target: float | None = None) -> Row:
    verdict = "" if target is None else "met" if time <= against * target else "MISSED"
    return (
        title,
        f"{time:.0f} ms",
        f"{time / against:.2f} × {name}",
        f"{target:g} ×" if target else "",
        verdict,
    )


def everyday_rows(t: dict[str, float]) -> Iterator[Row]:
    floor = t["floor"]
    yield ratio("no hooks", t["none"], floor, "floor")
    yield ratio("the floor", floor, floor, "floor")
    yield ratio("a native step, into a script state", t["native"], floor, "floor", 1.5)
    yield ratio("a cycle's first step, into a prompt state", t["first"], floor, "floor", 2.5)
    yield ratio("an ordinary commit at idle", t["idle"], floor, "floor", 1.15)
    yield ratio("a step into a message state", t["message"], floor, "floor", 3.5)
    yield ratio("pre-commit running `true`", t["pre-commit true"], floor, "floor")
    yield ratio("a step under pre-commit", t["pre-commit"], t["pre-commit true"], "that", 1.25)
    yield ratio("prek running `true`", t["prek true"], floor, "floor")
    yield ratio("what a step under prek adds to that", t["prek"] - t["prek true"], floor, "floor", 2)
    yield ratio("gitlint's commit-msg hook alone", t["gitlint"], floor, "floor")
    yield ratio("`gtd status`", t["status"], floor, "floor", 4)
    yield ratio("`gtd next`", t["next"], floor, "floor", 4.5)


def large_rows(t: dict[str, float]) -> Iterator[Row]:
    yield ratio("a step after 100,000 commits", t["history 100000"], t["history 10"], "after 10", 1.2)
    for name, title in (("tracked", "100,000 tracked files"), ("staged", "10,000 staged files")):
        time, git = t[f"{name} native"], t[f"{name} none"]
        floors = (time - git) / t["floor"]
        verdict = "met" if floors <= 3 else "MISSED"
        yield (
            f"a step with {title}",
            f"{time:.0f} ms",
            f"git's {git:.0f} ms + {floors:.2f} × floor",
            "3 ×",
            verdict,
        )
    for name in ("step", "squash", "verify"):
        yield ratio(
            f"{name}, in a cycle of 2,000 turns", t[f"{name} 2000"], t[f"{name} 200"], "200 turns", 10
        )
    yield ratio("feedback on 2,000 alike pointers", t["feedback 2000"], t["feedback 200"], "200", 10)
    yield ratio("a call with 20,000 cut-off JSON lines", t["output 20000"], t["output 2000"], "2,000", 10)
    yield ratio("`gtd next` with a 10 MB source file", t["source 10"], t["source 1"], "1 MB", 10)
    yield ratio("the same", t["source 10"], t["diff 10"], "`git diff`")
    yield ratio("`verify --receipts` of 1,000 rebased commits", t["receipts 1000"], 30_000, "30 s", 1)
    yield ratio("the same", t["receipts 1000"], t["receipts 100"], "100 commits", 11)
    yield ratio(
        "a check with its evidence, of a 20 s suite", t["evidence"], t["bare suite"], "the suite", 1.5
    )
    yield ratio("resetting a copy with 10,000 files of dependencies", t["dependencies"], 1000, "1 s", 1)
    yield ratio("`gtd evidence` on 5,000 changed statements", t["lines 5000"], t["lines 500"], "500", 10)
    yield ratio("`gtd evidence` with 50,000 results", t["results 50000"], t["results 5000"], "5,000", 10)


def keeping_rows(t: dict[str, float]) -> Iterator[Row]:
    for name, title in (("turn", "an agent's turn"), ("look", "one look for new versions")):
        yield ratio(f"{title}, with 100,000 tracked files", t[name], t["git status"], "`git status`")
        yield ratio("the same, with 10,000 ignored files too", t[f"{name} with data"], t[name], "that")


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench ARGS=")
    parser.add_argument("--rounds", type=int, default=31)
    parser.add_argument("--small", action="store_true", help="leave out the large repositories")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="gtd-bench-") as directory:
        home = Path(directory).resolve()
        (home / ".gitconfig").write_text(GIT_CONFIG)
        chosen = cases.everyday(home)
        if not options.small:
            chosen |= (
                cases.large(home) | cases.cycles(home, 200) | cases.cycles(home, 2000) | cases.inputs(home)
            )
        os.sync()
        times = medians(chosen, options.rounds)
        if not options.small:
            times |= medians({f"receipts {n}": cases.receipts(home, n) for n in (100, 1000)}, rounds=3)
            lines = {f"lines {n}": cases.changed_lines(home, n) for n in (500, 5000)}
            times |= medians({"dependencies": cases.dependencies(home, 10_000), **lines}, rounds=3)
            reading = {f"results {n}": cases.results(home, n) for n in (5000, 50_000)}
            times |= medians(cases.evidence(home) | reading, rounds=1)
            times |= medians(cases.keeping(home), rounds=7, clock=processor_seconds)
        peak = cases.peak_megabytes(home)
    rows = [*everyday_rows(times), *([] if options.small else [*large_rows(times), *keeping_rows(times)])]
    rows.append(("a hook's peak memory", f"{peak:.0f} MB", "", "30 MB", "met" if peak <= 30 else "MISSED"))
    git = subprocess.run(["git", "version"], capture_output=True, text=True).stdout.strip()
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(
        f"Medians of {options.rounds} interleaved rounds. "
        f"{machine}, Python {platform.python_version()}, {git}.\n"
    )
    for row in [("Measured", "Median", "Compared", "Target", ""), ("---",) * 5, *rows]:
        print(f"| {' | '.join(row)} |")


main()
