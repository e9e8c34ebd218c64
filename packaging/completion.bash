# Completion for alertd(8). Commands and options come from --help, names from the config.
# shellcheck shell=bash

_alertd_sections() {
    sed -nE "s/^\s*\[$1\s+([^] ]+)\s*\].*/\1/Ip" "$2" 2>/dev/null
}

# A rule that names no topic has `alerts`, and a route or digest has its own name.
_alertd_topics() {
    awk '{ sub(/#.*/, ""); $0 = tolower($0); gsub(/[]["=]/, " & "); gsub(/"/, "") }
         $1 == "[" { if (topic) print topic
                     topic = $2 == "rule" ? "alerts" : $2 ~ /^(route|digest)$/ ? $3 : "" }
         $1 == "topic" && $2 == "=" && topic { topic = $3 }
         END { if (topic) print topic }' "$1" 2>/dev/null
}

_alertd() {
    local program=$1 current=$2 previous=$3 config=/etc/alertd.conf words=() choices='' i
    local statuses=(queued retry deferred sent failed unknown expired cancelled withdrawn imported
        delivered undelivered)

    if [[ $previous == -c || $previous == --config ]]; then
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -f -- "$current")
        return
    fi
    for ((i = 1; i < COMP_CWORD; i++)); do
        case ${COMP_WORDS[i]} in
        -c | --config) config=${COMP_WORDS[++i]} ;;
        --status | --rule | --channel | --event | --since | --until | --limit | --locale | \
            --preset | --redis | --smtp | --from | \
            --account | --for | --topic | --warn-before | --threshold | --notice | --at) ((++i)) ;;
        -*) ;;
        *) words+=("${COMP_WORDS[i]}") ;;
        esac
    done

    if [[ $current == -* ]]; then
        choices=$("$program" "${words[@]:0:1}" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]+')
    else
        case $previous:${#words[@]}:${words[0]-} in
        --status:*) choices=$(printf '%s\n' "${statuses[@]}") ;;
        --rule:*) choices=$(_alertd_sections rule "$config" && _alertd_sections route "$config") ;;
        --topic:*) choices=$(_alertd_topics "$config" | sort -u) ;;
        --event:* | --since:* | --until:* | --limit:* | --locale:* | --account:* | --for:*) ;;
        --preset:*) choices=$(printf '%s\n' lago litellm new-api sub2api) ;;
        --redis:* | --smtp:* | --from:*) ;;
        --warn-before:* | --threshold:* | --notice:* | --at:*) ;;
        --channel:* | *:1:test | *:2:mute | *:2:unmute)
            choices=$(_alertd_sections channel "$config")
            ;;
        *:1:digest) choices=$(_alertd_sections digest "$config") ;;
        *:0:) choices=$("$program" --help 2>/dev/null | sed -nE 's/^  ([a-z]+)( .*)?$/\1/p') ;;
        *:1:preview | *:1:release | *:1:backtest) choices=$(_alertd_sections rule "$config") ;;
        esac
    fi
    # Not compgen -W, which would expand what it found in the file.
    COMPREPLY=()
    while read -r i; do
        [[ -n $i && $i == "$current"* ]] && COMPREPLY+=("$i")
    done <<<"$choices"
    return 0
}

complete -F _alertd alertd
