"""The command line: `python -m torch_metalops`."""

import argparse as _argparse
import pathlib as _pathlib
import sys as _sys

from ._cli import check as _check
from ._cli import coverage as _coverage
from ._cli import info as _info
from ._cli import run as _run
from ._cli import selftest as _selftest
from ._cli import tune as _tune


def _main() -> None:
    parser = _argparse.ArgumentParser(prog="python -m torch_metalops", description="One PyTorch device for every GPU.")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("info", help="show the versions, devices, features and limits that a bug report needs")
    coverage = commands.add_parser("coverage", help="list the ops that run on the device; needs no GPU")
    coverage.add_argument("--format", choices=_coverage.FORMATS, default="md", help="default: md")
    coverage.add_argument("--output", type=_pathlib.Path, metavar="FILE", help="default: standard output")
    check = commands.add_parser("check", help="run a script, and list each op that fell back to the CPU")
    run = commands.add_parser("run", help='run a script whose "cuda" means this device')
    for command in (check, run):
        command.add_argument("script", type=_pathlib.Path, metavar="SCRIPT")
        command.add_argument("arguments", nargs=_argparse.REMAINDER, metavar="ARGS", help="passed to the script")
    selftest = commands.add_parser("selftest", help="compare every op with the CPU; exit 1 on a mismatch")
    selftest.add_argument("names", nargs="*", metavar="NAME", help="only these op families or ops")
    selftest.add_argument("--all-dtypes", action="store_true", help="not just one dtype for each op")
    commands.add_parser("tune", help="time this GPU's tilings, keep the best, and show what it reaches beside the CPU")
    options = parser.parse_args()

    if options.command == "info":
        print(_info.describe())
        return
    if options.command in ("check", "run"):
        if not options.script.is_file():
            parser.exit(1, f"error: there is no file {options.script}\n")
        parser.exit((_check if options.command == "check" else _run).run(options.script, options.arguments))
    if options.command == "selftest":
        parser.exit(_selftest.run(options.names, options.all_dtypes))
    if options.command == "tune":
        parser.exit(_tune.run())
    report = _coverage.FORMATS[options.format](_coverage.Report())
    if not options.output:
        _sys.stdout.buffer.write(report.encode())
        return
    try:
        options.output.write_text(report, encoding="utf-8")
    except OSError as error:
        parser.exit(1, f"error: cannot write {options.output}: {error.strerror}\n")


if __name__ == "__main__":
    _main()
