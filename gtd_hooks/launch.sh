#!/bin/sh
# The command `gtd-hook STAGE [ARGUMENTS...]`. Native hooks load this file, with `gtd_python` and
# `gtd_launcher` set. Most of a hook's cost is Python's start, so this avoids it or makes it short.
# Lines that a user adds to a hook share our shell, so each name here starts with gtd_.

# If all is as our first hook foresaw, nothing is left to judge: see hook/handover.py.
gtd_is_as_foreseen() {
    gtd_notes=${GIT_DIR:-.git}/gtd
    case ${1-} in
    commit-msg)
        [ -f "${2-}" ] && [ -f "$gtd_notes/foreseen-message" ] && gtd_is_the_same_git_commit || return 1
        gtd_read_short "$2" && gtd_message=$gtd_text && gtd_read_short "$gtd_notes/foreseen-message" &&
            [ "$gtd_message" = "$gtd_text" ] || cmp -s -- "$2" "$gtd_notes/foreseen-message" 2>/dev/null
        ;;
    post-commit)
        [ -f "$gtd_notes/foreseen-commit" ] && gtd_is_the_same_git_commit || return 1
        git diff-tree --always --root -r --raw -z --no-renames --ignore-submodules=none --format=%H%n%P%n%B HEAD -- | {
            read -r gtd_line && echo "$gtd_line" >"$gtd_notes/settled" && exec cmp -s - "$gtd_notes/foreseen-commit"
        } 2>/dev/null || { : >"$gtd_notes/settled" && return 1; }
        # A note serves one commit.
        : >"$gtd_notes/foreseen-for"
        : >"$gtd_notes/handover"
        if gtd_read_short "$gtd_notes/foreseen-output"; then
            printf %s "$gtd_text"
        else
            cat "$gtd_notes/foreseen-output"
        fi >&2
        ;;
    *) return 1 ;;
    esac
}

# Whether each variable that the first hook noted still has the value that it had there.
gtd_is_the_same_git_commit() {
    [ -s "$gtd_notes/foreseen-for" ] || return 1
    while IFS= read -r gtd_line; do
        case ${gtd_line%%=*} in '' | *[!A-Z_]*) return 1 ;; esac
        eval "gtd_text=\${${gtd_line%%=*}-}"
        [ "$gtd_text" = "${gtd_line#*=}" ] || return 1
    done <"$gtd_notes/foreseen-for"
}

# Sets `gtd_text` to a short file's content. For so little, starting `cat` would take longer.
gtd_read_short() {
    gtd_text=''
    while IFS= read -r gtd_line; do
        gtd_text="$gtd_text$gtd_line
"
        [ ${#gtd_text} -lt 500 ] || return 1
    done <"$1"
    gtd_text=$gtd_text$gtd_line
}

# Whether a pre-push hook of ours is there, and its Python too. A runner deletes old ones from its cache.
# In an ordinary clone, this starts no process.
gtd_is_push_guarded() {
    [ -f .git/hooks/gtd-hooks.sh ] && gtd_hooks=.git/hooks || gtd_hooks=$(git rev-parse --git-path hooks)
    [ -x "$gtd_hooks/pre-push" ] || return 1
    gtd_find_line "$gtd_hooks/pre-push" gtd-hook || gtd_find_line "$gtd_hooks/pre-push.legacy" gtd-hook || return 1
    gtd_find_line "$gtd_hooks/gtd-hooks.sh" "gtd_python='/" || return 0
    eval "gtd_text=${gtd_line#*=}"
    [ -x "$gtd_text" ]
}

# Sets `gtd_line` to the first line of the file $1 that holds $2.
gtd_find_line() {
    [ -f "$1" ] || return 1
    while IFS= read -r gtd_line; do
        case $gtd_line in *"$2"*) return 0 ;; esac
    done <"$1"
    return 1
}

gtd_find_bin() {
    [ -h "$0" ] && gtd_script=$(readlink -f "$0") || gtd_script=$0
    gtd_bin=${gtd_script%/*}
}

# pre-commit and prek give a clone no pre-push hook of ours, so its first commit does: see install/push_guard.py.
if [ "${1-}" = post-commit ] && [ -n "${PRE_COMMIT-}" ] && [ -z "${gtd_python-}${GTD_PROBE-}" ] &&
    [ "${GTD_HOOKS-}" != off ] && ! gtd_is_push_guarded; then
    gtd_find_bin
    "$gtd_bin/gtd" install --unasked >&2
fi

if [ -n "${GTD_OWN_COMMIT-}" ] || [ "${GTD_HOOKS-}" = off ] || { [ -z "${GTD_PROBE-}" ] && gtd_is_as_foreseen "$@"; }; then
    :
elif [ -n "${gtd_python-}" ]; then
    "$gtd_python" -I -S -X utf8 "${gtd_launcher-}" "$@"
else
    gtd_find_bin
    for gtd_launcher in "${gtd_bin%/*}"/lib/python3*/site-packages/gtd_hooks/launch.py; do :; done
    # Only an ordinary install in a virtual environment is sure to be laid out like this.
    [ -f "${gtd_bin%/*}/pyvenv.cfg" ] && [ -f "$gtd_launcher" ] || exec "$gtd_bin/gtd-hook-python" "$@"
    exec "$gtd_bin/python" -I -S -X utf8 "$gtd_launcher" "$@"
fi
