#!/usr/bin/env bash
# Removes the review. Any feedback in it goes to .gtd/TODO.md, which starts another round.
set -e
trap 'exit 126' ERR

# Ask git, since a run that was cut short may have removed the file already.
git cat-file -e HEAD:.gtd/REVIEW.md 2>/dev/null || exit 0
# shellcheck disable=SC2016
feedback={{ reviewFeedback(".gtd/REVIEW.md") | quote }}
# So is a new idea that was written down, but not committed.
new_idea=$(git ls-files --others --modified --exclude-standard -- .gtd/TODO.md)
if [ -n "$feedback" ] || { [ -n "$new_idea" ] && [ -s .gtd/TODO.md ]; }; then
    [ ! -s .gtd/TODO.md ] || printf '\n\n' >>.gtd/TODO.md
    printf '# Feedback from the review\n\n%s\n' "${feedback:-See above.}" >>.gtd/TODO.md
fi
rm -f .gtd/REVIEW.md
