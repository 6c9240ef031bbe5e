#!/bin/sh
# Installed by gtd-hooks, format 2. The hooks beside this file load it.
# `gtd install` writes it anew, and `gtd uninstall` removes it.

gtd_python='@PYTHON@'
gtd_launcher='@LAUNCHER@'
# Regular expressions: for the first line of a shell script, and for a hook manager's own script.
gtd_shell_script='@SHELL_SCRIPT@'
gtd_managers_script='@MANAGERS_SCRIPT@'
: "${gtd_directory:=${0%/*}}"

# Runs our hook, and the one that was here before. Usage: run_gtd_hooks STAGE [ARGUMENTS...]
run_gtd_hooks() {
    [ -z "${GTD_PROBE-}" ] || exec_gtd_hook "$@"
    if [ "$1" = post-commit ]; then
        # Ours goes first, so that the kept hook sees the commit as it will stay.
        run_our_hook "$@" || :
        run_kept_hook "$@" || :
    elif [ "$1" = pre-push ]; then
        gtd_updates=$(cat)
        print_updates | run_our_hook "$@" || exit
        print_updates | run_kept_hook "$@" || exit
        print_updates | run_git_lfs "$@" || exit
        # Lines that were added below ours must still find git's input.
        [ -z "$gtd_updates" ] || exec <<EOF
$gtd_updates
EOF
    else
        run_kept_hook "$@" && run_our_hook "$@" || exit
    fi
}

print_updates() {
    [ -z "$gtd_updates" ] || printf '%s\n' "$gtd_updates"
}

# Git LFS installs no hook where one is, so we stand in for its own. Wherever it would have installed that,
# it leaves this setting, or before version 3 its objects. In any other clone it would only call the server.
run_git_lfs() {
    gtd_lfs=$(git config lfs.repositoryformatversion) || [ -d "$(git rev-parse --git-common-dir)/lfs/objects" ] ||
        return 0
    for gtd_hook in "$gtd_directory/pre-push" "$gtd_directory/pre-push.before-gtd"; do
        [ ! -x "$gtd_hook" ] || ! grep -q '^[^#]*lfs pre-push' "$gtd_hook" || return 0
    done
    if command -v git-lfs >/dev/null; then
        git lfs "$@"
    elif [ -n "$gtd_lfs" ] && git config filter.lfs.clean >/dev/null; then
        echo "gtd: push refused: this clone uses Git LFS, and git-lfs is not on the PATH to send its files." >&2
        echo "Install it. Or, if the clone no longer uses it: git config --unset lfs.repositoryformatversion" >&2
        return 1
    fi
}

run_our_hook() {
    if [ -x "$gtd_python" ] && [ -f "${gtd_launcher%.py}.sh" ]; then
        # shellcheck source=gtd_hooks/launch.sh
        . "${gtd_launcher%.py}.sh"
    elif [ -n "${GTD_OWN_COMMIT-}" ] || [ "${GTD_HOOKS-}" = off ]; then
        return 0
    # Hooks in the work tree are shared with colleagues, so they name no Python.
    elif [ -z "$gtd_python" ] && gtd_hook=$(command -v "$(git config gtd.hook)"); then
        "$gtd_hook" "$@"
    elif command -v gtd-hook >/dev/null; then
        gtd-hook "$@"
    elif [ -z "$gtd_python" ]; then
        [ "$1" != prepare-commit-msg ] || echo "gtd-hooks is not installed, so this commit is not judged"
    else
        echo "gtd: the $1 hook cannot run: gtd-hooks is no longer installed for $gtd_python" >&2
        [ "$1" != pre-push ] || return 0
        # Failing would strand a rebase, merge, revert or cherry-pick halfway.
        for gtd_sign in rebase-merge rebase-apply MERGE_MSG; do
            [ ! -e "$(git rev-parse --git-path "$gtd_sign")" ] || return 0
        done
        echo "Install it again and run: gtd install" >&2
        echo "To commit with our hooks off: GTD_HOOKS=off git commit" >&2
        return 1
    fi
}

exec_gtd_hook() {
    run_our_hook "$@"
    exit
}

run_kept_hook() {
    [ -x "$gtd_directory/$1.before-gtd" ] && [ -z "${GTD_PROBE-}" ] || return 0
    (exec_kept_hook "$@")
}

exec_kept_hook() {
    stage=$1
    shift
    kept=$gtd_directory/$stage.before-gtd
    # The kept hook may call us back. A commit that it makes has another HEAD or stage, and is no such call.
    call="$stage $(git rev-parse --absolute-git-dir --verify --quiet HEAD)"
    [ "${GTD_KEPT_HOOK-}" != "$call" ] || exit 0
    export GTD_KEPT_HOOK="$call"
    # pre-commit or prek has since taken our place and is calling us: do not call it back.
    if [ -n "${PRE_COMMIT_RUNNING_LEGACY-}${PREK_RUNNING_LEGACY-}" ] && grep -q hook-impl "$kept"; then
        exit 0
    fi
    IFS= read -r shebang <"$kept"
    # A shell can be told any path. That will not do for a script that opens its own file.
    # shellcheck disable=SC2016
    if printf '%s \n' "$shebang" | grep -Ev ' --? $' | grep -Eq "$gtd_shell_script" &&
        text=$(cat "$kept") && [ ${#text} -lt 30000 ] &&
        ! sed -E 's/(dirname|basename)( --)? "?\$\{?0//g' "$kept" |
        grep -Eq 'BASH_SOURCE|%[xN]|\.sh\.file|readlink|realpath|\$\{?0\}?"?([ ):]|$)'; then
        exec ${shebang#??} -c "$text" "$gtd_directory/$stage" "$@"
    fi
    hooks=$(CDPATH='' cd -P -- "$gtd_directory" && pwd)
    as_it_was=$hooks.before-gtd
    if ! link_hooks_as_they_were 2>/dev/null; then
        echo "gtd: cannot write $as_it_was, so your $stage hook runs under the name $stage.before-gtd" >&2
        exec "$kept" "$@"
    fi
    "$as_it_was/$stage" "$@"
    status=$?
    # What it wrote beside itself belongs with the hooks.
    for path in "$as_it_was"/* "$as_it_was"/.[!.]*; do
        if [ -d "$path" ] && [ -d "$hooks/${path##*/}" ]; then
            continue
        fi
        is_not_a_neighbour "${path##*/}" || [ -h "$path" ] || [ ! -e "$path" ] || mv -f "$path" "$hooks"
    done
    exit "$status"
}

# In a directory of links beside the real one, a hook has its old name, neighbours and way to the repository.
link_hooks_as_they_were() {
    [ -d "$as_it_was" ] || { mkdir "$as_it_was" && echo '*' >"$as_it_was/.gitignore"; } || return
    for path in "$hooks"/* "$hooks"/.[!.]*; do
        name=${path##*/}
        link=$as_it_was/${name%.before-gtd}
        # shellcheck disable=SC3013
        if [ -d "$path" ] && [ ! -h "$path" ] && grep -q 'find ' "$kept"; then
            # find does not look behind a link.
            rm -rf "$link" && cp -RPp "$path" "$link"
        elif [ "$path" -ef "$link" ] || [ ! -e "$path" ] || is_not_a_neighbour "$name"; then
            continue
        elif [ "$name" = "${name%.before-gtd}" ]; then
            [ -e "$link" ] || ln -sf "$path" "$link"
        elif [ -h "$path" ]; then
            ln -sf "$(readlink -f "$path")" "$link"
        else
            ln -f "$path" "$link"
        fi || return
    done
}

is_not_a_neighbour() {
    case $1 in
    prepare-commit-msg | commit-msg | post-commit | pre-push | .gitignore | *.sample) ;;
    *) return 1 ;;
    esac
}

# Where lefthook or simple-git-hooks has taken the place of a hook of yours, it runs this file, and so both.
if [ "${0##*/}" = gtd-hooks.sh ]; then
    for argument; do
        shift
        # lefthook leaves its placeholder for an argument that git did not give.
        case $argument in '{'[0-9]'}') ;; *) set -- "$@" "$argument" ;; esac
    done
    if grep -Eqs "$gtd_managers_script" "$gtd_directory/$1.before-gtd"; then
        exec_gtd_hook "$@"
    fi
    run_gtd_hooks "$@"
fi
