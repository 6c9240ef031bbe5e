"""Checking a template when the config is loaded, and preparing it for the cache."""

from __future__ import annotations

import jinja2
from jinja2 import nodes

from gtd_hooks.templates.heavy.eta import EtaError, translate_eta
from gtd_hooks.templates.heavy.sandbox import environment


class TemplateFault(Exception):
    def __init__(self, line: int, text: str) -> None:
        super().__init__(text)
        self.line = line


def compile_template(text: str, *, is_eta: bool) -> tuple[str, list[str] | None]:
    """The arguments of a `Template`."""
    try:
        source = translate_eta(text) if is_eta else text
        if "{{" not in source and "{%" not in source:
            return source, [source]
        tree = environment().parse(source)
        parts = _plain_parts(tree)
        if parts is None:
            _check_names(tree)
    except EtaError as error:
        raise TemplateFault(error.line, str(error)) from None
    except jinja2.TemplateSyntaxError as error:
        raise TemplateFault(error.lineno, error.message or "bad syntax") from None
    except (RecursionError, SyntaxError, ValueError):
        raise TemplateFault(1, "it is nested too deeply, or holds a number that is too long") from None
    return source, parts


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
    for load in tree.find_all((nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends)):
        raise TemplateFault(load.lineno, "templates cannot load others: use read(path) for a file's text")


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
                case (
                    nodes.Getattr(node=nodes.Name(name="vars"), attr=name)
                    | nodes.Getitem(node=nodes.Name(name="vars"), arg=nodes.Const(value=str(name)))
                ):
                    parts += [f"vars.{name}", ""]
                case _:
                    return None
    return parts
