#!/usr/bin/env python3
"""Runs one task in many repositories on a Ray cluster, and prints a line of JSON for each, with its patch.

    ray_fleet.py "Replace os.path with pathlib" "pytest -q" URL...

Every node needs git, rang, this package and a model's key. RAY_ADDRESS names the cluster.
"""

import json
import subprocess
import sys
import tempfile

import ray

import rang


# Only the loss of a worker is retried, and each try starts from a new clone.
@ray.remote(num_cpus=0.25, max_retries=2)
def work_on(url, task, check):
    with tempfile.TemporaryDirectory() as folder:

        def git(*args):
            return subprocess.check_output(["git", "-C", folder, *args], text=True)

        git("clone", "--quiet", "--", url, ".")
        base = git("rev-parse", "HEAD").strip()
        with rang.Client(cwd=folder, args=["--no-session", "--max-turns", "100"]) as agent:
            result = agent.task(task, verify=check, rethrow=3, check=False)
        git("add", "--all")
        return {"ok": result.ok, "error": result.error, "patch": git("diff", "--cached", "--binary", base)}


def main(task, check, *urls):
    ray.init(log_to_driver=False)
    pending, failures = {work_on.remote(url, task, check): url for url in urls}, 0
    while pending:
        [job], _ = ray.wait(list(pending))
        try:
            report = ray.get(job)
        except ray.exceptions.RayError as error:
            report = {"ok": False, "error": str(error)}
        failures += not report["ok"]
        print(json.dumps({"repository": pending.pop(job), **report}), flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
