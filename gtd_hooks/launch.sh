#!/bin/sh
# The command `gtd-hook STAGE [ARGUMENTS...]`. Native hooks load this file, with `gtd_python` and
# `gtd_launcher` set. Most of a hook's cost is Python's start, so this avoids it or makes it short.

# If all is as our first hook foresaw, nothing is left to judge: see hook/foresight.py.
is_as_foreseen() {
    foreseen=${GIT_DIR:-.git}/gtd/foreseen
    case ${1-} in
    commit-msg)
        [ -f "${2-}" ] && [ -f "$foreseen-message" ] || return 1
        read_short "$2" && message=$text && read_short "$foreseen-message" && [ "$message" = "$text" ] ||
            cmp -s -- "$2" "$foreseen-message" 2>/dev/null
        ;;
    post-commit)
        [ -f "$foreseen-commit" ] || return 1
        git diff-tree --always --root -r --raw -z --no-renames --ignore-submodules=none --format=%P%n%B HEAD -- |
            cmp -s - "$foreseen-commit" 2>/dev/null || return 1
        if [ -s "$foreseen-output" ]; then
            if read_short "$foreseen-output"; then printf %s "$text"; else cat "$foreseen-output"; fi >&2
            : >"$foreseen-output"
        fi
        : >"${foreseen%/*}/handover"
        ;;
    *) return 1 ;;
    esac
}

# Sets `text` to a short file's content. For so little, starting `cat` would take longer.
read_short() {
    text=''
    while IFS= read -r line; do
        text="$text$line
"
        [ ${#text} -lt 500 ] || return 1
    done <"$1"
    text=$text$line
}

if [ -n "${GTD_OWN_COMMIT-}" ] || [ "${GTD_HOOKS-}" = off ] || { [ -z "${GTD_PROBE-}" ] && is_as_foreseen "$@"; }; then
    :
elif [ -n "${gtd_python-}" ]; then
    "$gtd_python" -I -S -X utf8 "${gtd_launcher-}" "$@"
else
    [ -h "$0" ] && script=$(readlink -f "$0") || script=$0
    bin=${script%/*}
    for launcher in "${bin%/*}"/lib/python3*/site-packages/gtd_hooks/launch.py; do :; done
    # Only an ordinary install in a virtual environment is sure to be laid out like this.
    [ -f "${bin%/*}/pyvenv.cfg" ] && [ -f "$launcher" ] || exec "$bin/gtd-hook-python" "$@"
    exec "$bin/python" -I -S -X utf8 "$launcher" "$@"
fi
