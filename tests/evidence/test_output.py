"""Reading what test runners print. The files in output/ are from the real ones, on three tests each."""

import io
from pathlib import Path

import pytest

from gtd_hooks.evidence.excerpt import excerpt, lines_in

OUTPUTS = sorted((Path(__file__).parent / "output").iterdir())


def cut(text, budget=15_000):
    return "\n".join(excerpt(lines_in(io.BytesIO(text.encode())), budget))


@pytest.mark.parametrize("path", OUTPUTS, ids=lambda path: path.stem)
def test_one_failure_among_many_passes_is_kept(path):
    real = path.read_text()
    passes = next(line for line in real.splitlines(keepends=True) if "case_0" in line) * 2000
    kept = cut(passes + real + passes)
    telling = [line for line in real.splitlines() if "needle" in line or "4242" in line]
    assert len(telling) > 1
    assert [line for line in telling if line not in kept] == []
    assert len(kept) < 15_000
    assert cut(real) == real.removesuffix("\n")


def test_many_failures_are_all_named_and_the_first_has_its_details():
    text = "".join("ok\n" * 200 + f"not ok {n} - it breaks\n  detail {n}\n" for n in range(150))
    kept = cut(text)
    assert kept.count("it breaks") == 150
    assert "detail 0" in kept


def test_lines_that_only_mention_errors_do_not_crowd_out_the_failure():
    noise = "WARNING an error was logged, as expected\n" * 3000
    assert "not ok 7" in cut(f"{noise}\x1b[31mnot ok 7\x1b[0m\n{noise}")


def test_one_endless_line_is_cut():
    assert len(cut("x" * 1_000_000)) < 15_000
