# shellcheck shell=bash
# Bash completion for chaffctl. The words come from the program's own command table.
_chaffctl() {
    mapfile -t COMPREPLY < <("$1" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _chaffctl chaffctl
