"""Fits rate = N/(aN + b) to the single systems of bench-hmf.

    bench-hmf --benchmark_filter=default --benchmark_out=hmf.json
    python3 bench/fit_rate.py hmf.json [LEAST_N MOST_N]
"""
import json
import re
import sys
from pathlib import Path


def stage_times(path: Path, least: float, most: float) -> dict[int, float]:
    """Seconds a stage, by N."""
    times = {}
    for entry in json.loads(path.read_text())["benchmarks"]:
        match = re.match(r"default/(\d+)x1/real_time(_median)?$", entry["name"])
        if match and least <= int(match[1]) <= most:
            times[int(match[1])] = int(match[1]) / entry["items_per_second"]
    return times


def fit(times: dict[int, float]) -> tuple[float, float]:
    """a and b of t = aN + b, by least squares on the relative error."""
    x = [n / t for n, t in times.items()]
    y = [1 / t for t in times.values()]
    xx, xy, yy = (sum(u * v for u, v in zip(s, t)) for s, t in ((x, x), (x, y), (y, y)))
    determinant = xx * yy - xy * xy
    return (sum(x) * yy - sum(y) * xy) / determinant, (sum(y) * xx - sum(x) * xy) / determinant


def main(arguments: list[str]) -> None:
    if len(arguments) not in (1, 3):
        sys.exit(__doc__)
    least, most = map(float, arguments[1:] or ["0", "inf"])
    times = stage_times(Path(arguments[0]), least, most)
    if len(times) < 2:
        sys.exit(f"{arguments[0]} has {len(times)} sizes in that range; a fit needs two")
    a, b = fit(times)
    worst = max(abs((a * n + b) / t - 1) for n, t in times.items())
    print(f"a = {a * 1e9:.3g} ns, b = {b * 1e6:.3g} us, over N = {min(times)} to {max(times)}; "
          f"the worst point is {worst:.0%} off")


if __name__ == "__main__":
    main(sys.argv[1:])
