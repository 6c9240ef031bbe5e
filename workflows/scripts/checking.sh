#!/usr/bin/env bash
# Red writes .gtd/FEEDBACK.md, and green removes it.
# Changing nothing reads as green, so every other failure exits with 126 or 127, which takes no step.
set -e
trap 'exit 126' ERR
{%- if not vars.testCommand | trim %}
echo "No test command is set, and none was detected. Add one to .gtdrc.yaml, and commit that file:" >&2
printf '  vars:\n    testCommand: make test\n' >&2
exit 127
{%- else %}

# shellcheck disable=SC2016,SC2209
test_command={{ vars.testCommand | quote }}
output=$(mktemp)
trap 'rm -f "$output"' EXIT

not_a_test_failure() {
    echo "The test command did not get to run any test. Check vars.testCommand: $test_command" >&2
    exit "$1"
}

bash -n -c "$test_command" || not_a_test_failure 127
echo "Running: $test_command"
status=0
bash -e -o pipefail -c "$test_command" >"$output" 2>&1 </dev/null || status=$?
cat "$output" || true

case $status in
0)
    if ! git diff --quiet HEAD -- . ':(exclude).gtd'; then
        echo "The test command passed, but it edited tracked files, so that says nothing about HEAD:" >&2
        git --no-pager diff --stat HEAD -- . ':(exclude).gtd' >&2
        exit 126
    fi
    rm -f .gtd/FEEDBACK.md
    exit 0
    ;;
126 | 127) not_a_test_failure "$status" ;;
129 | 130 | 137 | 143) exit "$status" ;;
esac

# How Python, pytest, make, npm, cargo and go answer a name that they do not know.
unknown_name='^[^ ]*python[0-9.]*: (No module named|can.t open file)|No rule to make target .[^,]*Stop|Missing script:'
unknown_name+='|^Unknown command:|^error: no such (sub)?command|^go .*: unknown command'
unknown_name+='|^ERROR: file or directory not found: |: error: unrecognized arguments: '
if [ "$(wc -l <"$output")" -le 20 ] && grep -Eq "$unknown_name" "$output"; then
    not_a_test_failure 127
fi

excerpt() {
    if [ "$(wc -c <"$output")" -le 16000 ]; then
        cat "$output"
    else
        head -c 4000 "$output"
        printf '\n[... clipped ...]\n'
        tail -c 12000 "$output"
    fi
}

mkdir -p .gtd
{
    # The commit's hash makes each report differ from the last, even where the output is the same.
    printf '# The tests fail\n\n- Commit: %s\n- Command: %s\n- Exit status: %s\n\n## Output\n\n' \
        '{{ currentCommit }}' "$test_command" "$status"
    excerpt | LC_ALL=C tr -d '\000\r' | LC_ALL=C awk '{ sub(/[ \t]+$/, ""); print($0 == "" ? "" : "    " $0) }'
} >.gtd/FEEDBACK.md || exit 126
exit 1
{%- endif %}
