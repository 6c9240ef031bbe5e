"""The protocol: which message calls what."""

import logging
import os
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from gtd_hooks.config.faults import display_path
from gtd_hooks.lsp.actions import actions_at, definition_at, flattened, outline
from gtd_hooks.lsp.buffer import Buffer
from gtd_hooks.lsp.workspace import Workspace
from gtd_hooks.steering.formatting import rewraps
from gtd_hooks.support.errors import GtdError

OPEN_STEERING_FILE = "gtd.openSteeringFile"

_ACTION_KIND = types.CodeActionKind.RefactorRewrite

server = Workspace()


def serve() -> int:
    """Talk over stdin and stdout until the editor leaves. Returns the exit status."""
    if not os.environ.get("GTD_DEBUG"):
        # pygls tells the editor of each error, and would print a traceback as well.
        logging.getLogger("pygls").addHandler(logging.NullHandler())
    server.start_io()
    return 0 if server.was_shut_down else 1


@server.feature(types.INITIALIZE)
def initialize(params: types.InitializeParams) -> None:
    # Helix shows documents on request, but does not declare it.
    is_helix = params.client_info is not None and params.client_info.name == "helix"
    server.shows_documents = is_helix or bool(_capability("window.show_document.support"))


@server.feature(types.INITIALIZED)
def initialized(_: types.InitializedParams) -> None:
    server.watch_configs()


@server.feature(types.SHUTDOWN)
def shut_down(_: None) -> None:
    server.was_shut_down = True


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def opened(params: types.DidOpenTextDocumentParams) -> None:
    document = params.text_document
    server.update(document.uri, document.text, document.version)


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def changed(params: types.DidChangeTextDocumentParams) -> None:
    for change in params.content_changes:
        server.update(params.text_document.uri, change.text, params.text_document.version)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def closed(params: types.DidCloseTextDocumentParams) -> None:
    server.close(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
def saved(_: types.DidSaveTextDocumentParams) -> None:
    server.check_all()


@server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def files_changed(_: types.DidChangeWatchedFilesParams) -> None:
    server.check_all()


@server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def folders_changed(_: types.DidChangeWorkspaceFoldersParams) -> None:
    server.check_all()


@server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def symbols(params: types.DocumentSymbolParams) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
    if not (found := server.steering(params.text_document.uri)):
        return []
    _, buffer, mode = found
    tree = outline(buffer, mode)
    support = _capability("text_document.document_symbol")
    return flattened(buffer, tree) if support and not support.hierarchical_document_symbol_support else tree


@server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(code_action_kinds=[_ACTION_KIND]))
def code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
    only = params.context.only
    if only and not {types.CodeActionKind.Refactor, _ACTION_KIND} & set(only):
        return []
    if not (found := server.steering(params.text_document.uri)):
        return []
    _, buffer, mode = found
    return [
        types.CodeAction(title=title, kind=_ACTION_KIND, edit=_workspace_edit(buffer, edits))
        for title, edits in actions_at(buffer, mode, params.range)
    ]


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def definition(params: types.DefinitionParams) -> types.Location | None:
    if not (found := server.steering(params.text_document.uri)):
        return None
    project, buffer, mode = found
    return definition_at(project, buffer, params.position.line) if mode == "review" else None


@server.feature(types.TEXT_DOCUMENT_FORMATTING)
def formatting(params: types.DocumentFormattingParams) -> list[types.TextEdit] | None:
    if not (found := server.steering(params.text_document.uri)):
        return None
    _, buffer, _ = found
    try:
        return [types.TextEdit(buffer.block(new.line, new.end), new.text) for new in rewraps(buffer.text)]
    except GtdError as error:
        server.tell(f"{os.path.basename(buffer.path)}: {error}", types.MessageType.Warning)
        return None


@server.command(OPEN_STEERING_FILE)
async def open_steering_file(*uris: str) -> None:
    try:
        project = server.project_for_command(uris[0] if uris else None)
        state, path = project.steering_file()
    except GtdError as error:
        server.tell(str(error), types.MessageType.Error)
        return
    if path is None:
        server.tell(f'the state "{state}" has no steering file')
    elif not await _show(path):
        missing = "" if os.path.exists(path) else ", which does not exist yet"
        server.tell(f'the steering file of "{state}" is {display_path(path, project.root)}{missing}')


async def _show(path: str) -> bool:
    if not server.shows_documents:
        return False
    request = types.ShowDocumentParams(Path(path).as_uri(), take_focus=True)
    try:
        return (await server.window_show_document_async(request)).success
    except JsonRpcException:
        return False


def _workspace_edit(buffer: Buffer, edits: list[types.TextEdit]) -> types.WorkspaceEdit:
    if not _capability("workspace.workspace_edit.document_changes"):
        return types.WorkspaceEdit(changes={buffer.uri: edits})
    # With the version, the editor refuses an edit to text that has changed since.
    document = types.OptionalVersionedTextDocumentIdentifier(uri=buffer.uri, version=buffer.version)
    return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(document, edits)])


def _capability(name: str) -> Any:
    """What the editor has declared under a dotted name, or None."""
    found: object = server.client_capabilities
    for key in name.split("."):
        found = getattr(found, key, None)
    return found
