from pathlib import Path

import pytest


@pytest.mark.slow
def test_a_pasted_gtd_3_config_plays_a_whole_cycle(empty):
    config = (Path(__file__).parent / "gtd3.yaml").read_text()
    empty.commit_unhooked(
        {".gtdrc": config, "test.sh": "grep -q right app || { echo wrong; exit 1; }"}, "Base"
    )

    def step(actor, files):
        empty.write(files)
        return empty.gtd("step", actor, "--json").json["state"]

    assert step("human", {".gtd/TODO.md": "<idea>\n"}) == "grilling"
    assert empty.gtd("next", "--json").json == {
        "state": "grilling",
        "actor": "agent",
        "kind": "prompt",
        "content": "Plan this as agent, leaving {{ braces }} alone:\n<idea>\n\n",
        "model": "smart",
        "file": ".gtd/TODO.md",
        "mode": "qa",
    }
    step("agent", {".gtd/TODO.md": None})
    step("human", {})
    step("agent", {"DESIGN.md": "d"})
    step("human", {})
    step("agent", {".gtd/tasks/1.md": "t"})
    empty.gtd("run")
    assert empty.gtd("next").out == "Build .gtd/tasks/1.md.\n"
    step("agent", {"app": "wrong", ".gtd/tasks/1.md": None})
    empty.gtd("run")
    step("agent", {"app": "still wrong"})
    assert "git cannot see that" in empty.gtd("run", status=1).err
    empty.gtd("undo")
    step("agent", {"app": "right\n"})
    empty.gtd("run")
    empty.gtd("run")
    assert empty.gtd("next").out.startswith("Review.\ndiff --git a/DESIGN.md")
    step("agent", {".gtd/REVIEW.md": "r"})
    step("human", {".gtd/REVIEW.md": None})
    assert step("agent", {".gtd/COMMIT_MSG.md": "Add the app\n"}) == "idle"
    assert (empty.subjects, empty.files()) == (
        ["Add the app", "Base"],
        [".gtdrc", "DESIGN.md", "app", "test.sh"],
    )
