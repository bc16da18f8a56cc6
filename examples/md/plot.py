"""Draws FOLDER/plot.png for a run or a scan of ergodyn-md: python3 plot.py FOLDER"""
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np

import plotting

Summary = dict[str, Any]

# The units that are not reduced, for the labels.
UNITS = {"real": {"length": "Å", "time": "fs", "viscosity": "poise"},
         "metal": {"length": "Å", "time": "ps", "viscosity": "poise"}}


def label(summary: Summary, name: str, unit: str) -> str:
    """Returns an axis's label. `unit` is a format such as "1/{length}"."""
    units = UNITS.get(summary["parameters"].get("units"))
    return f"{name} ({unit.format(**units)})" if units else name


def result_title(summary: Summary, symbol: str, name: str) -> str:
    """Returns a result with its error, or nothing if the run has no value for it."""
    result = summary["results"].get(name) or {}
    if result.get("value") is None or result.get("error") is None:
        return ""
    doubt = "" if result["reliable"] else ", not reliable"
    return f"{symbol} = {result['value']:.4g} ± {result['error']:.2g}{doubt}"


def draw_curves(axes: Any, table: plotting.Table, across: str, stem: str) -> None:
    """Draws the column `stem` and those of the atom types, each in a band of one error."""
    names = [name for name in table if name.startswith(stem) and not name.endswith("_error")]
    for name in names:
        types = name.removeprefix(stem).split("_")[1:]
        value, error = table[name], table[name + "_error"]
        (line,) = axes.plot(table[across], value, linewidth=1.2,
                            label="–".join(types) if types else "all")
        axes.fill_between(table[across], value - error, value + error, color=line.get_color(),
                          alpha=0.25, linewidth=0)
    if len(names) > 1:
        axes.legend(title="types", frameon=False, fontsize="small", ncol=1 + len(names) // 8)


def draw_radial(axes: Any, table: plotting.Table, summary: Summary) -> None:
    draw_curves(axes, table, "r", "g")
    axes.set(xlabel=label(summary, "r", "{length}"), ylabel="g(r)")


def draw_structure_factor(axes: Any, table: plotting.Table, summary: Summary) -> None:
    draw_curves(axes, table, "q", "structure_factor")
    axes.set(xlabel=label(summary, "q", "1/{length}"), ylabel="S(q)")


def draw_profile(axes: Any, table: plotting.Table, summary: Summary) -> None:
    draw_curves(axes, table, "position", "density")
    axes.set(xlabel=label(summary, summary["parameters"]["interface_axis"], "{length}"),
             ylabel=label(summary, "number density", "1/{length}³"),
             title=result_title(summary, "γ", "surface_tension"))


def draw_displacement(axes: Any, table: plotting.Table, summary: Summary) -> None:
    draw_curves(axes, table, "time", "mean_squared_displacement")
    moves = np.any(table["mean_squared_displacement"] > 0)
    axes.set(xlabel=label(summary, "lag", "{time}"), xscale="log",
             ylabel=label(summary, "mean squared displacement", "{length}²"),
             yscale="log" if moves else "linear",
             title=result_title(summary, "D", "diffusion_constant"))


def draw_scattering(axes: Any, table: plotting.Table, summary: Summary) -> None:
    draw_curves(axes, table, "time", "self_scattering")
    axes.set(xlabel=label(summary, "lag", "{time}"), xscale="log", ylabel="$F_s(q, t)$",
             title=f"q = {summary['results']['wave_number']['value']:.3g}")


def draw_viscosity(axes: Any, table: plotting.Table, summary: Summary) -> None:
    """Draws the running integral, up to where its noise would hide the plateau."""
    value, error = table["viscosity"], table["viscosity_error"]
    rows = np.cumsum(error > 0.3 * np.maximum.accumulate(value)) == 0
    rows = (rows if rows.sum() > 2 else True) & (table["time"] > 0)
    draw_curves(axes, {name: column[rows] for name, column in table.items()}, "time", "viscosity")
    reported = summary["results"]["viscosity"]["value"]
    if reported is not None:
        axes.axhline(reported, color="gray", linewidth=0.8, linestyle="--")
    axes.set(xlabel=label(summary, "lag", "{time}"), xscale="log",
             ylabel=label(summary, "Green–Kubo integral", "{viscosity}"),
             title=result_title(summary, "η", "viscosity"))


PANELS: list[tuple[str, Callable[[Any, plotting.Table, Summary], None]]] = [
    ("radial_distribution", draw_radial), ("structure_factor", draw_structure_factor),
    ("density_profile", draw_profile), ("displacement", draw_displacement),
    ("displacement", draw_scattering), ("stress_correlation", draw_viscosity)]


def new_panels(count: int, title: str) -> tuple[Any, list[Any]]:
    """Returns a figure with so many panels, in two or three columns."""
    columns = 2 if count == 4 else 3
    figure, axes = plotting.new_figure(-(-count // columns), columns, title)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def plot_scan(folder: Path) -> None:
    """Draws the energy, the pressure (or for npt the density), the drift and any D, η or γ."""
    table = plotting.read_table(folder / "scan.csv")
    parameters = ["set_temperature", "set_pressure", "dt", "cells"]
    npt = "set_pressure" in table
    parameters += ["set_density"] if npt else ["density"]
    results = ["potential_energy", "density" if npt else "pressure", "energy_drift"]
    results += [name for name in ("diffusion_constant", "viscosity", "surface_tension")
                if name in table and np.isfinite(table[name]).any()]
    figure, axes = new_panels(len(results), "Molecular dynamics")
    for panel, result in zip(axes, results):
        table.setdefault(result + "_error", np.zeros_like(table[result]))
        plotting.draw_scan(panel, table, parameters, result)
    axes[0].legend(frameon=False, fontsize="small")
    plotting.save(figure, folder)


def read_tables(folder: Path) -> dict[str, plotting.Table]:
    """Returns the tables of the run's analyses that have rows, by name."""
    paths = {name: folder / f"{name}.csv" for name, _ in PANELS}
    tables = {name: plotting.read_table(path) for name, path in paths.items() if path.exists()}
    return {name: table for name, table in tables.items() if len(next(iter(table.values()))) > 0}


def mean_over_replicas(series: plotting.Table, replicas: int) -> plotting.Table:
    """Returns a series with one row for each step."""
    return {name: column.reshape(-1, replicas).mean(axis=1) for name, column in series.items()}


def plot_run(folder: Path) -> None:
    """Draws the time series of one run, its g(r), and the tables of its analyses."""
    summary = plotting.read_summary(folder)
    parameters = summary["parameters"]
    tables = read_tables(folder)
    panels = [(tables[name], draw) for name, draw in PANELS if name in tables]
    # Without their tables, g(r) and the displacement come from the engine's own measurements.
    missing = {"radial_distribution", "displacement"} - set(tables)
    figure, axes = new_panels(
        3 + len(missing) + len(panels),
        f"{parameters['atoms']} atoms, {parameters['potential']}, {parameters['ensemble']}")
    series = mean_over_replicas(plotting.read_table(folder / "series.csv"),
                                parameters.get("replicas", 1))
    time = label(summary, "time", "{time}")
    panel = axes.pop(0)
    for column in ("potential_energy", "kinetic_energy", "energy"):
        panel.plot(series["time"], series[column] - series[column][0], label=column)
    panel.set(xlabel=time, ylabel="change since the start")
    panel.legend(frameon=False)
    panel = axes.pop(0)
    panel.plot(series["time"], series["temperature"])
    panel.set(xlabel=time, ylabel="temperature")
    panel = axes.pop(0)
    response = "density" if parameters["ensemble"] == "npt" else "pressure"
    panel.plot(series["time"], series[response])
    panel.set(xlabel=time, ylabel=response)
    if "radial_distribution" in missing:
        panel = axes.pop(0)
        with h5py.File(folder / "fields.h5", "r") as fields:
            radial = fields["radial_distribution"]
            panel.stairs(radial["values"][:], radial["r_edges"][:], baseline=None)
        panel.set(xlabel=label(summary, "r", "{length}"), ylabel="g(r)")
    if "displacement" in missing:
        panel = axes.pop(0)
        panel.plot(series["time"], series["mean_squared_displacement"])
        panel.set(xlabel=time, ylabel=label(summary, "mean squared displacement", "{length}²"))
    for panel, (table, draw) in zip(axes, panels):
        draw(panel, table, summary)
    plotting.save(figure, folder)


if __name__ == "__main__":
    run = Path(sys.argv[1])
    (plot_scan if (run / "scan.csv").exists() else plot_run)(run)
