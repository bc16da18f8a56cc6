"""Runs each model's headline case, and prints a Markdown table of what it measured.

Where there is a meter, each case goes on for 3 s, or for ERGODYN_BENCH_SECONDS, to find its joules.
"""
import argparse
import json
import math
import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/reference/performance.md"
BEGIN, END = "<!-- headline: begin -->", "<!-- headline: end -->"


@dataclass(frozen=True)
class Case:
    """`name` is the benchmark's and `words` the table's. The size fills the {} in both."""
    name: str
    words: str
    on_gpu: int
    on_cpu: int


@dataclass(frozen=True)
class Model:
    title: str
    items: str
    cases: list[Case]
    ceiling: str = ""  # where it is neither the bandwidth nor the arithmetic
    flags: tuple[str, ...] = ()


MODELS = {
    "hmf": Model("HMF", "particle stages",
                 [Case("default/{0}x1", "{0:,} particles", 1 << 20, 1 << 20)]),
    "ising": Model("Ising", "flips",
                   [Case("metropolis/{0}x{0}/1", "{0}², Metropolis", 32768, 4096)]),
    "su2": Model("SU(2)", "links",
                 [Case("heat_bath/float/{0}", "{0}⁴, heat bath, float", 48, 32),
                  Case("heat_bath/double/{0}", "{0}⁴, heat bath, double", 48, 32)]),
    "su3": Model("SU(3)", "links",
                 [Case("heat_bath/float/{0}", "{0}⁴, heat bath, float", 48, 16),
                  Case("heat_bath/double/{0}", "{0}⁴, heat bath, double", 48, 16)]),
    "md": Model("Molecular dynamics", "atom steps",
                [Case("double/{0}", "{0:,} atoms, double", 1 << 20, 32000),
                 Case("mixed/{0}", "{0:,} atoms, mixed", 1 << 20, 32000)]),
    # One batch of steps is long enough, and a second try would build the ground again.
    "seismic": Model("Seismic waves", "points", [Case("elastic/{0}", "{0}³, elastic", 512, 320)],
                     flags=("--benchmark_min_time=0.05",)),
    "cluster": Model("Star clusters", "star steps",
                     [Case("plummer/{0}", "{0:,} stars", 10**7, 10**5)]),
    "dendrite": Model("Dendrites", "cells", [Case("float/{0}x{0}x{0}", "{0}³, float", 512, 128)]),
    "fclse": Model("FC-LSE", "points", [Case("fclse/Be/{0}", "Be, order {0}", 6, 6)],
                   ceiling="its matrix product"),
    "linpack": Model("Linpack", "FLOP", [Case("linpack/{0}", "n = {0}", 40960, 10240)],
                     ceiling="DGEMM"),
    "bfs": Model("Breadth-first search", "edges", [Case("kronecker/{0}", "scale {0}", 26, 22)]),
}
CEILINGS = {"of_bandwidth": "bandwidth", "of_flops": "arithmetic", "of_products": "products"}


def with_prefix(value: float) -> str:
    """Three digits and an SI prefix, as in "22.2 G"."""
    value = float(f"{value:.3g}")
    power = max(-4, min(4, math.floor(math.log10(value) / 3))) if value > 0 else 0
    return f"{value / 1000.0 ** power:#.3g}".rstrip(".") + " " + "pnµm kMGT"[power + 4].strip()


def output_of(command: list[str]) -> str:
    done = subprocess.run(command, env={"ERGODYN_BENCH_SECONDS": "3", **os.environ},
                          capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        sys.exit(f"{shlex.join(command[:2])} ended with status {done.returncode}:\n{done.stderr}")
    return done.stdout


def run(program: Path, name: str, flags: tuple[str, ...]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The context and the result of one benchmark."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "out.json"
        output_of([str(program), f"--benchmark_filter=^{name}/", f"--benchmark_out={out}",
                   "--benchmark_out_format=json", "--benchmark_repetitions=1", *flags])
        report = json.loads((out.read_text(encoding="utf-8") if out.exists() else "") or "{}")
    results = [one for one in report.get("benchmarks", []) if "items_per_second" in one]
    if len(results) != 1:
        sys.exit(f"{program} gave {len(results)} results for {name}, not one")
    return report["context"], results[0]


def row(model: Model, words: str, result: dict[str, Any]) -> str:
    counter = next(counter for counter in CEILINGS if counter in result)
    joules = result.get("joules_per_item")
    rate = with_prefix(result["items_per_second"]).rstrip()
    return (f"| {model.title} | {words} | {rate} {model.items}/s "
            f"| {result[counter]:.0%} of {model.ceiling or CEILINGS[counter]} "
            f"| {with_prefix(joules) + 'J' if joules else 'not metered'} |")


def is_for_gpu(program: Path) -> bool:
    """The sizes that a program offers depend on its backend."""
    backend = output_of([str(program), "--print-backend"]).strip()
    return backend not in ("Serial", "OpenMP")


def table(programs: dict[str, Path]) -> str:
    gpu = is_for_gpu(next(iter(programs.values())))
    lines = ["| Model | Case | Rate | Share of the ceiling | Energy an item |",
             "|---|---|---|---|---|"]
    for key, program in programs.items():
        model = MODELS[key]
        for case in model.cases:
            size = case.on_gpu if gpu else case.on_cpu
            print(program.name, case.name.format(size), file=sys.stderr)
            context, result = run(program, case.name.format(size), model.flags)
            lines.append(row(model, case.words.format(size), result))
            print(" ", lines[-1], file=sys.stderr)  # so that a later failure does not lose it
    threads = "" if gpu else f" and {context['threads']} threads"
    return "\n".join([f"Measured on {context['device']}, with {context['backend']}{threads}.", "",
                      *lines])


def around_table() -> tuple[str, str]:
    parts = re.split(f"{BEGIN}.*?{END}", PAGE.read_text(encoding="utf-8"), flags=re.S)
    if len(parts) != 2:
        sys.exit(f"{PAGE} must have {BEGIN} and {END}, once and in that order")
    return parts[0], parts[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, metavar="BUILD_FOLDER", help="such as build/cuda")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--write", action="store_true",
                        help="replace the table in docs/reference/performance.md")
    choice.add_argument("--only", nargs="+", choices=list(MODELS), metavar="MODEL",
                        help=f"some of {', '.join(MODELS)}")
    given = parser.parse_args()

    programs = {key: given.build / "bin" / f"bench-{key}" for key in given.only or MODELS}
    missing = [program.name for program in programs.values() if not os.access(program, os.X_OK)]
    if missing:
        sys.exit(f"{given.build / 'bin'} lacks {', '.join(missing)}. Build them with\n"
                 f"    cmake --build {given.build} --target {' '.join(missing)}\n"
                 "All need Google Benchmark, and bench-fclse and bench-linpack need "
                 "ergodyn::linalg. --only leaves models out.")
    if given.write:
        around_table()  # before the minutes of measuring

    text = table(programs)
    print(text)
    if given.write:
        before, after = around_table()
        PAGE.write_text(f"{before}{BEGIN}\n{text}\n\n{END}{after}", encoding="utf-8")


if __name__ == "__main__":
    main()
