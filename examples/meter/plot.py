"""Draws FOLDER/plot.png for a metered run or a tuning: python3 plot.py FOLDER"""
import csv
import sys
from pathlib import Path

import numpy as np

import plotting


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8", errors="replace") as file:
        return list(csv.DictReader(file))


def plot_trace(folder: Path) -> None:
    figure, panels = plotting.new_figure(1, 3, "Power, temperature and clocks")
    nodes = sorted(path.parent for path in folder.glob("nodes/*/reading.txt"))
    for node in [folder] if (folder / "trace.csv").exists() else nodes:
        rows = read_rows(node / "trace.csv")
        for device in dict.fromkeys(row["device"] for row in rows):
            label = (device if node == folder else f"{node.name} {device}").replace("$", r"\$")
            for axes, name in zip(panels, ("watts", "celsius", "clock_mhz")):
                points = [(float(row["seconds"]), float(row[name]))
                          for row in rows if row["device"] == device and row[name]]
                if points:
                    axes.plot(*zip(*points), linewidth=1, label=label)
    for axes, name in zip(panels, ("power (W)", "temperature (°C)", "clock (MHz)")):
        axes.set(xlabel="seconds", ylabel=name, ylim=(0, 1.05 * axes.get_ylim()[1]))
        if not axes.lines:
            axes.text(0.5, 0.5, "no sensor", ha="center", transform=axes.transAxes)
        elif len(axes.lines) <= 10:
            axes.legend(frameon=False, fontsize="small")
    plotting.save(figure, folder)


def plot_tuning(folder: Path) -> None:
    figure, (axes,) = plotting.new_figure(1, 1, "The cost of a unit of work")
    rows = sorted((row for row in read_rows(folder / "scan.csv") if row["seconds"]),
                  key=lambda row: float(row["seconds"]))
    names = [name for name in list(rows[0])[:list(rows[0]).index("seconds")]
             if len({row[name] for row in rows}) > 1]
    labels = [", ".join(f"{name} = {row[name]}" for name in names).replace("$", r"\$")
              for row in rows]
    seconds, joules = (plotting.column_of([row[name] for row in rows])
                       for name in ("seconds", "joules"))
    if np.isnan(joules).all():
        axes.barh(range(len(rows)), seconds, tick_label=labels)
        axes.set(xlabel="seconds; there is no meter")
    else:
        front = np.array([row["on_front"] == "1" for row in rows])
        axes.plot(seconds, joules, "o", color="grey")
        axes.plot(seconds[front], joules[front], "o-")
        for label, x, y in zip(labels, seconds, joules):
            axes.annotate(label, (x, y), (4, 4), textcoords="offset points", fontsize="x-small")
        axes.set(xlabel="seconds", ylabel="joules")
    plotting.save(figure, folder)


if __name__ == "__main__":
    run = Path(sys.argv[1])
    (plot_tuning if (run / "scan.csv").exists() else plot_trace)(run)
