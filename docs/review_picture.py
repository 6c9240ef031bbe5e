"""`make picture` draws the README's picture: a real review, as a terminal of 80 columns shows it."""

import io
import tempfile
from pathlib import Path

from tests.support.sandbox import GIT_CONFIG, OUR_TOOLS, SYSTEM_TOOLS, VENV_BIN, Sandbox, link_tools
from tests.support.terminal import Terminal

PICTURE = Path(__file__).with_name("review.svg")

_PARSER = "def parse(line):\n    return line.split({})\n"
_IMPORT = "from settings import parse\n"
_TEST = "\n\ndef test_{}():\n    assert parse({!r}) == {!r}\n"
_KEPT = _IMPORT + _TEST.format("space", "a 1", ["a", "1"])
_OLD = {
    ".gitignore": "__pycache__/\n",
    "settings.py": _PARSER.format('" "'),
    "test_settings.py": _KEPT + _TEST.format("double_space", "a  1", ["a", "", "1"]),
}
# The agent's change loses the empty field between two spaces, so it has dropped the test for that.
# It has also added a line for comments, which nobody asked for and no test runs.
_NEW = {
    "settings.py": 'def parse(line):\n    if line.startswith("#"):\n'
    "        return []\n    return line.split()\n",
    "test_settings.py": _KEPT,
    "test_tabs.py": _IMPORT + _TEST.format("tab", "a\t1", ["a", "1"]),
}
# Rich's own template loads a font from the web.
_SVG = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{ font-family: Menlo, Consolas, monospace; font-size: {char_height}px }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})" class="{unique_id}-matrix">{backgrounds}{matrix}</g>
</svg>
"""


def review_screen(directory: Path) -> str:
    """Plays a cycle up to its review, in a sealed repository, and returns the screen with its colours."""
    tools = link_tools(directory / "tools", SYSTEM_TOOLS)
    link_tools(tools, [*OUR_TOOLS, "pytest"], VENV_BIN)
    env = {"PATH": str(tools), "HOME": str(directory), "GIT_CONFIG_NOSYSTEM": "1", "LANG": "C.UTF-8"}
    home = Sandbox(directory, env)
    home.write({".gitconfig": GIT_CONFIG})
    home.git("init", "-q", "project")
    project = home.at("project")
    project.configure("workflow: quick\nvars: {testCommand: pytest}\n", _OLD)
    project.install()
    project.gtd("start", "Make the parser accept tabs")
    project.commit(_NEW, "-m", "Tabs work, and all tests pass.", actor="agent")
    project.gtd("run")
    with Terminal(project, "sh", "-c", "gtd next && echo '<end>'") as terminal:
        return "$ gtd next\n" + terminal.until("<end>").rstrip()


def main() -> None:
    # The test that the picture is current imports this file, and its environment need not have rich.
    from rich.console import Console
    from rich.terminal_theme import MONOKAI
    from rich.text import Text

    with tempfile.TemporaryDirectory() as directory:
        screen = review_screen(Path(directory).resolve())
    console = Console(file=io.StringIO(), record=True, width=80)
    console.print(Text.from_ansi(screen))
    PICTURE.write_text(console.export_svg(title="", theme=MONOKAI, code_format=_SVG, unique_id="review"))


if __name__ == "__main__":
    main()
