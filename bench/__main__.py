"""Runs the suites named on the command line, or all of them."""

import argparse
import importlib
import inspect
import os
import pkgutil
import platform
import secrets

from bench import peers, suites


def all_suites():
    modules = [importlib.import_module(found.name) for found in pkgutil.iter_modules(suites.__path__, "bench.suites.")]
    return {
        name: function
        for module in modules
        for name, function in inspect.getmembers(module, inspect.isfunction)
        if function.__module__ == module.__name__ and not name.startswith("_")
    }


def main():
    known = all_suites()
    listing = "\n".join(f"  {name:12} {suite.__doc__.splitlines()[0]}" for name, suite in known.items())
    parser = argparse.ArgumentParser(
        "python -m bench", epilog=f"suites:\n{listing}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="by default, all")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="by default, a new one")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(known):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")
    peers.install()
    print(f"Seed {arguments.seed}; {os.cpu_count()} cores, {platform.machine()}; Python {platform.python_version()}.")
    for name in arguments.suites or known:
        known[name](arguments.seed)


main()
