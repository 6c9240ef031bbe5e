#!/usr/bin/env bash
# Removes the review. Any feedback in it goes to .gtd/TODO.md, which starts another round.
set -e
trap 'exit 126' ERR

# Ask git, since a run that was cut short may have removed the file already.
git cat-file -e HEAD:.gtd/REVIEW.md 2>/dev/null || exit 0
# shellcheck disable=SC2016
feedback={{ reviewFeedback(".gtd/REVIEW.md") | quote }}
if [ -n "$feedback" ]; then
    earlier=$(git show HEAD:.gtd/TODO.md 2>/dev/null || true)
    printf '%s# Feedback from the review\n\n%s\n' "${earlier:+$earlier$'\n\n'}" "$feedback" >.gtd/TODO.md
fi
rm -f .gtd/REVIEW.md
