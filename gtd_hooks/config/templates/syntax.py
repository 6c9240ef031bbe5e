"""Checking a template when the config is loaded, and preparing it for the cache."""

import contextlib
import functools
import os
import re
from collections.abc import Callable, Iterator

import jinja2
from jinja2 import nodes

from gtd_hooks.config.templates.eta import EtaError, translate_eta
from gtd_hooks.config.templates.sandbox import environment

_INCLUDE = re.compile(r"""\s*\{%\s*include\s*(["'])(\.\.?/.+)\1\s*%\}\s*""")
_SUPER = re.compile(r"\{\{\s*super\(\s*\)\s*\}\}")
# Repeats multiply along a chain of files, and each character must then be parsed.
_MOST_REPEATED = 1 << 20
_MOST_REMEMBERED = 256
_TOO_MUCH_REPEATED = "the text that super() or include repeats is over the limit of 1 MiB. Use each once"

# The arguments of a `Template`.
Compiled = tuple[str, list[str] | None, list[str]]


class TemplateFault(Exception):
    def __init__(self, line: int, text: str) -> None:
        super().__init__(text)
        self.line = line


# States share their parts, and the loop compiles its config again after each turn of an agent.
@functools.lru_cache(_MOST_REMEMBERED)
def _parsed(source: str) -> nodes.Template:
    return environment().parse(source)


@functools.lru_cache(_MOST_REMEMBERED)
def compile_template(text: str, *, is_eta: bool) -> Compiled:
    with _as_faults():
        source = translate_eta(text) if is_eta else text
        if "{{" not in source and "{%" not in source:
            return source, [source], []
        tree = _parsed(source)
        parts = _plain_parts(tree)
        if parts is None:
            _check_names(tree)
        for include in tree.find_all(nodes.Include):
            raise TemplateFault(include.lineno, "a file that is included cannot include another")
    return source, parts, sorted({var for node in tree.find_all(nodes.Expr) if (var := _var_read_by(node))})


def with_includes(text: str, text_of: Callable[[str, int], str]) -> str:
    """`text`, with each line `{% include "./path" %}` replaced by `text_of(path, line)`."""
    if "include" not in text:
        return text
    with _as_faults():
        tree = _parsed(text)
        _check_names(tree)
    lines, parts, repeated = text.split("\n"), dict[str, str](), 0
    for include in tree.find_all(nodes.Include):
        written = _INCLUDE.fullmatch(lines[include.lineno - 1])
        if written is None:
            raise TemplateFault(include.lineno, 'write {% include "./path" %} on a line of its own')
        path = os.path.normpath(written[2])
        repeated += len(parts.get(path, ""))
        if repeated > _MOST_REPEATED:
            raise TemplateFault(include.lineno, _TOO_MUCH_REPEATED)
        parts[path] = parts.get(path) or text_of(written[2], include.lineno)
        lines[include.lineno - 1] = parts[path].removesuffix("\n")
    return "\n".join(lines)


def with_inherited(text: str, inherited: Callable[[], str | None]) -> str:
    """`text`, with `{{ super() }}` replaced by the template that it overrides."""
    with _as_faults():
        names = _parsed(text).find_all(nodes.Name) if "super" in text else ()
    lines = [name.lineno for name in names if name.name == "super"]
    if not lines or not _SUPER.search(text):
        return text
    source = inherited()
    if source is None:
        raise TemplateFault(lines[0], "super() stands for the inherited text, and this state inherits none")
    if len(source) * (len(lines) - 1) > _MOST_REPEATED:
        raise TemplateFault(lines[0], _TOO_MUCH_REPEATED)
    return _SUPER.sub(lambda _: source.removesuffix("\n"), text)


@contextlib.contextmanager
def _as_faults() -> Iterator[None]:
    try:
        yield
    except EtaError as error:
        raise TemplateFault(error.line, str(error)) from None
    except jinja2.TemplateSyntaxError as error:
        raise TemplateFault(error.lineno, error.message or "bad syntax") from None
    except (RecursionError, SyntaxError, ValueError):
        raise TemplateFault(1, "it is nested too deeply, or holds a number that is too long") from None


def _var_read_by(node: nodes.Node) -> str | None:
    match node:
        case (
            nodes.Getattr(node=nodes.Name(name="vars"), attr=name)
            | nodes.Getitem(node=nodes.Name(name="vars"), arg=nodes.Const(value=str(name)))
        ):
            return name
    return None


def _check_names(tree: nodes.Template) -> None:
    """Unknown filters and tests. Compiling would find them too, but also runs filters on constants."""
    for node in tree.find_all((nodes.Filter, nodes.Test)):
        assert isinstance(node, nodes.Filter | nodes.Test)
        kind, known = (
            ("filter", environment().filters)
            if isinstance(node, nodes.Filter)
            else ("test", environment().tests)
        )
        if node.name not in known:
            raise TemplateFault(node.lineno, f'there is no {kind} named "{node.name}"')
    for load in tree.find_all((nodes.Import, nodes.FromImport, nodes.Extends)):
        raise TemplateFault(load.lineno, 'templates cannot load others, but for {% include "./path" %}')


def _plain_parts(tree: nodes.Template) -> list[str] | None:
    parts = [""]
    for statement in tree.body:
        if not isinstance(statement, nodes.Output):
            return None
        for node in statement.nodes:
            match node:
                case nodes.TemplateData(data=text) | nodes.Const(value=str(text)):
                    parts[-1] += text
                case nodes.Name(name=name):
                    parts += [name, ""]
                case _ if var := _var_read_by(node):
                    parts += [f"vars.{var}", ""]
                case _:
                    return None
    return parts
