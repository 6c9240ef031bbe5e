"""What changed between two commits."""

from gtd_hooks.git.changes import changed_paths


def test_git_is_asked_once_about_two_ids_and_each_time_about_a_name(empty, opened):
    first, second = empty.commit_unhooked({"a": "1"}, "One"), empty.commit_unhooked({"b": "1"}, "Two")
    name = "x" * len(first)
    empty.git("branch", name)
    repo = opened(empty)
    assert changed_paths(repo, first, name) == changed_paths(repo, first, second) == ["b"]
    empty.git("branch", "-f", name, empty.commit_unhooked({"c": "1"}, "Three"))
    assert changed_paths(repo, first, name) == ["b", "c"]
    repo.start = None
    assert changed_paths(repo, first, second) == ["b"]
