"""Adding to a list in a YAML file. Text is only inserted, so the rest stays as it is."""

import re

import yaml

# An offset in the text, and what to insert there.
Insertion = tuple[int, str]


def inserted(text: str, insertions: list[Insertion]) -> str:
    for offset, new in sorted(insertions, reverse=True):
        text = text[:offset] + new + text[offset:]
    return text


def appended(text: str, sequence: yaml.Node, block_items: list[str], flow_items: list[str]) -> Insertion:
    items = sequence.value if isinstance(sequence, yaml.SequenceNode) else []
    if getattr(sequence, "flow_style", True):
        if items:
            return items[-1].end_mark.index, ", " + ", ".join(flow_items)
        return sequence.end_mark.index - 1, ", ".join(flow_items)
    dash = text.rindex("-", 0, items[0].start_mark.index)
    column = dash - text.rfind("\n", 0, dash) - 1
    width = max(items[0].start_mark.column, column + 2)
    lead = (" " * column + "-").ljust(width)
    # The list ends where the next key starts. Blank lines and comments just above that belong to the key.
    end = text.rfind("\n", 0, sequence.end_mark.index) + 1
    above_next_key = re.search(r"(?:^(?:#.*|[ \t]*)\n)*\Z", text[:end], re.MULTILINE)
    offset = above_next_key.start() if above_next_key else end
    return offset, "".join(lead + item.replace("\n", "\n" + " " * width) + "\n" for item in block_items)
