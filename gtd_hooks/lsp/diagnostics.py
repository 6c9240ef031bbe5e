"""Findings in steering files and in the config, as diagnostics."""

import os
from pathlib import Path

from lsprotocol import types

from gtd_hooks.authoring.lint import lint
from gtd_hooks.config.faults import ConfigError, Fault, display_path
from gtd_hooks.config.sources import Sources
from gtd_hooks.lsp.buffer import Buffer
from gtd_hooks.lsp.project import Project
from gtd_hooks.machine.facts import CONFIG_NAMES
from gtd_hooks.steering.qa import parse_qa
from gtd_hooks.steering.review import parse_review
from gtd_hooks.support.errors import GtdError

_ERROR = types.DiagnosticSeverity.Error
_WARNING = types.DiagnosticSeverity.Warning


def in_steering_file(project: Project, buffer: Buffer) -> list[types.Diagnostic]:
    mode = project.mode_of(buffer.path)
    if mode != "review":
        findings = parse_qa(buffer.text).findings if mode else []
        return [_diagnostic(buffer, finding.line, finding.text, _ERROR) for finding in findings]
    review = parse_review(buffer.text)
    missing = [
        pointer
        for chunk in review.chunks
        for pointer in chunk.pointers
        if not os.path.lexists(project.locate(pointer.path) or "")
    ]
    deleted = project.deleted({pointer.path for pointer in missing}, review.base) if missing else set()
    return [
        *(_diagnostic(buffer, finding.line, finding.text, _ERROR) for finding in review.findings),
        *(
            _diagnostic(buffer, pointer.line, _not_there(project, pointer.path), _WARNING)
            for pointer in missing
            if pointer.path not in deleted
        ),
    ]


def is_setup(project: Project, buffer: Buffer) -> bool:
    """Whether the buffer is a config, or a file that the config refers to."""
    return _is_config(buffer) or os.path.realpath(buffer.path) in map(os.path.realpath, project.setup_files)


def in_setup(project: Project, buffers: list[Buffer]) -> dict[str, list[types.Diagnostic]]:
    """By URI, the loader's faults, or else the linter's warnings, were `buffers` saved as they are."""
    by_file = {os.path.realpath(buffer.path): buffer for buffer in buffers}
    unsaved = {
        path: buffer.text.encode(errors="replace")
        for path in (*project.setup_files, *(buffer.path for buffer in buffers))
        if (buffer := by_file.get(os.path.realpath(path)))
    }
    sources = Sources(project.root, unsaved=unsaved)
    faults, severity = _faults_in(sources)
    found: dict[str, list[types.Diagnostic]] = {buffer.uri: [] for buffer in buffers}
    read = set(map(os.path.realpath, sources.seen))
    configs = [buffer for file, buffer in by_file.items() if _is_config(buffer) and file in read]
    for fault in faults:
        if owner := by_file.get(os.path.realpath(fault.file)):
            found[owner.uri].append(_diagnostic(owner, fault.line - 1, fault.message, severity))
        else:
            for config in configs:
                found[config.uri].append(_elsewhere(project, config, fault, severity))
    for file, buffer in by_file.items():
        if _is_config(buffer) and file not in read:
            text = f"gtd does not read this file: a config belongs in {project.root} or above it"
            found[buffer.uri].append(_diagnostic(buffer, 0, text, _WARNING))
    return found


def _faults_in(sources: Sources) -> tuple[list[Fault], types.DiagnosticSeverity]:
    try:
        return lint(sources, os.environ)[1], _WARNING
    except ConfigError as error:
        return error.faults, _ERROR
    except GtdError as error:
        return [Fault("", 1, str(error))], _WARNING


def _is_config(buffer: Buffer) -> bool:
    return os.path.basename(buffer.path) in CONFIG_NAMES


def _not_there(project: Project, path: str) -> str:
    if project.locate(path) is None:
        return f"./{path} is outside the project. Paths start from {project.root}"
    return f"./{path} does not exist, and was not deleted in this cycle"


def _elsewhere(
    project: Project, config: Buffer, fault: Fault, severity: types.DiagnosticSeverity
) -> types.Diagnostic:
    """A fault in a file that is not open, shown in the config: where that names the file, or at its top."""
    if not fault.file:
        return _diagnostic(config, 0, fault.message, severity)
    name = os.path.relpath(fault.file, os.path.dirname(config.path))
    line = next((number for number, text in enumerate(config.lines) if name in text), 0)
    where = f"{display_path(fault.file, project.root)}:{fault.line}"
    diagnostic = _diagnostic(config, line, f"{where}: {fault.message}", severity)
    start = types.Position(max(0, fault.line - 1), 0)
    place = types.Location(Path(fault.file).as_uri(), types.Range(start, start))
    diagnostic.related_information = [types.DiagnosticRelatedInformation(place, fault.message)]
    return diagnostic


def _diagnostic(buffer: Buffer, line: int, text: str, severity: types.DiagnosticSeverity) -> types.Diagnostic:
    return types.Diagnostic(range=buffer.line(line), message=text, severity=severity, source="gtd")
