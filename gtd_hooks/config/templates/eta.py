"""Translating the subset of Eta that gtd 3 workflows use into Jinja."""

import re
from dataclasses import dataclass

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\$]|\\.|\$(?!\{))*+`"""
_TAG = re.compile(
    rf"<%(\s*/\*(?:(?!\*/).)*+\*/\s*|\s*(?://|#)(?:(?!%>).)*+|(?:{_STRING}|(?!%>).)*+)%>", re.DOTALL
)
_TOKEN = re.compile(rf"\s*({_STRING}|-?[0-9]{{1,15}}|[A-Za-z_]\w*|===|!==|&&|\|\||[!.,()\[\]])", re.ASCII)
_COMMENT = re.compile(r"/\*(?:(?!\*/).)*+\*/|(?://|#)[^\n]*", re.DOTALL)
_IF = re.compile(r"if\s*\((.*)\)\s*\{", re.DOTALL)
_ELSE = re.compile(r"\}\s*else\s*\{")
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0"}
_JINJA_WORDS = {"true", "false", "none", "True", "False", "None", "not", "self"}

_JINJA_FORMS = (
    (r"\belse\s+if\b", "{% elif condition %}"),
    (r"\bfor(Each)?\b|\bwhile\b|\.map\b", "{% for item in items %} ... {% endfor %}"),
    (r"\b(const|let|var)\s", "{% set name = value %}"),
    (r"\bif\b", "{% if condition %} ... {% endif %}"),
    (r"^<%[-_]|[-_]%>$", "{%- ... -%} or {{- ... -}}"),
    (r"\?\?", "{{ value | default(other) }}"),
    (r"\?", "{{ a if condition else b }}"),
    (r"\.toUpperCase\b", "{{ value | upper }}"),
    (r"\.toLowerCase\b", "{{ value | lower }}"),
    (r"\.replace", "{{ value | replace(old, new) }}"),
    (r"\+", "{{ a ~ b }}"),
    (r"^<%\s*[=~]", "{{ value }}, with filters as in {{ value | trim }}"),
    (r"", "{% statement %}"),
)


class EtaError(Exception):
    def __init__(self, line: int, text: str) -> None:
        super().__init__(text)
        self.line = line


class _OutsideSubset(Exception):
    pass


@dataclass
class _OpenIf:
    start: int
    has_else: bool = False


def translate_eta(text: str) -> str:
    pieces = []
    open_ifs: list[_OpenIf] = []
    at = 0
    while (start := text.find("<%", at)) >= 0:
        pieces.append(_plain(text[at:start]))
        tag = _TAG.match(text, start)
        if tag is None:
            raise _error_at(text, start, "the Eta tag <% is never closed by %>")
        code, at = tag.group(1).strip(), tag.end()
        try:
            if code.startswith(("=", "~")):
                pieces.append("{{ " + _Expression(code[1:]).translate(is_test=False) + " }}")
                continue
            pieces.append(_statement(tag, open_ifs))
        except _OutsideSubset:
            raise _error_at(text, start, _refusal(tag.group())) from None
        at += text.startswith("\n", at)
    if open_ifs:
        raise _error_at(text, open_ifs[-1].start, "the Eta if is never closed by <% } %>")
    return "".join([*pieces, _plain(text[at:])])


def _statement(tag: re.Match[str], open_ifs: list[_OpenIf]) -> str:
    """It keeps `open_ifs` up to date."""
    code = tag.group(1).strip()
    if condition := _IF.fullmatch(code):
        open_ifs.append(_OpenIf(tag.start()))
        return "{% if " + _Expression(condition.group(1)).translate(is_test=True) + " %}"
    if code == "}" and open_ifs:
        open_ifs.pop()
        return "{% endif %}"
    if _ELSE.fullmatch(code) and open_ifs and not open_ifs[-1].has_else:
        open_ifs[-1].has_else = True
        return "{% else %}"
    if code == "}" or _ELSE.fullmatch(code):
        raise _error_at(tag.string, tag.start(), f"the Eta tag {tag.group()} has no open if before it")
    if not _COMMENT.fullmatch(code):
        raise _OutsideSubset
    return ""


def _error_at(text: str, position: int, complaint: str) -> EtaError:
    return EtaError(text.count("\n", 0, position) + 1, complaint)


def _refusal(tag: str) -> str:
    shown = " ".join(tag.split())
    form = next(form for sign, form in _JINJA_FORMS if re.search(sign, shown))
    return (
        f"the Eta tag {shown[:120]} is outside the supported subset. "
        f"Its Jinja form is {form}; all templates of a workflow use one syntax"
    )


def _plain(text: str) -> str:
    """Jinja source that yields exactly `text`."""
    return "{{ " + ascii(text) + " }}" if "{" in text else text


def _unquote(literal: str) -> str:
    def unescape(match: re.Match[str]) -> str:
        code = match.group(1) or match.group(2)
        return chr(int(code, 16)) if code else _ESCAPED.get(match.group(3), match.group(3))

    text = _ESCAPE.sub(unescape, literal[1:-1])
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class _Expression:
    """A recursive descent over JavaScript's precedence, which differs from Jinja's around `!`."""

    def __init__(self, code: str) -> None:
        code = code.strip().removesuffix(";").rstrip()
        tokens, at = [], 0
        while at < len(code):
            match = _TOKEN.match(code, at)
            if match is None:
                raise _OutsideSubset
            tokens.append(match.group(1))
            at = match.end()
        self._tokens = ["", *reversed(tokens)]
        self._is_test = False

    def translate(self, *, is_test: bool) -> str:
        self._is_test = is_test
        jinja, is_boolean = self._or()
        if self._tokens[-1]:
            raise _OutsideSubset
        return f"({jinja} | string | lower)" if is_boolean and not is_test else jinja

    def _or(self) -> tuple[str, bool]:
        left, is_boolean = self._and()
        while self._take("||"):
            right, also = self._and()
            left, is_boolean = f"({left} or {right})", is_boolean and also
        return left, is_boolean

    def _and(self) -> tuple[str, bool]:
        left, is_boolean = self._comparison()
        while self._take("&&"):
            right, also = self._comparison()
            left, is_boolean = f"({left} and {right})", is_boolean and also
        return left, is_boolean

    def _comparison(self) -> tuple[str, bool]:
        left, is_boolean = self._negation()
        while operator := self._take("===", "!=="):
            left, is_boolean = f"({left} {operator[:2]} {self._negation()[0]})", True
        return left, is_boolean

    def _negation(self) -> tuple[str, bool]:
        if self._take("!"):
            return f"(not {self._negation()[0]})", True
        value, is_boolean = self._primary()
        while self._take("."):
            value, is_boolean = self._member(value), False
        return value, is_boolean

    def _primary(self) -> tuple[str, bool]:
        token = self._next()
        if token == "(":
            inner = self._or()
            self._expect(")")
            return inner
        if token[0] in "\"'`":
            return ascii(_unquote(token)), False
        if token[-1].isdigit() and not token.isidentifier():
            return f"({int(token)})", False
        if token != "it":
            raise _OutsideSubset
        self._expect(".")
        name = self._name()
        if name == "vars":
            return self._var(), False
        if name == "read":
            return f"read({self._arguments(1, 1)[0]})", False
        if name in _JINJA_WORDS:
            raise _OutsideSubset
        return name, False

    def _var(self) -> str:
        if self._take("["):
            key = self._or()[0]
            self._expect("]")
        else:
            self._expect(".")
            key = ascii(self._name())
        # Asking whether a var is set is no error. Printing one that is not set is.
        is_asked_about = self._is_test or self._tokens[-1] == "||"
        return f"(vars[{key}] | default(''))" if is_asked_about else f"vars[{key}]"

    def _member(self, value: str) -> str:
        name = self._name()
        if name == "length":
            return f"({value} | length)"
        if name == "trim":
            self._arguments(0, 0)
            return f"({value} | trim)"
        if name == "slice":
            return f"{value}[{':'.join([*self._arguments(1, 2), ''][:2])}]"
        raise _OutsideSubset

    def _arguments(self, least: int, most: int) -> list[str]:
        self._expect("(")
        arguments: list[str] = []
        while not self._take(")"):
            if arguments:
                self._expect(",")
            arguments.append(self._or()[0])
        if not least <= len(arguments) <= most:
            raise _OutsideSubset
        return arguments

    def _name(self) -> str:
        name = self._next()
        if not name.isidentifier():
            raise _OutsideSubset
        return name

    def _next(self) -> str:
        if not self._tokens[-1]:
            raise _OutsideSubset
        return self._tokens.pop()

    def _take(self, *wanted: str) -> str | None:
        return self._tokens.pop() if self._tokens[-1] in wanted else None

    def _expect(self, wanted: str) -> None:
        if not self._take(wanted):
            raise _OutsideSubset
