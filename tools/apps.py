#!/usr/bin/env python3
"""Builds healthy, real applications into target/corpora/apps, runs each on HotSpot and checks it with Tenon.

Exits 0 only if every workload succeeds and `tenon check` reports no error on any.
"""

import shlex
import subprocess
import sys

import applications
from workspace import argument_parser, find_jdk, find_tenon


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--skip-workloads", action="store_true", help="do not run the applications on HotSpot")
    parser.add_argument("--print", action="store_true", help="print each `tenon check` command, and run none")
    parser.add_argument("names", nargs="*", metavar="APP", help="default: all of tools/apps/apps.toml")
    args = parser.parse_args()
    jdk = find_jdk(args.jdk)
    tenon = "tenon" if args.print else str(find_tenon(args.tenon))
    failed = []
    for app in applications.load(args.names):
        app.build(jdk)
        command = [tenon, "check", "--jdk", str(jdk), *app.check_arguments(app.home)]
        print(f"# {app.name}\n{shlex.join(command)}", flush=True)
        if not args.skip_workloads and (outcome := app.run_workload(jdk, app.home)).status != 0:
            print(f"the workload fails on HotSpot:\n{outcome.output}")
            failed.append(app.name)
        elif not args.print and subprocess.run(command).returncode != 0:
            failed.append(app.name)
    if failed:
        print(f"failed: {', '.join(failed)}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
