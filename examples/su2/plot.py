"""Draws FOLDER/plot.png for a run or a scan of ergodyn-su2: python3 plot.py FOLDER"""
import sys
from pathlib import Path
from typing import Any

import numpy as np

import plotting

# SCALE maps beta to a sqrt(sigma), the lattice spacing of SU(2) in four dimensions. The values are
# from Athenodorou and Teper, "SU(N) gauge theories in 3+1 dimensions: glueball spectrum, string
# tensions and topology", except the first, which follows from Tc at Nt = 4.
TC_OVER_SQRT_SIGMA = 0.69
SCALE = {2.2986: 1 / (4 * TC_OVER_SQRT_SIGMA), 2.427: 0.24013, 2.509: 0.18011, 2.6: 0.13283,
         2.7: 0.09737}


def draw_expansions(axes: Any, group: str, dimensions: int) -> None:
    """Adds the plaquette's leading terms at strong and weak coupling, without widening the axes."""
    xlim, ylim = axes.get_xlim(), axes.get_ylim()
    beta = np.linspace(max(xlim[0], 1e-3), xlim[1], 200)
    generators, slope = (3, 0.25) if group == "su2" else (1, 0.5)
    axes.plot(beta, slope * beta, "k--", linewidth=1, label="strong coupling")
    axes.plot(beta, 1 - generators / (dimensions * beta), "k:", linewidth=1, label="weak coupling")
    axes.set(xlim=xlim, ylim=ylim)


def has_scale(table: plotting.Table) -> Any:
    """Selects the rows whose beta is close enough to SCALE to be converted to a temperature."""
    return (table["beta"] >= 2.1) & (table["beta"] <= max(SCALE))


def draw_against_temperature(axes: Any, table: plotting.Table) -> None:
    """Draws the Polyakov loop against T/Tc, where T = 1/(Nt a) and SCALE gives the spacing a."""
    spacing = np.exp(np.interp(table["beta"], list(SCALE), np.log(list(SCALE.values()))))
    below = table["beta"] < min(SCALE)  # extrapolated from the first two entries
    (first, a), (second, b) = list(SCALE.items())[:2]
    spacing[below] = a * (b / a) ** ((table["beta"][below] - first) / (second - first))
    for size in dict.fromkeys(table["size"]):
        rows = (table["size"] == size) & has_scale(table)
        ratio = 1 / (int(size.split("x")[-1]) * spacing[rows] * TC_OVER_SQRT_SIGMA)
        axes.errorbar(ratio, table["polyakov"][rows], table["polyakov_error"][rows], marker="o",
                      markersize=4, capsize=2)
    axes.set(xlabel="T/Tc, for beta from 2.1 to 2.7", ylabel="polyakov")


def plot_scan(folder: Path) -> None:
    table = plotting.read_table(folder / "scan.csv")
    group = plotting.read_summary(folder)["model"]
    figure, axes = plotting.new_figure(2, 2, f"Gauge theory, {group}")
    for panel, result in zip(axes, ("plaquette", "polyakov", "polyakov_susceptibility")):
        across = plotting.draw_scan(panel, table, ["beta", "size"], result)
    dimensions = {size.count("x") + 1 for size in table["size"]}
    if across == "beta" and len(dimensions) == 1:
        draw_expansions(axes[0], group, min(dimensions))
    axes[0].legend(frameon=False, fontsize="small")
    if group == "su2" and dimensions == {4} and has_scale(table).any():
        draw_against_temperature(axes[3], table)
    else:
        axes[3].set_visible(False)
    plotting.save(figure, folder)


def draw_potential(axes: Any, results: dict[str, Any], dimensions: int) -> None:
    points = np.array([(int(name.split("_")[1]), result["value"], result["error"])
                       for name, result in results.items() if name.startswith("potential_")],
                      dtype=float)
    axes.errorbar(*points.T, fmt="o", markersize=4, capsize=2)
    sigma = results.get("string_tension", {}).get("value")
    if sigma is not None:
        def shape(r: Any) -> Any:
            return sigma * r - np.pi * (dimensions - 2) / (24 * r)
        anchor = points[min(2, len(points) - 3)]  # the fit's first point, which has most weight
        r = np.linspace(0.8, len(points) + 0.2, 100)
        axes.plot(r, shape(r) - shape(anchor[0]) + anchor[1], "k--", linewidth=1,
                  label=f"string tension {sigma:.4f}")
        axes.legend(frameon=False)
    axes.set(xlabel="R", ylabel="static potential")


def plot_run(folder: Path) -> None:
    summary = plotting.read_summary(folder)
    parameters, results = summary["parameters"], summary["results"]
    loops = "potential_1" in results
    figure, axes = plotting.new_figure(
        1, 3 if loops else 2,
        f"{summary['model']}: size = {parameters['size']}, beta = {parameters['beta']}")
    series = plotting.read_table(folder / "series.csv")
    replica = series.get("replica", np.zeros_like(series["step"]))
    for r, start in enumerate(np.atleast_1d(parameters["start"])):
        for panel, column in zip(axes, ("plaquette", "polyakov_real")):
            panel.plot(series["step"][replica == r], series[column][replica == r], linewidth=0.8,
                       label=f"{start.split()[0]} start")
            panel.set(xlabel="sweep", ylabel=column)
    axes[0].legend(frameon=False)
    if loops:
        draw_potential(axes[2], results, parameters["size"].count("x") + 1)
    plotting.save(figure, folder)


if __name__ == "__main__":
    run = Path(sys.argv[1])
    (plot_scan if (run / "scan.csv").exists() else plot_run)(run)
