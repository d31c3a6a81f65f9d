#!/usr/bin/env bash
# A CI job: if the tests fail, has rang fix them, and commits the fix to the branch rang/fix-tests.
#   fix-tests.sh "pytest -q"
set -euo pipefail

tests=$1
bash -c "$tests" && exit 0

# The exit status is that of the tests, whatever the model says. A failure ends the job here.
report=$(
  jq -cn --arg tests "$tests" '{type: "boomerang", verify: $tests, rethrow: 3, followUp: false,
      steps: [{text: "`\($tests)` fails. Fix the code, and leave the tests as they are."}]}' |
    rang --batch --no-session --max-turns 60 --events boomerang_end |
    jq -r '.handoff.outcome // empty'
)

git switch --quiet --create rang/fix-tests
git add --all
git commit --quiet --message "Fix the failing tests" --message "$report"
