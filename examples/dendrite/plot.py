"""Draws FOLDER/plot.png for a run or a scan of ergodyn-dendrite: python3 plot.py FOLDER"""
import sys
from pathlib import Path
from typing import Any

import h5py
import numpy as np

import plotting


def section(field: Any, centred: bool) -> plotting.Column:
    """The plane through the seed, with its mirror images."""
    values = field["values"]
    plane: plotting.Column = (values[:] if values.ndim == 2
                              else values[values.shape[0] // 2 if centred else 0])
    for axis in () if centred else (0, 1):
        plane = np.concatenate([np.flip(plane, axis), plane], axis)
    return plane


def plot_run(folder: Path) -> None:
    parameters = plotting.read_summary(folder)["parameters"]
    title = ", ".join(f"{name} = {parameters[name]}"
                      for name in ("size", "undercooling", "diffusivity", "anisotropy", "noise"))
    figure, (crystal, speed) = plotting.new_figure(1, 2, "Dendrite: " + title)
    with h5py.File(folder / "fields.h5", "r") as fields:
        phase, heat = (section(fields[name], parameters["centred"])
                       for name in ("phase", "temperature"))
        x, y = (fields[f"phase/{axis}_edges"][:] for axis in "xy")
    box = [end for edges in (x, y)
           for end in (edges[0] if parameters["centred"] else -edges[-1], edges[-1])]
    image = crystal.imshow(heat, origin="lower", extent=box, cmap="inferno")
    if phase.max() > 0 > phase.min():
        crystal.contour(phase, [0], origin="lower", extent=box, colors="navy", linewidths=0.6)
    figure.colorbar(image, ax=crystal, label="temperature")
    crystal.set(xlabel="x", ylabel="y")

    series = plotting.read_table(folder / "series.csv")
    time, tip = series["time"], series["tip_position"]
    # d0/D, where d0 = a1 a2 / D with the constants of Karma and Rappel.
    scale = 0.8839 * 0.6267 / parameters["diffusivity"]**2
    speed.plot((time[1:] + time[:-1]) / 2, scale * np.diff(tip) / np.diff(time))
    speed.set(xlabel="t", ylabel="the tip's speed, V d0/D", ylim=(0, None))
    plotting.save(figure, folder)


def plot_scan(folder: Path) -> None:
    figure, (axes,) = plotting.new_figure(1, 1, "Dendrite: the tip's speed, V d0/D")
    table = plotting.read_table(folder / "scan.csv")
    table.setdefault("tip_velocity_error", np.zeros(len(table["tip_velocity"])))
    plotting.draw_scan(axes, table, ["undercooling", "anisotropy", "diffusivity", "dx", "noise",
                                     "seed_radius", "size"], "tip_velocity")
    axes.legend(frameon=False, fontsize="small")
    plotting.save(figure, folder)


if __name__ == "__main__":
    run = Path(sys.argv[1])
    (plot_scan if (run / "scan.csv").exists() else plot_run)(run)
