#!/usr/bin/env bash
# A pipeline: reviews the uncommitted changes, and prints each finding as file:line: problem.
set -euo pipefail

schema='{"type": "array", "items": {"type": "object", "required": ["file", "line", "problem"]}}'

git diff HEAD |
  jq -cRs --argjson schema "$schema" '{type: "prompt", message: "List the bugs in this change.\n\(.)", outputSchema: $schema}' |
  rang --batch --no-session --permission-preset read-only --events agent_settled |
  jq -r '.output[]? | "\(.file):\(.line): \(.problem)"'
