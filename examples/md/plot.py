"""Draws FOLDER/plot.png for a run or a scan of ergodyn-md: python3 plot.py FOLDER"""
import sys
from pathlib import Path

import h5py
import numpy as np

import plotting


def plot_scan(folder: Path) -> None:
    """Draws the energy, the pressure (or for npt the density) and the drift along the scan."""
    table = plotting.read_table(folder / "scan.csv")
    figure, axes = plotting.new_figure(1, 3, "Lennard-Jones atoms")
    parameters = ["set_temperature", "set_pressure", "dt", "cells"]
    npt = "set_pressure" in table
    parameters += ["set_density"] if npt else ["density"]
    results = ("potential_energy", "density" if npt else "pressure", "energy_drift")
    for panel, result in zip(axes, results):
        table.setdefault(result + "_error", np.zeros_like(table[result]))
        plotting.draw_scan(panel, table, parameters, result)
    axes[0].legend(frameon=False, fontsize="small")
    plotting.save(figure, folder)


def plot_run(folder: Path) -> None:
    """Draws the time series of one run, and its g(r)."""
    parameters = plotting.read_summary(folder)["parameters"]
    figure, axes = plotting.new_figure(
        2, 2, f"{parameters['atoms']} Lennard-Jones atoms, {parameters['ensemble']}")
    series = plotting.read_table(folder / "series.csv")
    for column in ("potential_energy", "kinetic_energy", "energy"):
        axes[0].plot(series["time"], series[column] - series[column][0], label=column)
    axes[0].set(xlabel="time", ylabel="change since the start")
    for column in ("temperature", "pressure", "density"):
        axes[1].plot(series["time"], series[column], label=column)
    axes[1].set(xlabel="time")
    axes[0].legend(frameon=False, loc="center right", bbox_to_anchor=(1, 0.75))
    axes[1].legend(frameon=False)
    with h5py.File(folder / "fields.h5", "r") as fields:
        radial = fields["radial_distribution"]
        axes[2].stairs(radial["values"][:], radial["r_edges"][:], baseline=None)
    axes[2].set(xlabel="r", ylabel="g(r)")
    axes[3].plot(series["time"], series["mean_squared_displacement"])
    axes[3].set(xlabel="time", ylabel="mean squared displacement")
    plotting.save(figure, folder)


if __name__ == "__main__":
    run = Path(sys.argv[1])
    (plot_scan if (run / "scan.csv").exists() else plot_run)(run)
