"""Draws FOLDER/plot.png for a run or scan of ergodyn-su2 or ergodyn-su3: python3 plot.py FOLDER"""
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
# For each group, the number of its generators and the plaquette's slope at beta = 0.
EXPANSIONS = {"u1": (1, 1 / 2), "su2": (3, 1 / 4), "su3": (8, 1 / 18)}


def draw_expansions(axes: Any, group: str, dimensions: int) -> None:
    """Adds the plaquette's leading terms at strong and weak coupling, without widening the axes."""
    xlim, ylim = axes.get_xlim(), axes.get_ylim()
    beta = np.linspace(max(xlim[0], 1e-3), xlim[1], 200)
    generators, slope = EXPANSIONS[group]
    for curve, style, label in ((slope * beta, "k--", "strong coupling"),
                                (1 - generators / (dimensions * beta), "k:", "weak coupling")):
        if ((ylim[0] < curve) & (curve < ylim[1])).any():
            axes.plot(beta, curve, style, linewidth=1, label=label)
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
        has_t0 = "t0" in table and np.isfinite(table["t0"]).any()
        plotting.draw_scan(axes[3], table, ["beta", "size"], "t0" if has_t0 else "polyakov_binder")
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


def draw_flow(axes: Any, flow: plotting.Table, summary: dict[str, Any]) -> None:
    """Draws t^2 E and W = t d(t^2 E)/dt, and marks t0 and w0^2, where they reach the target."""
    for column, label, scale, power in (("t2e", "t² E", "t0", 1), ("w", "W", "w0", 2)):
        value, error = flow[column], np.nan_to_num(flow[f"{column}_error"])
        found = summary["results"].get(scale, {}).get("value")
        line, = axes.plot(flow["t"], value,
                          label=label if found is None else f"{label}: {scale} = {found:.4g}")
        axes.fill_between(flow["t"], value - error, value + error, color=line.get_color(),
                          alpha=0.3, linewidth=0)
        if found is not None:
            axes.axvline(found**power, color=line.get_color(), linestyle=":", linewidth=1)
    axes.set(xlabel="flow time t")
    axes.legend(frameon=False)


def draw_history(axes: Any, series: plotting.Table, column: str,
                 parameters: dict[str, Any]) -> None:
    """Draws a column for each start, without the rows in which it was not measured."""
    replica = series.get("replica", np.zeros_like(series["step"]))
    step = "trajectory" if parameters.get("algorithm") == "hmc" else "sweep"
    for r, start in enumerate(np.atleast_1d(parameters["start"])):
        rows = (replica == r) & np.isfinite(series[column])
        stored = start == "stored fields"
        axes.plot(series["step"][rows], series[column][rows], linewidth=0.8,
                  label=start if stored else f"{start.split()[0]} start")
        axes.set(xlabel="file" if stored else step, ylabel=column)


def plot_run(folder: Path) -> None:
    summary = plotting.read_summary(folder)
    parameters, results = summary["parameters"], summary["results"]
    series = plotting.read_table(folder / "series.csv")
    histories = [column for column in ("plaquette", "polyakov_real", "topological_charge")
                 if column in series]
    loops, flow = "potential_1" in results, "flow_t2e" in results or "t0" in results
    count = len(histories) + loops + flow
    rows = 1 if count <= 3 else 2
    figure, axes = plotting.new_figure(
        rows, -(-count // rows),
        f"{summary['model']}: size = {parameters['size']}, beta = {parameters['beta']}")
    panels = iter(axes)
    for column in histories:
        draw_history(next(panels), series, column, parameters)
    axes[0].legend(frameon=False)
    if flow:
        draw_flow(next(panels), plotting.read_table(folder / "flow.csv"), summary)
    if loops:
        draw_potential(next(panels), results, parameters["size"].count("x") + 1)
    for unused in panels:
        unused.set_visible(False)
    plotting.save(figure, folder)


if __name__ == "__main__":
    run = Path(sys.argv[1])
    (plot_scan if (run / "scan.csv").exists() else plot_run)(run)
