#!/usr/bin/env bash
# A CI job: if the tests fail, has rang fix them, and commits the fix to the branch rang/fix-tests.
#   fix-tests.sh "pytest -q" [MORE FLAGS FOR RANG]
# The page about the run goes to $REPORT, or else to rang-report.html in git's folder.
set -euo pipefail

tests=${1:?usage: fix-tests.sh TEST_COMMAND [FLAG...]}
shift
report=${REPORT:-$(git rev-parse --git-dir)/rang-report.html}

if [[ -n $(git status --porcelain --untracked-files=no) ]]; then
  echo "fix-tests.sh: there are uncommitted changes, which would end up in the fix" >&2
  exit 2
fi
bash -o pipefail -c "$tests" && exit 0
start=$(git rev-parse HEAD)

# rang fails unless the tests pass and none was deleted or skipped, and stderr says why. That ends the job here.
end=$(
  rang --mode json --events boomerang_end --no-session --max-turns 60 \
    --verify "$tests" --rethrow 3 --report "$report" "$@" \
    "\`$tests\` fails. Fix the code, and leave the tests as they are." < /dev/null |
    jq -c 'select(.type == "boomerang_end")'
)

# Only what the task changed is added, without the caches that running the tests leaves.
git add --update
while IFS= read -r -d '' file; do
  case /$file in
    //* | */__pycache__/* | */.*_cache/*) ;;
    *) [[ ! -e $file ]] || git check-ignore --quiet -- "$file" || git --literal-pathspecs add -- "$file" ;;
  esac
done < <(jq -j '.handoff.changedFiles[] + "\u0000"' <<< "$end")

if git diff --cached --quiet "$start" --; then
  echo "fix-tests.sh: the tests now pass with no change, so they may be flaky" >&2
  exit 1
fi
# The model may have committed already, and an earlier job may have left the branch.
git switch --quiet --force-create rang/fix-tests
git commit --quiet --allow-empty --message "Fix the failing tests" --message "$(jq -r .handoff.outcome <<< "$end")"
