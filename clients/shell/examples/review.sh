#!/usr/bin/env bash
# A pipeline: reviews the changes since a commit, by default the uncommitted ones, and prints each finding as
# file:line: problem.
#   review.sh [COMMIT]
set -euo pipefail

schema='{"type": "array", "items": {"type": "object", "required": ["file", "line", "problem"]}}'

change=$(git diff "${1:-HEAD}" --)
[[ -n $change ]] || exit 0

rang -p --no-session --permission-preset read-only --output-schema <(echo "$schema") \
  "List the bugs in this change." <<< "$change" |
  jq -r '.[] | "\(.file):\(.line): \(.problem)"'
