#!/usr/bin/env bash
# Names the first task in .gtd/NEXT.md, or removes that file when no task is left.
set -e -o pipefail
trap 'exit 126' ERR

tasks=()
while IFS= read -r -d '' task; do
    tasks+=("$task")
done < <(git ls-files -z -- .gtd/tasks ':(exclude,glob).gtd/tasks/**/.*' | LC_ALL=C sort -z -V)

if [ "${#tasks[@]}" -eq 0 ]; then
    # Make sure that the list is empty because there are no tasks, and not because listing failed.
    [ -z "$(git ls-files -- .gtd/tasks ':(exclude,glob).gtd/tasks/**/.*')" ]
    rm -f .gtd/NEXT.md
    exit 0
fi
# The commit's hash changes the file even when the same task comes up again.
printf '%s\n\nTasks left: %s. Picked at commit %s.\n' "${tasks[0]}" "${#tasks[@]}" '{{ currentCommit }}' >.gtd/NEXT.md
