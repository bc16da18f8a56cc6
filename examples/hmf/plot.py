"""Draws FOLDER/plot.png for a run or a scan of ergodyn-hmf: python3 plot.py FOLDER"""
import sys
from pathlib import Path

import h5py
import numpy as np
from matplotlib.colors import PowerNorm

import plotting


def equilibrium() -> tuple[plotting.Column, plotting.Column]:
    """The equilibrium curve (e, M), traced by varying x = M/T in M = I1(x)/I0(x)."""
    x = np.geomspace(1e-3, 300, 400)
    angle = np.linspace(0, 2 * np.pi, 512, endpoint=False)
    weight = np.exp(np.outer(x, np.cos(angle) - 1))
    m = weight @ np.cos(angle) / weight.sum(axis=1)
    return (m / x + 1 - m * m) / 2, m


def plot_run(folder: Path) -> None:
    parameters = plotting.read_summary(folder)["parameters"]
    title = ", ".join(f"{name} = {parameters[name]}"
                      for name in ("particles", "start", "energy", "m0", "integrator", "dt")
                      if name in parameters)
    figure, (order, space, drift, momenta) = plotting.new_figure(2, 2, "HMF: " + title)

    series = plotting.read_table(folder / "series.csv")
    replica = series.get("replica", np.zeros_like(series["time"]))
    for r in range(min(parameters["replicas"], 8)):
        time, energy = series["time"][replica == r], series["energy"][replica == r]
        order.plot(time, series["magnetization"][replica == r], linewidth=0.7)
        drift.plot(time, (energy - energy[0]) / (abs(energy[0]) or 1), linewidth=0.7)
    energies, magnetizations = equilibrium()
    order.axhline(np.interp(series["energy"][0], energies[::-1], magnetizations[::-1], right=0),
                  color="black", linestyle="--", linewidth=1, label="equilibrium")
    order.set(xlabel="t", ylabel="M", ylim=(0, None))
    order.legend(frameon=False)
    drift.set(xlabel="t", ylabel="relative change in energy")

    with h5py.File(folder / "fields.h5", "r") as fields:
        f, g = fields["phase_space_density"], fields["momentum_density"]
        mesh = space.pcolormesh(f["q_edges"][:], f["p_edges"][:], f["values"][:],
                                cmap="bone_r", norm=PowerNorm(0.5))
        momenta.stairs(g["values"][:], g["p_edges"][:], fill=True)
    figure.colorbar(mesh, ax=space, label="f(q, p) at the end")
    space.set(xlabel="q", ylabel="p")
    momenta.set(xlabel="p", ylabel="f(p) at the end")
    plotting.save(figure, folder)


def plot_scan(folder: Path) -> None:
    figure, (axes,) = plotting.new_figure(1, 1, "HMF: time averages")
    table = plotting.read_table(folder / "scan.csv")
    parameters = ["energy", "m0", "particles", "dt"]
    if plotting.draw_scan(axes, table, parameters, "magnetization") == "energy":
        axes.plot(*equilibrium(), color="black", linestyle="--", linewidth=1, label="equilibrium")
    axes.legend(frameon=False, fontsize="small")
    plotting.save(figure, folder)


if __name__ == "__main__":
    run = Path(sys.argv[1])
    (plot_scan if (run / "scan.csv").exists() else plot_run)(run)
