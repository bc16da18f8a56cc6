"""Plots any model's run: each observable against the step, or each result of a scan."""
import sys
from pathlib import Path

import numpy as np

from plotting import draw_scan, new_figure, read_summary, read_table, save


def plot_scan(folder: Path, title: str) -> None:
    table = read_table(folder / "scan.csv")
    # A point's folder is named after its parameters, as in alpha=0.1,dt=0.05.
    point = next((folder / "points").iterdir()).name
    scanned = [part.partition("=")[0] for part in point.split(",")]
    parameters = [f"set_{name}" if f"set_{name}" in table else name for name in scanned]
    results = [name for name in read_summary(folder / "points" / point)["results"]
               if name in table and not name.startswith("final_")]
    results = results or [name for name in table if name.startswith("final_")]
    figure, axes = new_figure(max(len(results), 1), 1, title)
    for one, result in zip(axes, results):
        table.setdefault(result + "_error", np.zeros(len(table[result])))
        draw_scan(one, table, parameters, result)
        if len(one.containers) > 1:
            one.legend()
    save(figure, folder)


def plot_series(folder: Path, title: str) -> None:
    table = read_table(folder / "series.csv")
    observables = [name for name in table if name not in ("step", "replica")]
    replicas = table.get("replica", np.zeros(len(table["step"])))
    figure, axes = new_figure(max(len(observables), 1), 1, title)
    for one, name in zip(axes, observables):
        for replica in np.unique(replicas)[:8]:
            one.plot(table["step"][replicas == replica], table[name][replicas == replica])
        one.set(xlabel="step", ylabel=name)
    save(figure, folder)


def main(folder: Path) -> None:
    draw = plot_scan if (folder / "points").is_dir() else plot_series
    draw(folder, read_summary(folder)["model"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
