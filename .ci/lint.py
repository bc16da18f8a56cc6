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
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NO_ANALYSER = "--checks=-clang-analyzer-*"


def passes(command: list[str], quiet: bool = False) -> bool:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode != 0 and not quiet:
        print(f"FAILED: {shlex.join(command[:4] + command[-1:])}\n{done.stdout}{done.stderr}",
              flush=True)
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


def can_be_joined(source: Path) -> bool:
    text = source.read_text(encoding="utf-8")
    return not re.search(r"^(namespace (?!ergodyn::bench )\w|using namespace .*detail|extern|#def)",
                         text, re.M)


def joined(sources: list[Path]) -> str:
    """All their includes, and then each in a namespace of its own."""
    heads, bodies = [], []
    for number, source in enumerate(sources):
        text = source.read_text(encoding="utf-8")
        text = text.replace('#include "', f'#include "{source.parent}/')
        heads += re.findall(r"^#(?:include|if|el|endif).*", text, re.M)
        text = re.sub(r"^#include.*", "", text, flags=re.M).replace(" main(", f" main{number}(")
        if "namespace ergodyn::bench {" in text:  # its main goes inside too
            text = re.sub(r"(namespace|using) (ergodyn::)?bench\b.*|(ergodyn::)?bench::", "",
                          text.replace("}  // namespace ergodyn::bench", ""))
            bodies.append(f"namespace ergodyn::bench::file{number} {{\n{text}\n}}")
        else:
            bodies.append(f"namespace file{number} {{\n{text}\n}}")
    return "\n".join(heads + bodies)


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

    def tidy(source: Path) -> bool:
        return passes(["clang-tidy", "--quiet", str(source), "-p", str(database),
                       *([] if source in analysed else [NO_ANALYSER])])

    # The drivers' own command has every component's include paths.
    words = shlex.split(entries[ROOT / "examples/common/driver.cpp"]["command"])
    compiler, *flags = words[:words.index("-o")]

    def tidy_together(group: list[Path], name: str) -> bool:
        """Most of clang-tidy's time goes to the system's headers, which a group reads once."""
        whole = database / f"{name}.cpp"
        whole.write_text(joined(group), encoding="utf-8")
        if passes(["clang-tidy", "--quiet", f"--config-file={ROOT}/.clang-tidy",
                   NO_ANALYSER + ",-modernize-concat-nested-namespaces", str(whole), "--", *flags,
                   "-Wno-return-type"], quiet=True):
            return True
        print(f"{whole} has findings, so its sources are checked one by one", flush=True)
        return all([tidy(source) for source in group])

    checks: list[Callable[[], bool]] = []
    joinable = [path for path in sources if path not in analysed and can_be_joined(path)]
    for top, parts in (("tests", 4), ("examples", 1), ("bench", 1)):
        group = [path for path in joinable if path.is_relative_to(ROOT / top)]
        for part in range(parts if group else 0):
            share = group[len(group) * part // parts:len(group) * (part + 1) // parts]
            checks.append(partial(tidy_together, share, f"{top}{part}"))
    checks += [partial(tidy, source) for source in sources if source not in joinable]

    strict = [compiler, *flags, "-Wall", "-Wextra", "-Wconversion", "-Werror"]
    # Most of a header's time would go to Kokkos, so those that include it share one precompiled.
    kokkos = database / "kokkos.hpp"
    kokkos.write_text("#include <Kokkos_Core.hpp>\n")
    if not passes([*strict, "-x", "c++-header", str(kokkos), "-o", f"{kokkos}.gch"]):
        return 1
    headers = sorted((ROOT / "include").rglob("*.hpp"))
    for header in headers:
        shared = ["-include", str(kokkos)] if reaches_kokkos(header) else []
        checks.append(partial(passes, [*strict, *shared, "-fsyntax-only", "-x", "c++", "/dev/null",
                                       "-include", str(header)]))

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = [job.result() for job in [pool.submit(check) for check in checks]].count(False)
    print(f"{len(sources)} sources and {len(headers)} headers checked; {failures} checks failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), "--full" in sys.argv[2:]))
