"""Draws FOLDER/plot.png for a run or a scan of ergodyn-ising: python3 plot.py FOLDER"""
import sys
from pathlib import Path
from typing import Any

import h5py
import numpy as np

import plotting


def log_z(m: int, n: int, k: plotting.Column) -> plotting.Column:
    """Kaufman's ln Z per spin of an m x n torus at k = |J|/T, up to a constant."""
    angles = np.pi * np.arange(2 * n)[:, None] / n
    gamma = np.arccosh(np.maximum(1, np.cosh(2 * k) / np.tanh(2 * k) - np.cos(angles)))
    gamma[0] = 2 * k + np.log(np.tanh(k))
    size, decay = m / 2 * abs(gamma), np.exp(-m * abs(gamma))
    odd = size[1::2].sum(axis=0)
    products = [np.exp(size[first::2].sum(axis=0) - odd) * factors[first::2].prod(axis=0)
                for first in (0, 1) for factors in (1 + decay, np.sign(gamma) * (1 - decay))]
    result: plotting.Column = np.log(np.sinh(2 * k)) / 2 + (odd + np.log(sum(products))) / (m * n)
    return result


def draw_exact(panels: dict[str, Any], size: str, coupling: float, t: plotting.Column) -> None:
    n, m = sorted(int(side) for side in size.split("x"))
    k, step = abs(coupling) / t, 2e-5
    before, here, after = (log_z(m, n, k + i * step) for i in (-1, 0, 1))
    style = {"color": "black", "linewidth": 0.8, "zorder": 1}
    panels["energy"].plot(t, -abs(coupling) * (after - before) / (2 * step), **style)
    panels["specific_heat"].plot(t, k * k * (after - 2 * here + before) / step**2, **style)
    order = "abs_magnetization" if coupling > 0 else "staggered_magnetization"
    if order in panels:  # Yang's magnetisation of an infinite lattice
        panels[order].plot(t, np.maximum(0, 1 - np.sinh(2 * k) ** -4) ** 0.125, "--", **style)


def plot_scan(folder: Path) -> None:
    table = plotting.read_table(folder / "scan.csv")
    # xi is measured along the last axis. Curves of xi/L for different L cross at Tc.
    last_side = np.array([float(str(size).split("x")[-1]) for size in table["size"]])
    for suffix in ("", "_error"):
        table["xi/L" + suffix] = table["correlation_length" + suffix] / last_side
    results = ["energy", "specific_heat", "binder", "abs_magnetization", "susceptibility",
               "xi/L", "magnetization", "susceptibility_signed",
               "staggered_magnetization"]
    if all(table["coupling"] < 0):
        results = ["energy", "specific_heat", "staggered_binder", "staggered_magnetization",
                   "staggered_susceptibility", "xi/L", "magnetization",
                   "susceptibility_signed", "abs_magnetization"]
    solved = {(size, j) for size, j, h in zip(table["size"], table["coupling"], table["field"])
              if str(size).count("x") == 1 and j != 0 and h == 0}
    figure, axes = plotting.new_figure(3, 3, "Ising model, per spin")
    panels = dict(zip(results, axes))
    for result, panel in panels.items():
        across = plotting.draw_scan(panel, table, ["temperature", "field", "coupling", "size"],
                                    result, linestyle=":")
    if across == "temperature" and solved:
        figure.suptitle("Ising model, per spin. "
                        "Black: exact; dashed: exact for an infinite lattice")
        t = np.linspace(min(table["temperature"]), max(table["temperature"]), 300)
        for size, coupling in solved:
            draw_exact(panels, size, coupling, t[abs(coupling) < 40 * t])
    panels["xi/L"].set_yscale("symlog", linthresh=0.1, linscale=0.5)
    panels["xi/L"].set_ylabel("correlation_length / L")
    axes[0].legend(frameon=False, fontsize="small")
    plotting.save(figure, folder)


def plot_run(folder: Path) -> None:
    summary = plotting.read_summary(folder)
    parameters = summary["parameters"]
    title = ", ".join(f"{name} = {parameters[name]}"
                      for name in ("size", "temperature", "coupling", "field", "algorithm"))
    figure, (energy, lattice, order, spread) = plotting.new_figure(2, 2, "Ising: " + title)

    series = plotting.read_table(folder / "series.csv")
    name = "magnetization" if parameters["coupling"] >= 0 else "staggered_magnetization"
    replica = series.get("replica", np.zeros_like(series["step"]))
    for r in range(min(parameters["replicas"], 4)):
        for axes, column in ((energy, "energy"), (order, name)):
            axes.plot(series["step"][replica == r], series[column][replica == r], linewidth=0.5)
            axes.set(xlabel="step", ylabel=column)
    if "exact" in summary["results"]["energy"]:
        energy.axhline(summary["results"]["energy"]["exact"], color="black", linestyle="--",
                       linewidth=1, label="exact mean")
        energy.legend(frameon=False)
    spread.hist(series[name][series["step"] >= parameters["warmup"]], bins=41)
    spread.set(xlabel=name, ylabel="samples")

    with h5py.File(folder / "fields.h5", "r") as fields:
        spins = np.atleast_2d(fields["spins/values"][:])
        extent = [0, fields["spins/x_edges"][-1],
                  0, fields["spins/y_edges"][-1] if "spins/y_edges" in fields else 1]
    square = 0.1 < extent[1] / extent[3] < 10
    lattice.imshow(spins, cmap="bone_r", vmin=-1, vmax=1.3, origin="lower", extent=extent,
                   interpolation="nearest", aspect="equal" if square else "auto")
    lattice.set(xlabel="x", ylabel="y", title="final spins; dark is up")
    plotting.save(figure, folder)


if __name__ == "__main__":
    run = Path(sys.argv[1])
    (plot_scan if (run / "scan.csv").exists() else plot_run)(run)
