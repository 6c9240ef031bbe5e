"""The file that holds what one release has stored, with a directory for each story.

    STORY/project/       the repository, with its work tree
    STORY/answers.json   what the release said of it

Paths of the machine that made it are placeholders, such as `@home@`.
"""

import io
import marshal
import os
import platform
import tarfile
from binascii import crc32
from pathlib import Path

from packaging.version import Version

FROZEN = Path(__file__).parent / "frozen"
# The newest first. Each file is named VERSION-COMMIT.tar.xz.
RELEASES = dict(
    sorted(((Version(path.name.partition("-")[0]), path) for path in FROZEN.glob("*.tar.xz")), reverse=True)
)


def places(repo, site, bundled, python):
    """What each placeholder stands for. One that may lie inside another comes first."""
    return {
        "@bundled@": str(bundled),
        "@site@/gtd_hooks": f"{site}/gtd_hooks",
        "@venv@/bin/python": str(python),
        "@venv@": str(Path(python).parents[1]),
        "@bin@": repo.env["PATH"].split(os.pathsep)[1],
        "@home@": repo.env["HOME"],
        # Each installation caches the config under a name of its own.
        "@cache@": f"workflow-{crc32(os.fsencode(f'{site}/gtd_hooks/__init__.py')):08x}",
    }


def read(path):
    """Each entry's mode and content, by its name. A directory's content is None."""
    with tarfile.open(path) as archive:
        return {
            member.name: (member.mode, archive.extractfile(member).read() if member.isfile() else None)
            for member in archive
        }


def write(path, entries):
    with tarfile.open(path, "w:xz") as archive:
        for name, (mode, content) in sorted(entries.items()):
            member = tarfile.TarInfo(name)
            member.mode, member.size = mode, len(content or b"")
            member.type = tarfile.DIRTYPE if content is None else tarfile.REGTYPE
            archive.addfile(member, io.BytesIO(content or b""))


def only(entries, stories):
    return {name: entry for name, entry in entries.items() if name.partition("/")[0] in stories}


def unpack(entries, directory):
    """The files are new, so no saved copy is ever too old to be kept."""
    for name, (mode, content) in entries.items():
        path = directory / name.partition("/")[2]
        if content is None:
            path.mkdir()
        else:
            path.write_bytes(content)
        path.chmod(mode)


def with_replacements(entries, replacements):
    return {
        _replace(name, replacements): (mode, _replace_in_file(name, content, replacements))
        for name, (mode, content) in entries.items()
    }


def _replace_in_file(name, content, replacements):
    if content is None or "/.git/objects/" in name:
        return content
    # Our notes in the git directory are a checksum, and then strings that carry their lengths.
    if content[4:] and content[:4] == crc32(content[4:]).to_bytes(4):
        payload = marshal.dumps(_replace(marshal.loads(content[4:]), replacements), 4)
        return crc32(payload).to_bytes(4) + payload
    return _replace(content, replacements)


def _replace(value, replacements):
    if isinstance(value, bytes):
        return os.fsencode(_replace(os.fsdecode(value), replacements))
    if isinstance(value, dict):
        return dict(_replace(item, replacements) for item in value.items())
    if isinstance(value, list | tuple | set | frozenset):
        return type(value)(_replace(item, replacements) for item in value)
    if value == platform.node():  # An open turn names the machine of its agent.
        return "@machine@"
    if isinstance(value, str):
        for old, new in replacements.items():
            value = value.replace(old, new)
    return value
