"""An editor, as far as a server can tell: pygls's client, talking to a real `gtd lsp`."""

import asyncio
import re

from lsprotocol import types
from pygls.exceptions import JsonRpcMethodNotFound
from pygls.lsp.client import LanguageClient

# Only a failing test waits this long.
PATIENCE = 60

MODERN = types.ClientCapabilities(
    workspace=types.WorkspaceClientCapabilities(
        workspace_edit=types.WorkspaceEditClientCapabilities(document_changes=True)
    ),
    text_document=types.TextDocumentClientCapabilities(
        document_symbol=types.DocumentSymbolClientCapabilities(hierarchical_document_symbol_support=True)
    ),
    window=types.WindowClientCapabilities(show_document=types.ShowDocumentClientCapabilities(support=True)),
)


class Client(LanguageClient):
    async def server_exit(self, server):
        self.status, self.stderr = server.returncode, (await server.stderr.read()).decode()


class Editor:
    """Files are named by their full paths."""

    def __init__(self, sandbox, *arguments, capabilities=MODERN, folder=None, name="test", codec="utf-16-le"):
        self.texts, self.versions, self.published = {}, {}, {}
        self.messages, self.shown = [], []
        self.can_show = True
        self._codec = codec
        self._loop = asyncio.new_event_loop()
        self.client = client = Client("test", "1")

        @client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def publish(params):
            self.published[params.uri] = params

        @client.feature(types.WINDOW_SHOW_MESSAGE)
        def message(params):
            self.messages.append(params.message)

        @client.feature(types.WINDOW_SHOW_DOCUMENT)
        def show(params):
            if not self.can_show:
                raise JsonRpcMethodNotFound
            self.shown.append(params.uri)
            return types.ShowDocumentResult(success=True)

        self._run(client.start_io("gtd", "lsp", *arguments, cwd=sandbox.path, env=sandbox.env))
        folders = [types.WorkspaceFolder(folder.as_uri(), folder.name)] if folder else None
        params = types.InitializeParams(
            capabilities, workspace_folders=folders, client_info=types.ClientInfo(name)
        )
        self.capabilities = self._run(client.initialize_async(params)).capabilities
        self._notify(client.initialized, types.InitializedParams())

    def quit(self):
        self._run(self.client.shutdown_async(None))
        self._notify(self.client.exit, None)
        self._until(lambda: self.client.stopped)
        self._run(self.client.stop())
        self._loop.close()
        assert (self.client.status, self.client.stderr) == (0, "")

    def type(self, path, text):
        """Open the file with this text, or change it to that."""
        version = self.versions[path] = self.versions.get(path, 0) + 1
        if path in self.texts:
            document = types.VersionedTextDocumentIdentifier(version=version, uri=path.as_uri())
            change = types.TextDocumentContentChangeWholeDocument(text)
            self._notify(
                self.client.text_document_did_change, types.DidChangeTextDocumentParams(document, [change])
            )
        else:
            item = types.TextDocumentItem(path.as_uri(), "markdown", version, text)
            self._notify(self.client.text_document_did_open, types.DidOpenTextDocumentParams(item))
        self.texts[path] = text
        return path

    def save(self, path):
        path.write_bytes(self.texts[path].encode())
        self._notify(self.client.text_document_did_save, types.DidSaveTextDocumentParams(_document(path)))

    def close(self, path):
        del self.texts[path]
        self._notify(self.client.text_document_did_close, types.DidCloseTextDocumentParams(_document(path)))
        self._until(lambda: (last := self.published.get(path.as_uri())) and last.version is None)

    def diagnostics(self, path, count=None):
        """Those for the text as it is now. With `count`, wait until there are that many."""

        def arrived():
            last = self.published.get(path.as_uri())
            return last and last.version == self.versions[path] and count in (None, len(last.diagnostics))

        self._until(arrived)
        return self.published[path.as_uri()].diagnostics

    def findings(self, path, count=None):
        return [(d.range.start.line, d.severity.name, d.message) for d in self.diagnostics(path, count)]

    def symbols(self, path):
        params = types.DocumentSymbolParams(_document(path))
        return list(self._run(self.client.text_document_document_symbol_async(params)))

    def actions(self, path, line, end=None, only=None):
        selection = types.Range(types.Position(line, 0), types.Position(end or line, 0))
        params = types.CodeActionParams(_document(path), selection, types.CodeActionContext([], only))
        return {a.title: a.edit for a in self._run(self.client.text_document_code_action_async(params))}

    def act(self, path, line, title, end=None):
        edit = self.actions(path, line, end)[title]
        if edit.changes:
            return self._apply(path, edit.changes[path.as_uri()])
        [change] = edit.document_changes
        assert change.text_document.version == self.versions[path]
        return self._apply(path, change.edits)

    def definition(self, path, line):
        params = types.DefinitionParams(_document(path), types.Position(line, 0))
        place = self._run(self.client.text_document_definition_async(params))
        return place and (place.uri, place.range.start.line)

    def format(self, path):
        params = types.DocumentFormattingParams(_document(path), types.FormattingOptions(2, True))
        return self._apply(path, self._run(self.client.text_document_formatting_async(params)) or [])

    def open_steering_file(self, *arguments):
        """What the editor was asked to show, and what it was told."""
        self.shown, self.messages = [], []
        params = types.ExecuteCommandParams("gtd.openSteeringFile", list(arguments) or None)
        self._run(self.client.workspace_execute_command_async(params))
        return self.shown, self.messages

    def _apply(self, path, edits):
        text = self.texts[path]
        lines = re.split(r"(?<=\n)|(?<=\r)(?!\n)", text)
        unit = len("a".encode(self._codec))

        def offset(position):
            before = lines[position.line].rstrip("\r\n").encode(self._codec)
            assert position.character * unit <= len(before)
            return len(
                "".join(lines[: position.line]) + before[: position.character * unit].decode(self._codec)
            )

        for edit in sorted(edits, key=lambda edit: offset(edit.range.start), reverse=True):
            text = text[: offset(edit.range.start)] + edit.new_text + text[offset(edit.range.end) :]
        self.type(path, text)
        return text

    def _notify(self, send, params):
        async def notify():
            send(params)

        self._run(notify())

    def _until(self, condition):
        async def wait():
            while not condition():
                await asyncio.sleep(0.005)

        self._run(wait())

    def _run(self, work):
        return self._loop.run_until_complete(asyncio.wait_for(work, PATIENCE))


def _document(path):
    return types.TextDocumentIdentifier(path.as_uri())
