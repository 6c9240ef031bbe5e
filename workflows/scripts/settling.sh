#!/usr/bin/env bash
# A plan for feedback that has no open question becomes a task. The first plan always waits for the person.
set -e
trap 'exit 126' ERR
{%- if lastReview %}

if [ -s .gtd/TODO.md ] && ! grep -qi 'suggested default' .gtd/TODO.md; then
    mkdir -p .gtd/tasks
    cp .gtd/TODO.md '.gtd/tasks/feedback-{{ currentCommit[:7] }}.md'
fi
{%- endif %}
rm -f .gtd/SETTLED.md
