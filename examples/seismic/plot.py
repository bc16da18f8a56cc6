"""Draws FOLDER/plot.png for a run or a scan of ergodyn-seismic: python3 plot.py FOLDER"""
import sys
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import h5py
import numpy as np
from matplotlib.colors import LogNorm

import plotting

Trace = tuple[str, plotting.Column, plotting.Column]  # a name, times, and vx, vy, vz


def draw_map(axes: Any, folder: Path, name: str, title: str, top: float = 0) -> None:
    """Draws one map with north up, on a logarithmic scale from top / 300 to top."""
    with h5py.File(folder / "fields.h5", "r") as fields:
        values, x, y = (fields[name][part][:] for part in ("values", "x_edges", "y_edges"))
    top = top or values.max() or 1
    image = axes.imshow(np.maximum(values.T, top / 300), origin="lower", cmap="magma",
                        norm=LogNorm(top / 300, top),
                        extent=np.array([y[0], y[-1], x[0], x[-1]]) / 1000)
    axes.figure.colorbar(image, ax=axes, shrink=0.8)
    axes.set(title=title, xlabel="km east", ylabel="km north")


def first_traces(folder: Path, count: int) -> list[Trace]:
    """Reads the first `count` stations' seismograms, in whichever format the run wrote."""
    if (folder / "seismograms.h5").exists():
        with h5py.File(folder / "seismograms.h5", "r") as file:
            return [(name.decode(errors="replace"), file["time"][:], file["velocity"][:, k].T)
                    for k, name in enumerate(file["name"][:count])]
    traces = []
    for path in sorted(folder.glob("seismograms/*.csv"))[:count]:
        columns = np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2).T
        traces.append((unquote(path.stem), columns[0], columns[1:]))
    for path in sorted(folder.glob("seismograms/*.N.sac"))[:count]:
        stem = path.name.removesuffix(".N.sac")
        words = np.array([np.fromfile(path.with_name(f"{stem}.{c}.sac"), "f4") for c in "NEZ"])
        values = words[:, 158:] * [[1.0], [1.0], [-1.0]]  # skip the header; SAC has Z up
        traces.append((unquote(stem), words[0, 0] * np.arange(values.shape[1]), values))
    return traces


def plot_run(folder: Path) -> None:
    traces = first_traces(folder, 2)
    figure, axes = plotting.new_figure(2 if traces else 1, 2, "Ground motion")
    draw_map(axes[0], folder, "peak_velocity", "peak horizontal velocity, m/s")
    draw_map(axes[1], folder, "peak_acceleration", "peak horizontal acceleration, m/s²")
    for panel, (name, times, values) in zip(axes[2:], traces):
        for label, trace in zip(("north", "east", "down"), values):
            panel.plot(times, trace, label=label, linewidth=1)
        panel.set_title(name, parse_math=False)
        panel.set(xlabel="s", ylabel="m/s")
        panel.legend(frameon=False)
    for panel in axes[2 + len(traces):]:
        panel.remove()
    plotting.save(figure, folder)


def plot_scan(folder: Path) -> None:
    """Draws the peak velocity of up to 22 points, and their mean and standard deviation."""
    def values_of(point: Path) -> list[float]:
        return [float(part.split("=")[1]) for part in point.name.split(",")]

    points = sorted((path.parent for path in folder.glob("points/*/fields.h5")), key=values_of)[:22]
    shared = set.intersection(*(set(point.name.split(",")) for point in points))
    panels = [(point, "peak_velocity",
               ", ".join(part for part in point.name.split(",") if part not in shared))
              for point in points]
    if (folder / "fields.h5").exists():
        panels += [(folder, "peak_velocity_mean", "mean"),
                   (folder, "peak_velocity_spread", "standard deviation")]
    top = 0.0
    for point in points:
        with h5py.File(point / "fields.h5", "r") as fields:
            top = max(top, fields["peak_velocity/values"][:].max())
    columns = min(len(panels), 4)
    figure, axes = plotting.new_figure(-(-len(panels) // columns), columns,
                                       "Peak horizontal velocity, m/s")
    for panel, (where, name, title) in zip(axes, panels):
        draw_map(panel, where, name, title, top)
    for panel in axes[len(panels):]:
        panel.remove()
    plotting.save(figure, folder)


if __name__ == "__main__":
    run = Path(sys.argv[1])
    (plot_scan if (run / "scan.csv").exists() else plot_run)(run)
