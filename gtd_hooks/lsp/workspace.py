"""The open files, their projects, and keeping their diagnostics up to date."""

import asyncio
import os

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from gtd_hooks import __version__
from gtd_hooks.lsp import diagnostics
from gtd_hooks.lsp.buffer import Buffer, path_of
from gtd_hooks.lsp.project import Project, find_root
from gtd_hooks.support.errors import GtdError

# Keystrokes that come this close together are checked once.
_PAUSE_SECONDS = 0.05
# Not every editor watches files for a server, and none watches above its workspace.
_POLL_SECONDS = 1.0


class Workspace(LanguageServer):
    def __init__(self) -> None:
        # pygls applies partial changes by Python's idea of a line, which is not the protocol's.
        super().__init__("gtd", __version__, types.TextDocumentSyncKind.Full)
        self.shows_documents = False
        self.was_shut_down = False
        # By URI, the one that changed last at the end.
        self._buffers: dict[str, Buffer] = {}
        self._roots: dict[str, str] = {}
        self._projects: dict[str, Project] = {}
        self._stale: set[str] = set()
        self._pending: asyncio.TimerHandle | None = None

    def update(self, uri: str, text: str, version: int) -> None:
        if path := path_of(uri):
            self._buffers.pop(uri, None)
            self._buffers[uri] = Buffer(uri, path, text, version, self.workspace.position_codec)
            self._check_soon(uri)

    def close(self, uri: str) -> None:
        if self._buffers.pop(uri, None):
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
            self.check_all()

    def check_all(self) -> None:
        """Anything may have changed, even where the repositories are."""
        self._roots.clear()
        self._check_soon(*self._buffers)

    def watch_configs(self) -> None:
        asyncio.get_running_loop().call_later(_POLL_SECONDS, self.watch_configs)
        for root in set(self._roots.values()):
            self._project_at(root)

    def steering(self, uri: str) -> tuple[Project, Buffer, str] | None:
        """The project, the buffer and its mode, if `uri` is an open steering file."""
        if buffer := self._buffers.get(uri):
            project = self._project_of(buffer.path)
            if mode := project.mode_of(buffer.path):
                return project, buffer, mode
        return None

    def project_for_command(self, uri: str | None) -> Project:
        """That of `uri`, else of the workspace's most recently used file, else of the workspace."""
        path = path_of(uri) if uri else None
        folders = [os.path.join(folder, "") for folder in self._folders()]
        recent = [b.path for b in reversed(self._buffers.values()) if b.path.startswith(tuple(folders) or "")]
        path = path or next(iter(recent + folders), os.getcwd())
        return self._project_of(os.path.join(path, "") if os.path.isdir(path) else path)

    def tell(self, text: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self.window_show_message(types.ShowMessageParams(kind, f"gtd: {text}"))

    def _folders(self) -> list[str]:
        uris = [folder.uri for folder in self.workspace.folders.values()] or [self.workspace.root_uri]
        return [os.path.realpath(path) for uri in uris if uri and (path := to_fs_path(uri))]

    def _root_of(self, path: str) -> str:
        directory = os.path.dirname(path)
        if directory not in self._roots:
            self._roots[directory] = find_root(directory, self._folders())
        return self._roots[directory]

    def _project_of(self, path: str) -> Project:
        return self._project_at(self._root_of(path))

    def _project_at(self, root: str) -> Project:
        if root not in self._projects:
            self._projects[root] = Project(root)
        elif self._projects[root].reload():
            self._check_soon(*self._buffers)
        return self._projects[root]

    def _check_soon(self, *uris: str) -> None:
        self._stale.update(uris)
        if self._pending is None:
            self._pending = asyncio.get_running_loop().call_later(_PAUSE_SECONDS, self._check)

    def _check(self) -> None:
        stale, self._stale, self._pending = self._stale & self._buffers.keys(), set(), None
        for root in {self._root_of(self._buffers[uri].path) for uri in stale}:
            try:
                self._check_project(self._project_at(root), stale)
            except (GtdError, OSError) as error:
                text = f"cannot check the files in {root}: {error}"
                self.window_log_message(types.LogMessageParams(types.MessageType.Error, text))

    def _check_project(self, project: Project, stale: set[str]) -> None:
        buffers = [buffer for buffer in self._buffers.values() if self._root_of(buffer.path) == project.root]
        changed = [buffer for buffer in buffers if buffer.uri in stale]
        in_setup = {}
        # An edit to one set-up file can cause or mend a fault in another.
        if any(diagnostics.is_setup(project, buffer) for buffer in changed):
            changed, in_setup = buffers, diagnostics.in_setup(project, buffers)
        for buffer in changed:
            found = in_setup.get(buffer.uri, []) + diagnostics.in_steering_file(project, buffer)
            self.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(buffer.uri, found, buffer.version)
            )
