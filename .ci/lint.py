"""Compiles each header alone with warnings as errors, and runs clang-tidy on every source file.

    python3 .ci/lint.py BUILD_FOLDER [--full]

Without --full, the static analyser, which triples the time, sees only the sources changed since the
commit before last. Every other check sees them all.
"""
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def passes(command: list[str]) -> bool:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        print(f"FAILED: {command[-1]}\n{done.stdout}{done.stderr}", flush=True)
    return done.returncode == 0


def changed_files() -> set[Path]:
    done = subprocess.run(["git", "diff", "--name-only", "HEAD~1"], cwd=ROOT, capture_output=True,
                          text=True)
    return {ROOT / name for name in done.stdout.splitlines()}


@cache
def reaches_kokkos(header: Path) -> bool:
    names = re.findall(r"^#include <(.*)>", header.read_text(encoding="utf-8"), re.M)
    return "Kokkos_Core.hpp" in names or any(
        reaches_kokkos(ROOT / "include" / name) for name in names if name.startswith("ergodyn/"))


def main(build: Path, full: bool) -> int:
    # A file that is compiled for each backend is linted for one.
    entries = {Path(entry["file"]).resolve(): entry
               for entry in json.loads((build / "compile_commands.json").read_text())}
    database = build / "lint"
    database.mkdir(exist_ok=True)
    (database / "compile_commands.json").write_text(json.dumps(list(entries.values())))

    sources = sorted(path for top in ("examples", "tests", "bench")
                     for path in (ROOT / top).rglob("*.cpp"))
    unbuilt = [str(path) for path in sources if path not in entries]
    if unbuilt:
        print("No target compiles", *unbuilt)
        return 1
    analysed = set(sources) if full else changed_files()
    tidy = [["clang-tidy", "--quiet", "-p", str(database),
             *([] if path in analysed else ["--checks=-clang-analyzer-*"]), str(path)]
            for path in sources]

    # The drivers' own command has every component's include paths.
    words = shlex.split(entries[ROOT / "examples/common/driver.cpp"]["command"])
    strict = [*words[:words.index("-o")], "-Wall", "-Wextra", "-Wconversion", "-Werror"]
    # Most of a header's time would go to Kokkos, so those that include it share one precompiled.
    kokkos = database / "kokkos.hpp"
    kokkos.write_text("#include <Kokkos_Core.hpp>\n")
    if not passes([*strict, "-x", "c++-header", str(kokkos), "-o", f"{kokkos}.gch"]):
        return 1
    alone = [[*strict, *(["-include", str(kokkos)] if reaches_kokkos(path) else []),
              "-fsyntax-only", "-x", "c++", "/dev/null", "-include", str(path)]
             for path in sorted((ROOT / "include").rglob("*.hpp"))]

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(passes, tidy + alone)).count(False)
    print(f"{len(tidy)} sources and {len(alone)} headers checked; {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), "--full" in sys.argv[2:]))
