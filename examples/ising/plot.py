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


def critical_point(folder: Path, table: plotting.Table) -> dict[str, Any]:
    """The scan's Tc/|J| and nu, with the rows that they describe; empty if it has found none."""
    found = plotting.read_summary(folder)["results"]
    tc = found.get("critical_temperature_over_coupling", found.get("critical_temperature", {}))
    if tc.get("value") is None:
        return {}
    rows = (table["coupling"] != 0) & ((table["field"] == 0) | (len(set(table["field"])) == 1))
    unit = 1 if "critical_temperature_over_coupling" in found else abs(table["coupling"][rows][0])
    return {"tc": tc["value"] / unit, "error": tc["error"] / unit, "nu": found["nu"], "rows": rows}


def draw_collapse(panels: list[Any], table: plotting.Table, critical: dict[str, Any]) -> None:
    """The crossing of the Binder cumulants, and the collapse of those and of xi/L."""
    tc, nu = critical["tc"], critical["nu"]["value"]
    table = {name: column[critical["rows"]] for name, column in table.items()}
    binder = next(filter(table.__contains__, ("overlap_binder", "staggered_binder", "binder")))
    t = table["temperature"] / abs(table["coupling"])
    side = np.array([min(map(int, size.split("x"))) for size in table["size"]])
    x = (t / tc - 1) * side ** (1 / nu)
    # Scaling holds only near Tc. On a coarse grid, show at least three points of each size.
    reach = max(3, *(np.sort(abs(x[side == length]))[:3][-1] for length in set(side)))
    for length in sorted(set(side)):
        rows = np.flatnonzero((side == length) & (abs(x) <= reach))
        rows = rows[np.argsort(t[rows])]
        for panel, across, name in zip(panels, (t, x, x), (binder, binder, "xi/L")):
            panel.errorbar(across[rows], table[name][rows], table[name + "_error"][rows],
                           fmt="o:" if across is t else "o", markersize=4, label=f"L = {length}")
            panel.set(xlabel="T/|J|" if across is t else r"$(T/T_c - 1)\,L^{1/\nu}$", ylabel=name)
    panels[0].axvspan(tc - critical["error"], tc + critical["error"], color="gray", alpha=0.5)
    doubt = "" if critical["nu"]["reliable"] else " (not reliable)"
    panels[0].set_title(f"crossing: Tc/|J| = {tc:.5g} ± {critical['error']:.2g}")
    panels[1].set_title(f"collapse: ν = {nu:#.3g} ± {critical['nu']['error']:.2g}{doubt}")
    panels[1].legend(frameon=False, fontsize="small")


def plot_scan(folder: Path, parameters: dict[str, Any]) -> None:
    table = plotting.read_table(folder / "scan.csv")
    # xi is measured along the last axis. Curves of xi/L for different L cross at Tc.
    last_side = np.array([float(str(size).split("x")[-1]) for size in table["size"]])
    glass = "overlap_binder" in table
    length = "spin_glass_correlation_length" if glass else "correlation_length"
    for suffix in ("", "_error"):
        table["xi/L" + suffix] = table[length + suffix] / last_side
    results = ["energy", "specific_heat", "binder", "abs_magnetization", "susceptibility",
               "xi/L", "magnetization", "susceptibility_signed",
               "staggered_magnetization"]
    if glass:
        results = ["energy", "specific_heat", "overlap_binder", "overlap_squared", "link_overlap",
                   "xi/L", "abs_magnetization", "susceptibility", "binder"]
    elif all(table["coupling"] < 0):
        results = ["energy", "specific_heat", "staggered_binder", "staggered_magnetization",
                   "staggered_susceptibility", "xi/L", "magnetization",
                   "susceptibility_signed", "abs_magnetization"]
    torus = not (glass or "geometry" in parameters or "boundary" in parameters)
    solved = {(size, j) for size, j, h in zip(table["size"], table["coupling"], table["field"])
              if torus and str(size).count("x") == 1 and j != 0 and h == 0}
    critical = critical_point(folder, table)
    figure, axes = plotting.new_figure(4 if critical else 3, 3,
                                       f"Ising {'glass' if glass else 'model'}, per spin")
    if critical:
        draw_collapse(axes[-3:], table, critical)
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
    if any(table["xi/L"] > 1):
        panels["xi/L"].set_yscale("symlog", linthresh=0.1, linscale=0.5)
    panels["xi/L"].set_ylabel(f"{length} / L")
    axes[0].legend(frameon=False, fontsize="small")
    plotting.save(figure, folder)


def mean_series(folder: Path) -> plotting.Table:
    """The series of a run, averaged over its replicas."""
    series = plotting.read_table(folder / "series.csv")
    _, row, count = np.unique(series["step"], return_inverse=True, return_counts=True)
    return {name: np.bincount(row, column) / count for name, column in series.items()}


def draw_spins(panel: Any, spins: plotting.Column, extent: list[float], title: str) -> None:
    square = 0.1 < extent[1] / extent[3] < 10
    panel.imshow(spins, cmap="bone_r", vmin=-1, vmax=1.3, origin="lower", extent=extent,
                 aspect="equal" if square else "auto")
    panel.set(xlabel="x", ylabel="y", title=title)


def draw_final_spins(panel: Any, folder: Path) -> None:
    with h5py.File(folder / "fields.h5", "r") as fields:
        extent = [0, fields["spins/x_edges"][-1],
                  0, fields["spins/y_edges"][-1] if "spins/y_edges" in fields else 1]
        draw_spins(panel, np.atleast_2d(fields["spins/values"][:]), extent,
                   "final spins; dark is up")


def draw_snapshot(panel: Any, file: Path, size: str) -> None:
    """The plane z = t = 0, or a corner of it if it is large."""
    width, height = (min(int(side), 2048) for side in f"{size}x1".split("x")[:2])
    spins = np.loadtxt(file, usecols=range(width), max_rows=height, skiprows=1, ndmin=2)
    draw_spins(panel, spins, [0, width, 0, height], f"step {int(file.stem)}")


def draw_loop(panels: list[Any], series: plotting.Table, label: str) -> None:
    """The magnetisation against the field, with arrows along the loop, and against the step."""
    h, m = series["field"], series["magnetization"]
    line, = panels[0].plot(h, m, label=label)
    crossings = np.flatnonzero((m[:-1] > 0) != (m[1:] > 0))
    for i in crossings[:2 if len(crossings) < 20 else 0]:  # more are only noise
        panels[0].plot((h[i] + h[i + 1]) / 2, 0, "v" if m[i] > 0 else "^", color=line.get_color())
    panels[0].set(xlabel="field", ylabel="magnetization")
    panels[1].plot(series["step"], m)
    panels[1].set(xlabel="step", ylabel="magnetization")


def draw_growth(panels: list[Any], series: plotting.Table, label: str) -> None:
    """The domain length against the step, and the energy against whichever changes."""
    panels[0].plot(series["step"][1:], series["domain_length"][1:], label=label)
    panels[0].set(xlabel="step", ylabel="domain_length")
    across = "temperature" if len(set(series["temperature"])) > 3 else "step"
    panels[1].plot(series[across], series["energy"])
    panels[1].set(xlabel=across, ylabel="energy")
    if across == "step" and len(series["step"]) > 1:
        panels[0].set(xscale="log", yscale="log")
        panels[1].set_xscale("symlog", linthresh=1)
        panels[1].set_xlim(left=0)


def plot_protocol(folder: Path, parameters: dict[str, Any]) -> None:
    """A run or a scan under a schedule: a hysteresis loop, or the growth of domains."""
    points = sorted(path.parent for path in folder.glob("points/*/series.csv"))
    parts = [path.name.split(",") for path in points]
    labels = [", ".join(part for part in own if not all(part in other for other in parts))
              for own in parts]
    runs = dict(zip(labels, points)) or {"simulation": folder}
    files = sorted((folder / "snapshots").glob("[0-9]*.txt"), key=lambda file: int(file.stem))
    files = [files[i] for i in sorted(set(np.linspace(0, len(files) - 1, 6, dtype=int))) if files]
    title = ", ".join(f"{name} = {str(parameters[name])[:50]}"
                      for name in ("size", "temperature", "temperature_schedule", "field_schedule")
                      if parameters.get(name) and not isinstance(parameters[name], list))
    figure, axes = plotting.new_figure(1 + (len(files) + 2) // 3, 3, "Ising: " + title)

    loops = "field_schedule" in parameters
    final_spins = not (points or files or loops)
    for label, run in runs.items():
        series = mean_series(run)
        (draw_loop if loops else draw_growth)(axes, series, label)
        if not final_spins:
            name = "field" if loops else "magnetization"
            axes[2].plot(series["step"], series[name])
            axes[2].set(xlabel="step", ylabel=name)
    if axes[0].get_xscale() == "log":
        t, length = series["step"][1:], series["domain_length"][1:]
        middle = np.searchsorted(t, np.sqrt(t[0] * t[-1]))
        axes[0].plot(t, 1.3 * length[middle] * np.sqrt(t / t[middle]), "--", color="black",
                     linewidth=0.8, label="$t^{1/2}$")
    if len(axes[0].get_legend_handles_labels()[1]) > 1:
        axes[0].legend(frameon=False, fontsize="small",
                       loc="lower right" if loops else "upper left")
    if final_spins:
        draw_final_spins(axes[2], folder)
    for panel, file in zip(axes[3:], files):
        draw_snapshot(panel, file, parameters["size"])
    for panel in axes[3 + len(files):]:
        panel.set_visible(False)
    plotting.save(figure, folder)


def plot_run(folder: Path) -> None:
    summary = plotting.read_summary(folder)
    parameters = summary["parameters"]
    title = ", ".join(f"{name} = {parameters[name]}"
                      for name in ("size", "temperature", "coupling", "field", "algorithm"))
    figure, (energy, lattice, order, spread) = plotting.new_figure(2, 2, "Ising: " + title)

    series = plotting.read_table(folder / "series.csv")
    name = "magnetization" if parameters["coupling"] >= 0 else "staggered_magnetization"
    if "overlap_squared" in series:  # a glass, whose series has the means over its lattices
        name = "overlap_squared"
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

    draw_final_spins(lattice, folder)
    plotting.save(figure, folder)


def main(folder: Path) -> None:
    parameters = plotting.read_summary(folder)["parameters"]
    if "temperature_schedule" in parameters or "field_schedule" in parameters:
        plot_protocol(folder, parameters)
    elif (folder / "scan.csv").exists():
        plot_scan(folder, parameters)
    else:
        plot_run(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
