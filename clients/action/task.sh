#!/usr/bin/env bash
# The action's second step: runs the task, writes the job's summary, and exits with rang's status.
set -euo pipefail

# GitHub drops a summary of more than 1 MiB, and escaping can make a text five times as long.
SECTION_BYTES=40000

fail() {
  echo "::error title=rang::$1"
  echo "outcome=error" >> "$GITHUB_OUTPUT"
  exit 2
}

# Sets `more_flags`. rang would add a line that is no flag to the task, and so drop a restriction in silence.
read_args() {
  more_flags=()
  local line
  while read -r line; do
    line=${line%$'\r'}
    case $line in
      "" | "#"*) ;;
      --?*) more_flags+=("$line") ;;
      *) fail "Each line of the input args must be a flag, as --name or --name=value." ;;
    esac
  done <<< "$INPUT_ARGS"
}

# Sets `status`. The task goes in on stdin, where it cannot be taken for a flag or for a file to attach.
run_rang() {
  local flags=(
    --print --no-session "--report=$folder/report.html" "--verify=$INPUT_CHECK"
    "--rethrow=$INPUT_PASSES" "--max-cost=$INPUT_MAX_COST" "--max-turns=$INPUT_MAX_TURNS"
  )
  [[ -z $INPUT_MODEL ]] || flags+=("--model=$INPUT_MODEL")
  flags+=(${more_flags[@]+"${more_flags[@]}"})

  mkfifo "$folder/stderr"
  tee "$folder/log" < "$folder/stderr" &
  # Whoever writes to the files that these name can run code in a later step, outside the sandbox.
  (
    unset GITHUB_ENV GITHUB_OUTPUT GITHUB_PATH GITHUB_STATE GITHUB_STEP_SUMMARY
    exec "$RANG_BIN" "${flags[@]}"
  ) < "$folder/task" > "$folder/handoff.txt" 2> "$folder/stderr" &
  local pid=$!

  # The runner signals only this script when a job is cancelled. rang then still writes its report.
  trap 'kill -TERM "$pid" 2> /dev/null || true' INT TERM
  status=0
  wait "$pid" || status=$?
  # A signal ends a wait early.
  until wait; do :; done
}

# rang reads templates and flags, such as --allow-weakened-tests, from a prompt that starts with a slash.
print_task() {
  if [[ $INPUT_TEMPLATES != true && $INPUT_TASK == /* ]]; then
    printf 'Task: '
  fi
  printf '%s' "$INPUT_TASK"
}

# Within <pre>, nothing that the model or a test printed is taken for Markdown.
section() {
  printf '\n### %s\n\n<pre>\n' "$1"
  LC_ALL=C sed -e 's/&/\&amp;/g' -e 's/</\&lt;/g' -e 's/>/\&gt;/g'
  printf '\n</pre>\n'
}

write_summary() {
  echo "## rang: $headline"
  head -c "$SECTION_BYTES" "$folder/task" | section Task
  section Check <<< "${INPUT_CHECK:0:SECTION_BYTES}"
  if [[ -s $folder/handoff.txt ]]; then
    head -c "$SECTION_BYTES" "$folder/handoff.txt" | section "What was done"
  fi
  tail -n 40 "$folder/log" | tail -c "$SECTION_BYTES" | section "The end of the log"
}

# GitHub does not enforce `required`.
[[ $INPUT_TASK =~ [^[:space:]] ]] || fail "The input task is empty."
[[ $INPUT_CHECK =~ [^[:space:]] ]] || fail "The input check is empty."
read_args

folder=$(mktemp -d "$RUNNER_TEMP/rang-task.XXXXXX")
print_task > "$folder/task"

# The runner obeys lines of the log that start with `::`, until it sees this token again.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$token"
run_rang
cat "$folder/handoff.txt"
printf '\n::%s::\n' "$token"

case $status in
  0) outcome=passed headline="the check passed" ;;
  1) outcome=failed headline="the task failed" ;;
  3) outcome=limit headline="stopped at a cap" ;;
  129 | 130 | 143) outcome=cancelled headline="cancelled" ;;
  *) outcome=error headline="the task could not run" ;;
esac

write_summary >> "$GITHUB_STEP_SUMMARY"
{
  echo "outcome=$outcome"
  echo "handoff=$folder/handoff.txt"
  [[ ! -f $folder/report.html ]] || echo "report=$folder/report.html"
} >> "$GITHUB_OUTPUT"
[[ $status == 0 ]] || echo "::error title=rang::rang exited with status $status: $headline."
exit "$status"
