"""Runs the checks that compile the code without building it.

    python3 .ci/lint.py HOST_BUILD CUDA_BUILD [--full]

- clang-tidy reads every unit of the host build. Its static analyser, which triples the time, reads
  only the sources changed since the commit before last, or with --full all of them.
- Each header must compile alone, and all must be free of g++'s warnings.
- nvcc compiles the device code of the drivers and examples, with its warnings as errors.

A check that has passed is not repeated until its command, its tool or a file that it reads changes.
"""
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HEADERS = sorted((ROOT / "include").rglob("*.hpp"))
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "ergodyn", "lint")
# Version 22 skips the system's headers, which took two thirds of the time of earlier ones.
CLANG, CLANG_TIDY = "clang++-22", "clang-tidy-22"
EMBEDDED = ("_plot_script.cpp", "_plotting_module.cpp")
PRECOMPILED = ("Kokkos_Core.hpp", "charconv", "filesystem", "fstream", "iostream", "numeric",
               "optional", "span")
# nvcc reads the main.cpp of each model's driver, and these, whose kernels no such driver has.
MODELS = ("hmf", "hmf-study", "ising", "su2", "su3", "md", "seismic", "cluster", "dendrite",
          "fclse")
OTHER_DEVICE_CODE = {"examples/bfs/minimal.cpp", "examples/linpack/minimal.cpp",
                     "examples/fput/fput.cpp", "examples/potts/potts.cpp",
                     "examples/heisenberg/heisenberg.cpp", "examples/symanzik/symanzik.cpp",
                     "examples/glass-former/glass_former.cpp",
                     "examples/cahn-hilliard/cahn_hilliard.cpp",
                     "bench/primitives.cpp"}
DEVICE_CODE = OTHER_DEVICE_CODE | {f"examples/{model}/main.cpp" for model in MODELS}


def output_of(*words: str) -> str:
    return subprocess.run(words, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


@cache
def version_of(tool: str) -> str:
    return output_of(tool, "--version")


@cache
def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes().replace(bytes(ROOT), b"")).hexdigest()


@dataclass
class Unit:
    """A translation unit of a build."""
    source: Path
    compiler: str
    flags: list[str]

    def preprocessor_flags(self) -> list[str]:
        return [flag for before, flag in zip(["", *self.flags], self.flags)
                if flag.startswith(("-D", "-I", "-isystem")) or before == "-isystem"]

    def files(self) -> list[Path]:
        """The source, and every file that it includes."""
        rule = output_of(self.compiler, *self.flags, "-M", str(self.source))
        return [Path(os.path.normpath(name)) for name in shlex.split(rule.replace("\\\n", " "))[1:]]


def units_of(build: Path) -> list[Unit]:
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8")):
        compiler, *words = shlex.split(entry["command"])
        source = Path(entry["file"]).resolve()
        # The texts of the plots' scripts are generated sources with no code.
        if "deps" not in source.relative_to(ROOT).parts and not source.name.endswith(EMBEDDED):
            flags = [word for word in words[:words.index("-o")] if not word.startswith("--param")]
            units.append(Unit(source, compiler, flags))
    return units


@dataclass
class Check:
    subject: Path
    command: list[str]
    inputs: list[Path]

    def passes(self) -> bool:
        texts = [version_of(self.command[0]), *self.command, *map(digest_of, self.inputs)]
        # Without the checkout's path, so that another clone finds the same record.
        key = hashlib.sha256("\0".join(texts).replace(str(ROOT), "").encode()).hexdigest()
        if (PASSED / key).exists():
            return True
        done = subprocess.run(self.command, capture_output=True, text=True, errors="replace")
        if done.returncode != 0:
            print(f"FAILED: {self.command[0]} on {self.subject}\n{done.stdout}{done.stderr}",
                  flush=True)
            return False
        (PASSED / key).touch()
        return True


@cache
def clang_flags(compiler: str) -> list[str]:
    """Clang borrows g++'s omp.h, since Debian can install only one version of its own."""
    return ["-idirafter", output_of(compiler, "-print-file-name=include").strip(),
            "-Wno-sign-conversion", "-Wno-deprecated-declarations"]


def precompile_kokkos(unit: Unit, folder: Path) -> Path:
    """Makes a precompiled header for clang-tidy, which saves it about a quarter of its time."""
    header = folder / "kokkos.hpp"
    header.write_text("".join(f"#include <{name}>\n" for name in PRECOMPILED), encoding="utf-8")
    flags = [flag for flag in unit.flags if not flag.startswith("-D")]
    output_of(CLANG, *flags, *clang_flags(unit.compiler), "-fpch-instantiate-templates",
              "-x", "c++-header", str(header), "-o", f"{header}.pch")
    return Path(f"{header}.pch")


def tidy(source: Path, unit: Unit, files: list[Path], kokkos: Path, analyse: bool) -> Check:
    """The analyser's leak check cannot follow a View's reference count; `sanitize` finds leaks."""
    # Some tests add -O0 or -O1, but the level must be that of the precompiled header.
    flags = [flag for flag in unit.flags if flag not in ("-O0", "-O1")]
    command = [CLANG_TIDY, "--quiet", f"--config-file={ROOT}/.clang-tidy",
               f"--checks={'' if analyse else '-'}clang-analyzer-*,"
               "-clang-analyzer-cplusplus.NewDeleteLeaks",
               str(source), "--", *flags, *clang_flags(unit.compiler)]
    if "-DKOKKOS_DEPENDENCE" in unit.flags:
        command += ["-include-pch", str(kokkos)]
    return Check(source, command, [ROOT / ".clang-tidy", *files])


def header_checks(unit: Unit, folder: Path) -> list[Check]:
    """`unit` lends its flags, which must reach every component's libraries.

    Each header is a submodule of one Clang module, and so sees only what it includes itself. That
    finds a missing include in one pass, where a compilation for each header would take minutes.
    """
    kokkos = next(path for flag in unit.flags if (path := Path(flag, "Kokkos_Core.hpp")).exists())
    module_map = folder / "module.modulemap"
    module_map.write_text("module ergodyn {\n" + "".join(
        f'  module h{number} {{ header "{header}" export * }}\n'
        for number, header in enumerate([kokkos, *HEADERS])) + "}\n", encoding="utf-8")
    alone = [CLANG, *unit.flags, *clang_flags(unit.compiler), "-w", "-fmodules",
             "-fno-implicit-modules", "-fno-implicit-module-maps", "-fmodule-name=ergodyn",
             "-Xclang", "-fmodules-local-submodule-visibility", "-Xclang", "-emit-module",
             "-x", "c++", "-c", str(module_map), "-o", str(folder / "headers.pcm")]
    together = [unit.compiler, *unit.flags, "-Werror", "-fsyntax-only", "-x", "c++", os.devnull,
                *(word for header in HEADERS for word in ("-include", str(header)))]
    inputs = HEADERS + unit.files()
    return [Check(ROOT / "include", command, inputs) for command in (alone, together)]


def device_check(unit: Unit, files: list[Path]) -> Check:
    """Unoptimised, and for the T4, whose multiprocessors hold the fewest threads."""
    command = ["nvcc", "-x", "cu", "-std=c++20", "--extended-lambda", "-arch=sm_75", "-cubin",
               "--Ofast-compile=max", "-Werror", "all-warnings", "-Xcompiler", "-fopenmp",
               "-DERGODYN_DRIVER_GPU_ONLY", *unit.preprocessor_flags(), str(unit.source),
               "-o", os.devnull]
    # The files are those of the host build; the script is what makes the Cuda Kokkos differ.
    return Check(unit.source, command, [ROOT / "cmake/build_kokkos.sh", *files])


def main(host_build: Path, cuda_build: Path, full: bool) -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    units = units_of(host_build)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        files = dict(zip((unit.source for unit in units), pool.map(Unit.files, units)))
        # A source of the tests is included by the unity unit of its part.
        unit_of = {path: unit for unit in units for path in files[unit.source]}
        sources = sorted(path for top in ("include", "examples", "tests", "bench")
                         for path in (ROOT / top).rglob("*.cpp"))
        if unbuilt := [source for source in sources if source not in unit_of]:
            print("No target compiles", *unbuilt)
            return 1
        changed = subprocess.run(["git", "diff", "--name-only", "HEAD~1"], cwd=ROOT, text=True,
                                 capture_output=True).stdout.splitlines()
        analysed = [path for path in sources if full or str(path.relative_to(ROOT)) in changed]

        folder = host_build / "lint"
        folder.mkdir(exist_ok=True)
        kokkos = precompile_kokkos(unit_of[ROOT / "examples/hmf/minimal.cpp"], folder)
        checks = header_checks(unit_of[ROOT / "include/ergodyn/driver/detail/driver.cpp"], folder)
        checks += [device_check(unit, files[unit.source]) for unit in units_of(cuda_build)
                   if str(unit.source.relative_to(ROOT)) in DEVICE_CODE]
        checks += [tidy(source, unit_of[source], files[unit_of[source].source], kokkos,
                        analyse=True) for source in analysed]
        checks += [tidy(unit.source, unit, files[unit.source], kokkos, analyse=False)
                   for unit in units if unit.source not in analysed]
        failures = list(pool.map(Check.passes, checks)).count(False)
    print(f"{len(sources)} sources and {len(HEADERS)} headers checked; {failures} checks failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(),
                  "--full" in sys.argv[3:]))
