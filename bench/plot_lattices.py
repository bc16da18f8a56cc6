"""Draws the time of a sweep, and its speed-up over random sites, for each Lattice policy.

    bench-ising --benchmark_filter=lattice/ --benchmark_out=lattices.json
    python3 bench/plot_lattices.py lattices.json lattices.png
"""
import json
import sys
from pathlib import Path

from matplotlib.figure import Figure


def main(results: Path, picture: Path) -> None:
    report = json.loads(results.read_text(encoding="utf-8"))
    seconds: dict[str, dict[int, float]] = {}
    for row in report["benchmarks"]:
        kind, policy, size = row["name"].split("/")[:3]
        if kind == "lattice":
            side = int(size.split("x")[0])
            seconds.setdefault(policy, {})[side] = side * side / row["items_per_second"]

    figure = Figure(figsize=(10.4, 3.6), constrained_layout=True)
    time, speed_up = figure.subplots(1, 2)
    for policy, times in seconds.items():
        backend = "Serial" if policy == "random-site" else report["context"]["backend"]
        time.loglog(list(times), list(times.values()), "o-", label=f"{policy} on {backend}")
        speed_up.loglog(list(times), [seconds["random-site"][s] / times[s] for s in times], "o-")
    time.set(xlabel="L", ylabel="seconds per sweep")
    speed_up.set(xlabel="L", ylabel="speed-up over random-site")
    time.legend(frameon=False)
    figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
