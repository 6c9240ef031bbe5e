#!/bin/sh
# The command `gtd-hook STAGE [ARGUMENTS...]`. Native hooks load this file, with `gtd_python` and
# `gtd_launcher` set. Most of a hook's cost is Python's start, so this avoids it or makes it short.

[ -z "${GTD_OWN_COMMIT-}" ] && [ "${GTD_HOOKS-}" != off ] || exit 0

# If all is as our first hook foresaw, nothing is left to judge: see hook/foresight.py.
foreseen=${GIT_DIR:-.git}/gtd/foreseen
case ${GTD_PROBE-}${1-} in
commit-msg)
    cmp -s -- "${2-}" "$foreseen-message" 2>/dev/null && exit 0
    ;;
post-commit)
    if [ -f "$foreseen-commit" ] &&
        git diff-tree --always --root -r --raw -z --no-renames --ignore-submodules=none --format=%P%n%B HEAD -- |
        cmp -s - "$foreseen-commit" 2>/dev/null; then
        [ ! -s "$foreseen-output" ] || cat "$foreseen-output" >&2
        : >"$foreseen-output"
        : >"${foreseen%/*}/handover"
        exit 0
    fi
    ;;
esac

if [ -z "${gtd_python-}" ]; then
    [ -h "$0" ] && script=$(readlink -f "$0") || script=$0
    bin=${script%/*}
    gtd_python=$bin/python
    for gtd_launcher in "${bin%/*}"/lib/python3*/site-packages/gtd_hooks/launch.py; do :; done
    # Only an ordinary install in a virtual environment is sure to be laid out like this.
    [ -f "${bin%/*}/pyvenv.cfg" ] && [ -f "$gtd_launcher" ] || exec "$bin/gtd-hook-python" "$@"
fi
exec "$gtd_python" -I -S -X utf8 "$gtd_launcher" "$@"
