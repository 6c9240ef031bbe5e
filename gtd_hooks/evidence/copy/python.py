"""Making Python import the copy's code, and seeing when it did not.

An editable install names the checkout. Two things lead it to the copy, and each alone misses some cases:

- A thin virtual environment stands in for each real one. It has its own scripts and `.pth` files, and finds
  the packages in the real one. It also takes the blow if the command installs something.
- `injected/gtd_copy.py` runs as any other Python starts, such as conda's, and moves its search path.
"""

import filecmp
import glob
import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from importlib import metadata

from gtd_hooks.evidence.copy.belongings import files_below
from gtd_hooks.evidence.copy.files import Loan
from gtd_hooks.evidence.copy.moves import Moves
from gtd_hooks.evidence.runners.reader import INJECTED
from gtd_hooks.support.shell import NoVerdict
from gtd_hooks.support.terminal import inline
from gtd_hooks.support.text import read_text

# These keep a project's environment elsewhere, under a name that they make from its path.
_ASK_FOR_ENVIRONMENT = {"poetry": ("env", "info", "--path"), "pipenv": ("--venv",)}
_STEERS_IMPORTS = re.compile(r".*\.(pth|egg-link)|.*editable.*\.py")
_LONGEST_SHEBANG = 250
_MOST_BYTES_IN_A_SCRIPT = 1 << 20
# How the code in a `*-nspkg.pth` of setuptools learns where that file lies.
_OWN_DIRECTORY = re.compile(r"""sys\._getframe\(1\)\.f_locals\[["']sitedir["']\]""")
_START = (
    "import io; file = io.FileIO({0!a} + '/gtd_start.py'); text = file.read(); file.close(); "
    "exec(compile(text, '<gtd_start>', 'exec'), dict(directory={0!a}, is_sitecustomize=False))"
)


@dataclass(frozen=True)
class PythonProcess:
    """A Python that has ended. `outside` are modules that it took from outside the copy, with their files."""

    version: str
    path: list[str]
    ran_the_project: bool
    outside: dict[str, str]


def active_environments(environment: Mapping[str, str]) -> list[str]:
    named = [environment.get(name, "") for name in ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT")]
    on_the_path = [
        os.path.dirname(entry.rstrip("/")) for entry in environment.get("PATH", "").split(os.pathsep)
    ]
    return [path for path in dict.fromkeys([*named, *on_the_path]) if _is_environment(path)]


def with_own_environment(environment: Mapping[str, str], own: Mapping[str, str]) -> dict[str, str]:
    """Unless the user has activated another. Under a Python that lacks its packages, tests may just skip."""
    found = own.get(".venv") or own.get("venv")
    if (
        not found
        or active_environments(environment)
        or environment.get("CONDA_DEFAULT_ENV", "base") != "base"
    ):
        return dict(environment)
    return {**environment, "PATH": f"{found}/bin{os.pathsep}{environment.get('PATH', os.defpath)}"}


def managed_environment(
    words: Collection[str], roots: list[str], environment: Mapping[str, str]
) -> str | None:
    """The one that a tool among the command's `words` would use. For the copy it would make an empty one."""
    for tool, question in _ASK_FOR_ENVIRONMENT.items():
        program = shutil.which(tool, path=environment.get("PATH")) if tool in words else None
        for root in roots if program else ():
            asked = subprocess.run(
                [str(program), *question],
                cwd=root,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
            )
            if _is_environment(path := os.fsdecode(asked.stdout).strip()):
                return path
    return None


def thin_environment(real: str, thin: str, moves: Moves, injected: str) -> dict[str, Loan]:
    sites = glob.glob(f"{glob.escape(real)}/lib*/*/site-packages")
    sites = [site for site in sites if os.path.realpath(site) == site]
    # The packages stay where they are.
    moves = Moves(moves.places | {site: site for site in sites})
    loans = {}
    for source in files_below(real, skip=sites):
        if _is_large_program(source, real):
            script = f'#!/bin/sh\nexec {shlex.quote(source)} "$@"\n'
            loans[source] = Loan(content=os.fsencode(script), mode=0o755)
        elif loan := moves.loan(source, text_in=f"{real}/bin" if source.startswith(f"{real}/bin/") else None):
            loans[source] = _startable(loan, thin)
    for site in sites:
        # Python reads these files in the order of their names, and the others may import a package.
        first = f"{site}\n{injected}\n{_START.format(injected)}\n"
        loans[f"{site}/000-gtd.pth"] = Loan(content=os.fsencode(first))
        for source in (f"{site}/{name}" for name in os.listdir(site) if _STEERS_IMPORTS.fullmatch(name)):
            if source.endswith(".pth") and os.path.isfile(source):
                lines = (_moved_line(line, site, moves) for line in read_text(source).splitlines())
                loans[source] = Loan(content=os.fsencode("".join(f"{line}\n" for line in lines)))
            elif loan := moves.loan(source, text_in=site):
                loans[source] = loan
    return {thin + source.removeprefix(real): loan for source, loan in loans.items()}


def _is_large_program(path: str, environment: str) -> bool:
    """Python itself is none, since it finds its environment from its own place."""
    directory, name = os.path.split(path)
    return (
        directory == f"{environment}/bin"
        and not (name.startswith(("python", "pypy")) or os.path.islink(path))
        and os.access(path, os.X_OK)
        and os.path.getsize(path) > _MOST_BYTES_IN_A_SCRIPT
    )


def _moved_line(line: str, site: str, moves: Moves) -> str:
    """A line of a `.pth` file is code, or a path from `site`."""
    if line.startswith(("import ", "import\t")):
        return _OWN_DIRECTORY.sub(lambda _: ascii(site), moves.in_text(line))
    if line.startswith("#") or not line.strip():
        return line
    return moves.of_path(os.path.join(site, line.rstrip()))


def injected_files(directory: str, settings: Mapping[str, object]) -> dict[str, Loan]:
    contents = {path.name: path.read_bytes() for path in INJECTED.glob("*.py")}
    contents["gtd_copy_settings.py"] = "".join(
        f"{key} = {value!a}\n" for key, value in settings.items()
    ).encode()
    return {f"{directory}/{name}": Loan(content=content) for name, content in contents.items()}


def processes_in(log: str) -> list[PythonProcess]:
    """A Python that cannot write to `log` removes it."""
    if not os.path.exists(log):
        raise NoVerdict(
            f"could not write down which code has run, in {inline(os.path.dirname(log))}.",
            "Free some space there, or set XDG_CACHE_HOME to a directory on another disk.",
        )
    lines = dict.fromkeys(read_text(log).split("\n")[:-1])
    return [PythonProcess(**json.loads(line)) for line in lines]


def other_code(process: PythonProcess, copy: str, checkouts: Collection[str]) -> tuple[str, str] | None:
    """A module that ran in the place of the copy's, with its file."""
    for name, file in process.outside.items():
        if "/site-packages/" not in file and "/dist-packages/" not in file:
            if process.ran_the_project or file.startswith(tuple(f"{root}/" for root in checkouts)):
                return name, file
        elif process.ran_the_project and _is_stale_install(file, copy):
            return name, file
    return None


def _is_stale_install(file: str, copy: str) -> bool:
    """A library may have the name of one of the project's modules, and a tool may have the project in it."""
    site, relative = re.split(r"(?<=-packages)/", file, maxsplit=1)
    own = [os.path.join(copy, parent, relative) for parent in ("", "src")]
    if not file.endswith(".py") or any(
        os.path.isfile(p) and filecmp.cmp(p, file, shallow=False) for p in own
    ):
        return False
    manifests = "\n".join(read_text(f"{copy}/{name}") for name in ("pyproject.toml", "setup.cfg", "setup.py"))
    for package in metadata.distributions(path=[site]):
        name = re.sub(r"[-_.]+", "[-_.]+", package.name or "?")
        is_the_project = re.search(rf"""^\s*name\s*=\s*["']?{name}["']?,?\s*$""", manifests, re.I | re.M)
        is_from_a_folder = "dir_info" in (package.read_text("direct_url.json") or "")
        if (is_the_project or is_from_a_folder) and f"\n{relative}," in f"\n{package.read_text('RECORD')}":
            return True
    return False


def _is_environment(path: str) -> bool:
    return os.path.isabs(path) and os.path.isfile(os.path.join(path, "pyvenv.cfg"))


def _startable(script: Loan, thin: str) -> Loan:
    """The first line of a script holds no space and no long path. sh does, and Python sees only a string."""
    first, _, rest = (script.content or b"").partition(b"\n")
    python = os.fsdecode(first).removeprefix("#!")
    if not python.startswith(f"{thin}/") or (" " not in thin and len(first) < _LONGEST_SHEBANG):
        return script
    start = f"#!/bin/sh\n'''exec' {shlex.quote(thin)}{python.removeprefix(thin)} \"$0\" \"$@\"\n' '''\n"
    return script._replace(content=os.fsencode(start) + rest)
