"""Marked code behaves as the unmarked does, and a marker fires exactly when its statement is reached."""

import os
import shutil
import subprocess
import sys
import tempfile
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gtd_hooks.evidence.lines.measuring import with_markers
from gtd_hooks.evidence.lines.sources import language_of, parsed
from gtd_hooks.evidence.lines.statements import altered_statements

# `say(N)` prints N, and is true if that is odd. @ is such a call, and B is a further statement.
FORMS = {
    "a.py": [
        *("@", "@; @", "x = @", "if @: @", "if@@: return @", "if @:\nB\nelif (y := @):\nB\nelse:\nB"),
        *(
            "for _ in @, 1:\nB\n continue",
            "while @:\nB\n break",
            "with (N(@) as c, N(1)):\nB",
            "with(N(@)):\nB",
        ),
        *(
            "try:\nB\n 1 / @\nexcept ZeroDivisionError:\nB\nfinally:\n @",
            "match @, 1:\n case True, _: @\n case _: @",
        ),
        *("def g():\n 'Words'\nB\ng()", "class C:\n a = @\n def m(self): return @\nC().m()"),
    ],
    "a.js": [
        *("@", "if (@) @", "if (@) B\nelse if (@) B\nelse B", "for (const _ of [@, 1]) B", "if (@) return @"),
        *(
            "while (@) { B\nbreak }",
            "{ let a = @\n;[@].map((b) => @)\n}",
            "{ (() => ({ a: @ }))() }",
            "do B\nwhile (0)",
        ),
        *("switch (@) { case true: B\ndefault: B }", "try { if (@) throw 1\nB } catch { B } finally { @ }"),
        "{ L$: for (const _ of [@]) { B\ncontinue L$ } }",
    ],
    "a.go": [
        *("@", "if @ { B } else if @ { B } else { B }", "for range []bool{@, true} { B }", "if @ { return }"),
        *("switch @ {\ncase true:\nB\nfallthrough\ndefault:\nB\n}", "func() { defer func() { B }(); B }()"),
        *("L$: for @ { B; break L$ }", "if a := @; a { B }"),
    ],
    "a.rs": [
        *("@;", "if @ { B } else if @ { B } else { B }", "for _ in [@, true] { B }", "if @ { return; }"),
        *(
            "match @ { true => { B } false => drop(@), }",
            "#[allow(unused)]\nlet a = { B @ };",
            "while @ { B break; }",
        ),
    ],
    "A.java": [
        *(
            "@;",
            "if (@) B\nelse if (@) B\nelse B",
            "for (boolean b$ : new boolean[] {@, true}) B",
            "do B while (@ && false);",
        ),
        *(
            "switch (@ ? 1 : 2) { case 1: B\ndefault: B }",
            "try { if (@) throw new Error(); B } catch (Error e$) { B }",
        ),
    ],
}
AROUND = {
    "a.py": "from contextlib import nullcontext as N\n"
    "def say(n): print(n); return n % 2 == 1\ndef f():\n{}\nf()\n",
    "a.js": "function say(n) {{ console.log(String(n)); return n % 2 == 1 }}\nfunction f() {{\n{}\n}}\nf()\n",
    "a.go": 'package main\nimport "fmt"\n'
    "func say(n int) bool {{ fmt.Println(n); return n%2 == 1 }}\nfunc main() {{\n{}\n}}",
    "a.rs": 'fn say(n: i32) -> bool {{ println!("{{}}", n); n % 2 == 1 }}\nfn main() {{\n{}\n}}\n',
    "A.java": "public class A {{ static boolean say(int n) {{ System.out.println(n); return n % 2 == 1; }}\n"
    "public static void main(String[] words) {{\n{}\n}} }}\n",
}
RUN = {"a.py": f"{sys.executable} -IS a.py", "a.js": "node a.js", "a.go": "go run a.go"}
RUN |= {"a.rs": "rustc -A warnings a.rs && ./a", "A.java": "java A.java"}


def statement(path, random, numbers, depth):
    text = random.choice(FORMS[path] if depth else FORMS[path][:1]).replace("$", str(next(numbers)))
    text = text.replace("@@", "(@)")
    parts = text.split("B")
    inner = (statement(path, random, numbers, depth - 1) for _ in parts[1:])
    inner = [indented(one) if path == "a.py" else one for one in inner]
    text = "".join(part + one for part, one in zip(parts, [*inner, ""], strict=True))
    while "@" in text:
        text = text.replace("@", f"say({2 * next(numbers) + random.randint(0, 1)})", 1)
    return text


def indented(text):
    return " " + text.replace("\n", "\n ")


@pytest.mark.parametrize(
    "path",
    [
        "a.py",
        pytest.param("a.js", marks=[pytest.mark.slow, pytest.mark.node]),
        *(pytest.param(path, marks=pytest.mark.extra) for path in ("a.go", "a.rs", "A.java")),
    ],
)
@settings(max_examples=8)
@given(st.randoms(use_true_random=True))
def test_markers_change_nothing_and_miss_nothing(tmp_path, go_cache, path, random):
    if not shutil.which(RUN[path].split()[0]):
        pytest.skip(f"needs {RUN[path]}")
    numbers, directory = count(), tempfile.mkdtemp(dir=tmp_path)
    body = "\n".join(statement(path, random, numbers, 3) for _ in range(6))
    source = parsed(path, language_of(path), AROUND[path].format(indented(body)).encode())
    rows = range(source.content.count(b"\n") + 1)
    statements = dict(enumerate(altered_statements(None, source, [(range(0), rows)])))
    marked = with_markers(statements, directory)[path]

    def output_of(content):
        (tmp_path / path).write_bytes(content)
        env = {**os.environ, "GOCACHE": str(go_cache), "GOTOOLCHAIN": "local"}
        return subprocess.check_output(RUN[path], shell=True, cwd=tmp_path, env=env).split()

    said = output_of(source.content)
    assert output_of(marked) == said
    # The first call in a statement is the first thing that it does.
    for number, one in statements.items():
        before, _, call = one.node.text.partition(b"say(")
        if call[:1].isdigit() and not any(word in before for word in (b"\n", b"{", b"do", b"=>")):
            assert os.path.exists(f"{directory}/{number}") == (call.partition(b")")[0] in said), one.node.text
