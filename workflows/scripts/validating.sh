#!/usr/bin/env bash
# Faults in {{ path }} go to .gtd/FORMAT.md. With none, that file goes.
set -e
trap 'exit 126' ERR

if findings=$(gtd check {{ mode }} {{ path }}); then
    [ -s {{ path }} ] || findings='{{ path }}:1: the file is empty'
elif [ -z "$findings" ]; then
    exit 126
fi
if [ -z "$findings" ]; then
    rm -f .gtd/FORMAT.md
    {%- if mode == "qa" and lastReview %}
    # A plan for feedback waits for the person only if it has a question.
    grep -qi 'suggested default' {{ path }} || echo 'No open question at {{ currentCommit }}.' >.gtd/SETTLED.md
    {%- endif %}
    exit 0
fi
echo "$findings"
mkdir -p .gtd
# The commit's hash makes each report differ from the last.
printf '# Faults at commit %s\n\n%s\n' '{{ currentCommit }}' "$findings" >.gtd/FORMAT.md
exit 1
