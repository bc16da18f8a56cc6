"""Draws FOLDER/plot.png for a run or a scan of ergodyn-cluster: python3 plot.py FOLDER"""
import sys
from pathlib import Path

import h5py
import numpy as np

import plotting


def plot_scan(folder: Path) -> None:
    table = plotting.read_table(folder / "scan.csv")
    figure, axes = plotting.new_figure(1, 3, "Star clusters")
    parameters = ["stars", "w0", "set_binaries", "star_radius", "deflection", "mass_loss"]
    for panel, result in zip(axes, ("collapse_time", "half_mass_radius", "core_radius")):
        table[result + "_error"] = np.zeros_like(table[result])
        plotting.draw_scan(panel, table, parameters, result)
    axes[0].legend(frameon=False, fontsize="small")
    plotting.save(figure, folder)


def plot_run(folder: Path) -> None:
    parameters = plotting.read_summary(folder)["parameters"]
    figure, axes = plotting.new_figure(2, 2, f"{parameters['stars']} stars, {parameters['start']}")
    series = plotting.read_table(folder / "series.csv")
    time_label = "time, in initial half-mass relaxation times"
    for name in reversed(series):
        if name.startswith("lagrange_"):
            axes[0].plot(series["time"], series[name], linewidth=0.8,
                         label=f"{100 * float(name.split('_')[1]):g}%")
    axes[0].plot(series["time"], series["core_radius"], "k", linewidth=0.8, label="core")
    axes[0].set(xlabel=time_label, ylabel="Lagrange radii", yscale="log")
    axes[0].legend(frameon=False, fontsize="x-small", loc="center left", bbox_to_anchor=(1, 0.5))

    with h5py.File(folder / "fields.h5", "r") as fields:
        density, edges = fields["density/values"][:], fields["density/log_radius_edges"][:]
    filled = density > 0
    radius = 10 ** ((edges[1:] + edges[:-1]) / 2)[filled]
    if filled.any():
        axes[1].loglog(radius, density[filled], ".", label="at the end")
        inner = radius[radius < series["half_mass_radius"][-1]]
        axes[1].loglog(inner, 0.05 * inner ** -2.23, "k--", linewidth=0.8, label="$r^{-2.23}$")
        axes[1].legend(frameon=False)
    axes[1].set(xlabel="r", ylabel="density")

    for name in ("anisotropy", "segregation", "mass"):
        axes[2].plot(series["time"], series[name], linewidth=0.8, label=name)
    for name in ("core_objects", "binaries", "encounters", "collisions"):
        axes[3].plot(series["time"], series[name], linewidth=0.8, label=name)
    axes[3].set(yscale="symlog", ylim=(0, None))
    for panel in axes[2:]:
        panel.set(xlabel=time_label)
        panel.legend(frameon=False, fontsize="small")
    plotting.save(figure, folder)


if __name__ == "__main__":
    run = Path(sys.argv[1])
    (plot_scan if (run / "scan.csv").exists() else plot_run)(run)
