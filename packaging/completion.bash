# shellcheck shell=bash
# Completion for pmusim. The commands, options and names come from the program itself.

_pmusim_commands() {
    "$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z][a-z-]*\) .*/\1/p'
}

# A line for each name of each option of a command, with what the help calls its value.
_pmusim_options() {
    "$program" "$1" --help 2>/dev/null | sed -nE \
        -e 's/^  (-.) \[ (--[^ ]+) \]( [^ ]+)?.*/\1\3\n\2\3/p' -e 's/^  (--[^ ]+( [^ ]+)?).*/\1/p'
}

_pmusim_names() {
    "$program" list "$1" "${machine[@]}" 2>/dev/null | awk 'NR > 1 { print $1 }'
}

# An event may have no code, and may have aliases.
_pmusim_events() {
    "$program" list events "${machine[@]}" 2>/dev/null | awk -F '  +' 'NR > 1 { gsub(/,/, "", $5); print $2, $5 }'
}

_pmusim_settings() {
    "$program" config "${machine[@]}" 2>/dev/null | awk '
        /^\[/ { table = $1; gsub(/[][]/, "", table) }
        $2 == "=" { print table "." $1 "=" }'
}

# The levels or the subsystems that the help of --log lists, however its lines are broken.
_pmusim_log_names() {
    "$program" run --help 2>/dev/null | tr -s ' \n' ' ' | sed -nE "s/.* $1: ([a-z, ]+)\..*/\1/p" | tr -d ,
}

# Offers those of the words that go on from what has been typed, after a start that is kept.
_pmusim_offer() {
    local kept=${2-} word
    local -a candidates
    read -r -d '' -a candidates <<<"$1"
    for word in "${candidates[@]}"; do
        if [[ $kept$word == "$current"* ]]; then
            COMPREPLY+=("$kept$word")
        fi
    done
}

# compopt works only while bash is completing.
_pmusim_offer_files() {
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "${1:--f}" -- "$current")
}

_pmusim_offer_names_or_files() {
    _pmusim_offer "$(_pmusim_names "$1")"
    if ((${#COMPREPLY[@]} == 0)); then
        _pmusim_offer_files
    fi
}

# Completes the last item of a list such as info,perf=debug.
_pmusim_offer_log_spec() {
    local kept=${current%"${current##*,}"} names subsystem
    names=$(_pmusim_log_names Levels)
    # Bash starts a new word after an =, where only a level can follow until the next comma.
    if [[ $after_equals == false || -n $kept ]]; then
        for subsystem in $(_pmusim_log_names Subsystems); do
            names+=" $subsystem="
        done
    fi
    _pmusim_offer "$names" "$kept"
    if [[ ${COMPREPLY[0]-} == *= ]]; then
        compopt -o nospace 2>/dev/null
    fi
}

_pmusim_offer_value() {
    local option=$1 value_name=$2
    case "$option $value_name" in
    --board\ *) machine=() && _pmusim_offer_names_or_files boards ;;
    --kernel\ *) machine=() && _pmusim_offer_names_or_files kernels ;;
    --log\ *) _pmusim_offer_log_spec ;;
    *\ EVENTS) _pmusim_offer "$(_pmusim_events)" "${current%"${current##*[,\{]}"}" ;;
    *\ KEY=*)
        compopt -o nospace 2>/dev/null
        _pmusim_offer "$(_pmusim_settings)"
        ;;
    *\ FILE) _pmusim_offer_files ;;
    *\ DIR) _pmusim_offer_files -d ;;
    # The help spells choices in small letters, and what the user fills in, in capitals.
    *) _pmusim_offer "$(tr '|' '\n' <<<"$value_name" | grep -x '[[:lower:]]*')" ;;
    esac
}

_pmusim_offer_operand() {
    local usage
    usage=$("$program" "$1" --help 2>/dev/null | sed -n "s/^Usage: pmusim [^ ]* //p")
    case $usage in
    *PROGRAM*) _pmusim_offer "$(_pmusim_names workloads)" && _pmusim_offer_files ;;
    \[NAME*) _pmusim_offer_names_or_files "${1}s" ;;
    [[:lower:]]* | \[[[:lower:]]*) _pmusim_offer "$(tr '|[]' '\n' <<<"${usage%% *}" | grep -x '[[:lower:]]*')" ;;
    esac
}

# Completes the words that follow a command.
_pmusim_complete_command() {
    local command=$1 name value_name pending=""
    local -A value_names=()
    shift
    while read -r name value_name; do
        # An optional value is attached to its option, so the next word is not that value.
        value_names[$name]=${value_name%%\[=*}
    done < <(_pmusim_options "$command")

    while (($# > 0)); do
        if [[ -n $pending ]]; then
            [[ $pending == --board || $pending == --kernel ]] && machine+=("$pending" "$1")
            pending=""
        elif [[ $command == sweep && $1 == -- ]]; then
            shift
            if (($# == 0)); then
                _pmusim_offer "stat record run"
            else
                _pmusim_complete_command "$@"
            fi
            return
        elif [[ $1 == -* ]]; then
            pending=${value_names[$1]:+$1}
        elif [[ $command != list && $command != scenario ]]; then
            # The rest is the program's.
            _pmusim_offer_files
            return
        fi
        shift
    done

    if [[ -n $pending ]]; then
        _pmusim_offer_value "$pending" "${value_names[$pending]}"
    elif [[ $current == -* ]]; then
        _pmusim_offer "${!value_names[*]}"
    else
        _pmusim_offer_operand "$command"
    fi
}

_pmusim() {
    local program=${COMP_WORDS[0]/#\~\//$HOME/} current=${COMP_WORDS[COMP_CWORD]} word joins=false
    local after_equals=false
    local -a words=() machine=()
    COMPREPLY=()

    # Bash splits words at = and :, as in --board=NAME, --set KEY=VALUE and -e cycles:u.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ $word == = && ${#words[@]} -gt 0 && ${words[-1]} == --* ]]; then
            continue
        elif [[ ${#words[@]} -gt 0 && ($word == [=:] || $joins == true) ]]; then
            words[-1]+=$word
        else
            words+=("$word")
        fi
        [[ $word == [=:] ]] && joins=true || joins=false
    done
    if $joins; then
        after_equals=true
        unset 'words[-1]'
    elif [[ $current == = && ${#words[@]} -gt 1 && ${words[-2]} == --log ]]; then
        after_equals=true current=""
        unset 'words[-1]'
    elif [[ $current == = && ${#words[@]} -gt 0 && ${words[-1]} == --* ]]; then
        current=""
    fi

    if ((${#words[@]} == 0)); then
        _pmusim_offer "$(_pmusim_commands) help --help --version"
    elif [[ ${words[0]} == help ]]; then
        _pmusim_offer "$(_pmusim_commands)"
    else
        _pmusim_complete_command "${words[@]}"
    fi
}

complete -F _pmusim pmusim
