"""Running git. This uses `posix_spawn`: importing `subprocess` takes longer than three git calls."""

from __future__ import annotations

import os

from gtd_hooks.support.errors import GtdError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

# Python ignores SIGPIPE, and a child would inherit that.
_SIGPIPE = 13
_CHUNK = 1 << 16
_FATAL = 128
_TRIES_FOR_THE_INDEX = 50


class GitError(GtdError):
    pass


def decode(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


class Result:
    def __init__(self, status: int, stdout: bytes, stderr: bytes) -> None:
        self.status = status
        self.stdout = stdout
        self.stderr = stderr

    @property
    def ok(self) -> bool:
        return self.status == 0

    @property
    def text(self) -> str:
        return decode(self.stdout).removesuffix("\n")

    @property
    def lines(self) -> list[str]:
        return decode(self.stdout).split("\n")[:-1]

    @property
    def fields(self) -> list[str]:
        """The output of a command that was given `-z`."""
        return decode(self.stdout).split("\0")[:-1]

    @property
    def transcript(self) -> str:
        return decode(self.stdout + self.stderr).strip()


class Process:
    """A git command that is running. Several may run at once."""

    def __init__(self, directory: str, arguments: Sequence[str], environment: Mapping[str, str]) -> None:
        self._directory, self._arguments, self._environment = directory, arguments, environment
        their_input, self.stdin = os.pipe()
        self.stdout, their_output = os.pipe()
        # Hooks print here. A job that one leaves running would hold a pipe open, or die with it.
        self._stderr = _unnamed_file()
        try:
            self._pid = _spawn(directory, arguments, environment, (their_input, their_output, self._stderr))
        finally:
            os.close(their_input)
            os.close(their_output)

    def errors(self) -> bytes:
        return os.pread(self._stderr, os.fstat(self._stderr).st_size, 0)

    def finish(self, feed: bytes = b"", *, check: bool = True) -> Result:
        result = self._result(feed)
        for _ in range(_TRIES_FOR_THE_INDEX):
            # Editors hold this lock for a moment. Git takes it before it changes anything.
            is_locked = b"index.lock'" in result.stderr and b"index.lock' write error" not in result.stderr
            if result.status != _FATAL or not is_locked:
                break
            import time

            time.sleep(0.1)
            result = Process(self._directory, self._arguments, self._environment)._result(feed)
        if check and not result.ok:
            command = next(word for word in self._arguments if word[0] != "-" and "=" not in word)
            raise GitError(f"git {command} failed: {decode(result.stderr).strip() or result.status}")
        return result

    def _result(self, feed: bytes) -> Result:
        output = _exchange(self.stdin, feed, self.stdout)
        result = Result(_wait(self._pid), output, self.errors())
        os.close(self._stderr)
        return result


def run_attached(directory: str, arguments: Sequence[str], environment: Mapping[str, str]) -> int:
    """Run git on our own terminal, for commands that may open an editor."""
    return _wait(_spawn(directory, arguments, environment, ()))


def _spawn(
    directory: str, arguments: Sequence[str], environment: Mapping[str, str], streams: Sequence[int]
) -> int:
    actions = [(os.POSIX_SPAWN_DUP2, descriptor, number) for number, descriptor in enumerate(streams)]
    try:
        return os.posix_spawnp(
            "git",
            ["git", "-C", directory, *arguments],
            environment,
            file_actions=actions,
            setsigdef=[_SIGPIPE],
        )
    except FileNotFoundError:
        raise GitError("git is not on the PATH. Install git 2.39 or later.") from None


def _wait(pid: int) -> int:
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _unnamed_file() -> int:
    if hasattr(os, "memfd_create"):
        return os.memfd_create("stderr")
    path = os.path.join(os.environ.get("TMPDIR") or "/tmp", f"gtd-{os.urandom(8).hex()}")
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
    os.unlink(path)
    return descriptor


def _exchange(stdin: int, feed: bytes, stdout: int) -> bytes:
    """Write and read at once, so that no full pipe can block either side. Closes both."""
    if not feed:
        os.close(stdin)
        with open(stdout, "rb", buffering=0) as pipe:
            return pipe.readall()
    import select

    received = []
    unsent = memoryview(feed)
    poll = select.poll()
    poll.register(stdin, select.POLLOUT)
    poll.register(stdout, select.POLLIN)
    remaining = 2
    while remaining:
        for descriptor, _ in poll.poll():
            if descriptor == stdin:
                try:
                    unsent = unsent[os.write(stdin, unsent[: select.PIPE_BUF]) :]
                except BrokenPipeError:
                    unsent = unsent[:0]
                done = not unsent
            else:
                received.append(os.read(descriptor, _CHUNK))
                done = not received[-1]
            if done:
                poll.unregister(descriptor)
                os.close(descriptor)
                remaining -= 1
    return b"".join(received)
