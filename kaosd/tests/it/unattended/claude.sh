# shellcheck shell=sh
# Sourced by the scripted agent before a task's own script. The functions print the events with
# which Claude Code ends a turn.

# The number of this turn in its task, from 1.
TURN=$(grep -c "^$KAOS_TASK_ID " "$MARKS/starts")
export TURN

as_claude=$*
session=
cap=
how=new
while [ $# -gt 0 ]; do
    case $1 in
    --session-id) session=$2 ;;
    --resume) session=$2 how=resumed ;;
    --max-budget-usd) cap=$2 ;;
    esac
    shift
done
if [ -n "$as_claude" ]; then
    echo "$how $cap" >>"$MARKS/turns-$KAOS_TASK_ID"
    echo '{"type":"system","subtype":"init","session_id":"'"$session"'","apiKeySource":"key"}'
fi

result() {
    echo '{"type":"result",'"$1"',"total_cost_usd":'"$2"'}'
}

# finish TOTAL_USD [WORDS]
finish() {
    echo '{"type":"assistant","message":{"id":"1","content":[{"type":"tool_use","name":"Bash"}]}}'
    result '"result":"'"${2:-Done.}"'"' "$1"
}

# over_budget TOTAL_USD
over_budget() {
    result '"is_error":true,"subtype":"error_max_budget_usd"' "$1"
    exit 1
}

# refused ERROR STATUS
refused() {
    echo '{"type":"assistant","error":"'"$1"'"}'
    result '"is_error":true,"api_error_status":'"$2"',"result":"API Error '"$2"'"' 0
    exit 1
}

# usage_limit SECONDS
usage_limit() {
    reset=$(($(date +%s) + $1))
    echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":'$reset'}}'
    refused rate_limit 429
}
