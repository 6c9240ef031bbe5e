"""A small workflow that many tests share, and quick ways into its states."""

SIMPLE = """\
workflow:
  states:
    idle:
      initial: true
      unmatched: allow
      actor: human
      message: Write TODO.md to start.
      on:
        "A TODO.md": building
    building:
      actor: agent
      prompt: "Build: {{ read('TODO.md') }}{% for n in notes %}[{{ n.actor }}: {{ n.text }}]{% endfor %}"
      retry: { max: 3, otherwise: review, reset: [review] }
      on:
        "* src/**": checking
    checking:
      actor: check
      script: |
        if grep -rq bug src; then echo "red at {{ currentCommit }}" > FEEDBACK.md; else rm -f FEEDBACK.md; fi
      on:
        "A FEEDBACK.md": building
        "M FEEDBACK.md": building
        "D FEEDBACK.md": review
        C: review
    review:
      actor: human
      message: Please review, {{ actor }}.
      on:
        "A MSG.md": done
        "D TODO.md": idle
        "* src/**": building
    done:
      commit: "{{ read('MSG.md') }}"
      drop: [TODO.md, FEEDBACK.md]
"""

_TURNS = [
    ("human", "building", {"TODO.md": "an idea\n"}),
    ("agent", "checking", {"src/app.py": "built\n"}),
    ("check", "review", {}),
    ("human", "done", {"MSG.md": "Add the app\n\nIt was wanted.\n"}),
]


def advance(repo, to):
    """Write SIMPLE's turns from idle up to the state `to`, without the cost of the hooks."""
    for actor, state, files in _TURNS:
        trailer = "\n\nGtd-Check: exit=0" if actor == "check" else ""
        repo.commit_unhooked(files, f"gtd({actor}): {state}{trailer}")
        if state == to:
            return
    raise ValueError(to)
