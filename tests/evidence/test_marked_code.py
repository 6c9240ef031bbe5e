"""Marked code behaves as the unmarked does, and a marker fires exactly when its statement is reached."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gtd_hooks.evidence.lines.conditions import new_operands
from gtd_hooks.evidence.lines.markers import fired_in, with_markers
from gtd_hooks.evidence.lines.sources import language_of, parsed
from gtd_hooks.evidence.lines.statements import altered_statements
from tests.support.strategies import examples_or

# `say(N)` prints N, and is true if that is odd. @ is such a call, ~ is a condition of them, and B is a
# further statement.
FORMS = {
    "a.py": [
        *("@", "@; @", "x = @", "if ~: @", "if@@: return @", "if ~:\nB\nelif (y := @):\nB\nelse:\nB"),
        *("x = 1 if ~ else 2", "x = [1 for _ in (@, 1) if ~]", "match 1:\n case 1 if ~: @"),
        *(
            "for _ in @, 1:\nB\n continue",
            "while ~:\nB\n break",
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
        *("@", "if (@) @", "if (~) B\nelse if (~) B\nelse B", "for (const _ of [@, 1]) B", "if (@) return @"),
        *(
            "while (~) { B\nbreak }",
            "{ let a = @\n;[@].map((b) => @)\n}",
            "{ (() => ({ a: @ }))() }",
            "do B\nwhile (0)",
        ),
        *("switch (@) { case true: B\ndefault: B }", "try { if (@) throw 1\nB } catch { B } finally { @ }"),
        "{ @\nsay(0) || ~ ? @ : @\n}",
        "{ L$: for (const _ of [@]) { B\ncontinue L$ } }",
    ],
    "a.go": [
        *("@", "if ~ { B } else if ~ { B } else { B }", "for range []bool{@, true} { B }", "if @ { return }"),
        *("switch @ {\ncase true:\nB\nfallthrough\ndefault:\nB\n}", "func() { defer func() { B }(); B }()"),
        *("L$: for ~ { B; break L$ }", "switch { case ~, ~: B }", "for ; ~; { break }", "if a := @; a { B }"),
    ],
    "a.rs": [
        *("@;", "if ~ { B } else if ~ { B } else { B }", "for _ in [@, true] { B }", "if @ { return; }"),
        *(
            "match @ { true => { B } false => drop(@), }",
            "#[allow(unused)]\nlet a = { B @ };",
            "while ~ { B break; }",
            "match 1 { 1 if ~ => { B } _ => {} }",
        ),
    ],
    "A.java": [
        *(
            "@;",
            "if (~) B\nelse if (~) B\nelse B",
            "for (boolean b$ : new boolean[] {@, true}) B",
            "do B while (@ && false);",
            "System.out.println(~ ? -1 : -2);",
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
    while "~" in text:
        words = (" and ", " or ", "not ") if path == "a.py" else (" && ", " || ", "!")
        text = text.replace("~", condition(words, random, 3), 1)
    while "@" in text:
        text = text.replace("@", f"say({2 * next(numbers) + random.randint(0, 1)})", 1)
    return text


def condition(words, random, depth):
    if not depth or random.random() < 0.2:
        return "@"
    joined = random.choice(words[:2]).join(condition(words, random, depth - 1) for _ in range(2))
    return random.choice([joined, joined, f"({joined})", f"{words[2]}({joined})"])


def marked(path, text, directory):
    """Its statements, its operands, and its content with a marker for each."""
    source = parsed(path, language_of(path), text.encode())
    hunks = [(range(0), range(text.count("\n") + 1))]
    statements, operands = altered_statements(None, source, hunks), list(new_operands(None, source, hunks))
    return statements, operands, with_markers([*statements, *operands], str(directory))[path]


def output_of(command, path, content, go_cache):
    if not shutil.which(command.split()[0]):
        pytest.skip(f"needs {command}")
    path.write_bytes(content)
    env = {**os.environ, "GOCACHE": str(go_cache), "GOTOOLCHAIN": "local"}
    return subprocess.check_output(command, shell=True, cwd=path.parent, env=env).split()


def indented(text):
    return " " + text.replace("\n", "\n ")


@pytest.mark.parametrize(
    "path",
    [
        "a.py",
        pytest.param("a.js", marks=[pytest.mark.slow, pytest.mark.node]),
        *(pytest.param(path, marks=pytest.mark.slow) for path in ("a.go", "a.rs", "A.java")),
    ],
)
@settings(max_examples=examples_or(4))
@given(st.randoms(use_true_random=True))
def test_markers_change_nothing_and_miss_nothing(tmp_path, go_cache, path, random):
    numbers, directory = count(), tempfile.mkdtemp(dir=tmp_path)
    text = AROUND[path].format(indented("\n".join(statement(path, random, numbers, 3) for _ in range(6))))
    statements, operands, content = marked(path, text, directory)
    said = output_of(RUN[path], tmp_path / path, text.encode(), go_cache)
    assert output_of(RUN[path], tmp_path / path, content, go_cache) == said
    fired = fired_in([*statements, *operands], directory)
    # The first call in a statement is the first thing that it does.
    for one in statements:
        before, _, call = one.node.text.partition(b"say(")
        if call[:1].isdigit() and not any(word in before for word in (b"\n", b"{", b"do", b"=>")):
            assert (one in fired) == (call.partition(b")")[0] in said), one.node.text
    for one in operands:
        if call := re.fullmatch(rb"say\(([1-9]\d*)\)", one.node.text):
            assert (one in fired) == (call[1] in said and int(call[1]) % 2 == one.value), one.condition.text


# Code that a careless wrapper would break, with its command and the operands that never decide.
DELICATE = {
    "a.py": (
        RUN["a.py"],
        """
class Loud:
    def __init__(self, value): self.value = value
    def __bool__(self): print("asked"); return self.value
len = set = None
if Loud(True) or Loud(False): print(1)
while not (Loud(True) and (seen := Loud(True))): pass
print([1 for _ in "a" if Loud(False) and Loud(True)], 2 if(Loud(False))or Loud(1 > 0) else 3, seen.value)
""",
        ["Loud(False)", "Loud(True)", "(seen := Loud(True))", "Loud(True)", "(Loud(False))"],
    ),
    "a.ts": (
        "node {tsc} --strict --allowUnreachableCode false --lib es2020,dom --skipLibCheck a.ts && node a.js",
        """
type Shape = { kind: "a"; a: number } | { kind: "b"; b: number } | { kind: "c"; c: number };
function size(shape: Shape, word: string | number): number {
  if (shape.kind === "a" && shape.a > 1) return shape.a;
  if (shape.kind === "a" || shape.kind === "b") return "a" in shape ? shape.a : shape.b;
  const isText = typeof word === "string";
  if (isText && word.startsWith("x")) return word.length;
  return shape.c;
}
const [yes, no]: (boolean | undefined)[] = [true, false];
console.log(size({ kind: "b", b: 2 }, 1), size({ kind: "c", c: 3 }, "y"), yes || no! && no ? 1 : 2);
""",
        ["shape.a > 1", 'shape.kind === "a"', "isText"],
    ),
    "a.go": (
        RUN["a.go"],
        """package main
import "fmt"
type Flag bool
type Pair struct{ a, b int }
const on = true
func main() {
	var yes, no Flag = true, false
	if no ||
		yes { fmt.Println(1) }
	if p := (Pair{1, 2}); on && p == (Pair{1, 3}) { fmt.Println(2) }
}
""",
        ["no", "on"],
    ),
    "a.rs": (
        "rustc -D warnings --edition 2024 a.rs && ./a",
        """
const fn both(a: bool, b: bool) -> u8 { if a && b { 1 } else { 0 } }
static LATE: fn() -> u8 = || { let a = 1; a + 1 };
fn sized<const N: usize>() -> usize {
    #[cfg(feature = "more")]
    { N + 1 }
    #[cfg(not(feature = "more"))]
    { N }
}
fn main() {
    println!("{}", LATE());
    let _ = ([0; if 1 > 0 || 2 > 3 { 1 } else { 2 }], sized::<{ 1 + 1 }>());
    let (cell, late) = (std::cell::RefCell::new(both(true, true)), Some(3));
    if *cell.borrow() > 1 || cell.replace(2) == 1 { println!("1"); }
    if let Some(n) = late && n > 2 && let Some(m) = late && m > 5 { println!("{n}"); }
    let set;
    if late > Some(1) && { set = 4; set > 3 } { println!("{set}"); }
}
""",
        ["*cell.borrow() > 1", "n > 2", "late > Some(1)", "{ set = 4; set > 3 }"],
    ),
    "A.java": (
        RUN["A.java"],
        """public class A {
    static final int SIZE = 1 > 0 || 2 > 3 ? 1 : 2;
    public static void main(String[] words) {
        Object thing = "ab";
        int late;
        if (!(thing instanceof String text) || text.length() > 5) return;
        if (SIZE > 0 && (late = text.length()) > 2) System.out.println(late);
        switch (text.length()) { case SIZE: break; default: System.out.println(text); }
    }
}
""",
        ["text.length() > 5", "SIZE > 0"],
    ),
}


@pytest.mark.parametrize(
    "path",
    [
        "a.py",
        pytest.param("a.ts", marks=pytest.mark.slow),
        pytest.param("a.go", marks=pytest.mark.slow),
        *(pytest.param(path, marks=pytest.mark.slow) for path in ("a.rs", "A.java")),
    ],
)
def test_watched_operands_pass_a_strict_compiler(request, tmp_path, go_cache, path):
    command, text, idle = DELICATE[path]
    if "{tsc}" in command:
        command = command.format(tsc=request.getfixturevalue("js_runners") / "typescript/bin/tsc")
    statements, operands, content = marked(path, text, tmp_path)
    said = output_of(command, tmp_path / path, text.encode(), go_cache)
    assert output_of(command, tmp_path / path, content, go_cache) == said
    fired = fired_in([*statements, *operands], tmp_path)
    assert [one.node.text.decode() for one in operands if one not in fired] == idle


def test_a_linter_before_the_tests_lets_the_markers_pass(tmp_path):
    python = marked("a.py", "print(1)", tmp_path)[2]
    subprocess.run([sys.executable, "-m", "ruff", "check", "--isolated", "-n", "-"], input=python, check=True)
    head = "#!/usr/bin/env node\n// @flow\n"
    assert marked("a.js", f"{head}f()", tmp_path)[2].startswith(f"{head}/* eslint-disable */".encode())
