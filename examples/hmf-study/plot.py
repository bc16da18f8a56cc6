"""Draws FOLDER/plot.png for a study of ergodyn-hmf-study: python3 plot.py FOLDER"""
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

import plotting
from plotting import Table


@dataclass
class Part:
    """Reads the output of one part of a study, and hands out the panels to draw it in."""
    name: str
    folder: Path
    summary: dict[str, Any]
    axes: Iterator[Any]

    def parameter(self, name: str) -> Any:
        return self.summary["parameters"].get(f"{self.name}.{name}")

    def result(self, name: str) -> float:
        value = self.summary["results"][name]["value"]
        return np.nan if value is None else float(value)

    def table(self, suffix: str = "") -> Table:
        return plotting.read_table(self.folder / f"{self.name}{suffix}.csv", sys.maxsize)

    def runs(self) -> Table:
        table = plotting.read_table(self.folder / "runs.csv", sys.maxsize)
        return rows(table, table["part"] == self.name)

    def field(self, name: str) -> Table:
        with h5py.File(self.folder / "fields.h5", "r") as fields:
            return {key: values[:] for key, values in fields[name].items()}

    def panel(self, figure: str, **labels: Any) -> Any:
        """The next axes, titled with the thesis's figure and the size that was run."""
        sizes, seeds = self.parameter("particles"), self.parameter("seeds")
        words = [f"N = {sizes[0]}" if len(sizes) == 1 else f"N = {min(sizes)} to {max(sizes)}"]
        if not self.parameter("stops_with_stage"):
            words.append(f"t = {self.parameter('time'):g}")
        words += [f"{seeds} seeds"] if seeds > 1 else []
        axes = next(self.axes)
        lead = f"{figure}, {self.parameter('size')}: " if figure else ""
        axes.set_title(lead + ", ".join(words), fontsize="medium")
        axes.set(**labels)
        return axes


def rows(table: Table, chosen: Any) -> Table:
    return {name: column[chosen] for name, column in table.items()}


def groups(table: Table, *names: str) -> Iterator[Table]:
    """Splits a table into the rows that agree in the named columns."""
    _, group = np.unique(np.stack([table[name] for name in names], 1), axis=0, return_inverse=True)
    for one in range(group.max() + 1):
        yield rows(table, group.ravel() == one)


def legend(axes: Any) -> None:
    axes.legend(frameon=False, fontsize="small")


def draw_grid(axes: Any, table: Table, column: str, label: str) -> None:
    """Draws a column as a colour map over M0 and e."""
    across, x = np.unique(table["m0"], return_inverse=True)
    up, y = np.unique(table["energy"], return_inverse=True)
    values = np.full((len(up), len(across)), np.nan)
    values[y, x] = table[column]
    axes.figure.colorbar(axes.pcolormesh(across, up, values, shading="nearest"), ax=axes,
                         label=label)


def draw_traces(axes: Any, table: Table, *names: str, **style: Any) -> None:
    for trace in groups(table, *names):
        label = ", ".join(f"{name} = {trace[name][0]:g}" for name in names)
        axes.semilogx(trace["time"][1:], trace["magnetization"][1:], label=label, **style)


def plot_map(part: Part) -> None:
    table, montage = part.table(), part.field("montage")["values"]
    across, x = np.unique(table["m0"], return_inverse=True)
    up, y = np.unique(table["energy"], return_inverse=True)
    tiles = np.zeros((len(up), montage.shape[1], len(across), montage.shape[2]))
    phases = np.exp(2j * np.pi * (np.arange(montage.shape[2]) + 0.5) / montage.shape[2])
    for i, f in enumerate(montage):
        # Rotate the ring so that the magnetization points to the middle of the tile.
        f = np.roll(f, -round(np.angle(-f.sum(axis=0) @ phases) / (2 * np.pi) * len(phases)), 1)
        tiles[y[i], :, x[i]] = f / (np.percentile(f[f > 0], 95) if f.any() else 1)
    axes = part.panel("3.1", xlabel="M₀; a tile is centred on M", ylabel="e; a tile has |p| < 2")
    axes.imshow(tiles.reshape(len(up) * montage.shape[1], -1), origin="lower", cmap="bone_r",
                vmin=0, vmax=1, aspect="auto", extent=(-.5, len(across) - .5, -.5, len(up) - .5))
    for axis, values in ((axes.xaxis, across), (axes.yaxis, up)):
        ticks = range(len(values) - 1, -1, -max(1, len(values) // 5))
        axis.set_ticks(ticks, [f"{values[i]:g}" for i in ticks])

    axes = part.panel("3.2", xlabel="M₀", ylabel="e")
    draw_grid(axes, table, "magnetization", "M")
    line = part.table("-transition")
    axes.plot(line["m0"], line["energy"], color="red", label="Lynden-Bell's transition")
    axes.plot(part.result("tricritical_m0"), part.result("tricritical_energy"), "o", color="red",
              label="tricritical point")
    axes.legend(fontsize="small", loc="lower left")

    for theory, name in (("lynden_bell", "Lynden-Bell"), ("core_halo", "core and halo")):
        axes = part.panel("", xlabel=f"M of {name}", ylabel="M, over the second half")
        dots = axes.scatter(table[theory], table["late_magnetization"], c=table["m0"], s=10)
        axes.figure.colorbar(dots, ax=axes, label="M₀")
        axes.plot([0, 1], [0, 1], color="black", linewidth=0.7)


def plot_relaxation(part: Part) -> None:
    axes = part.panel("3.3", xlabel="t", ylabel="M, in bins of log t", yscale="log")
    draw_traces(axes, part.table("-traces"), "replica", linewidth=0.8)
    axes.axhline(part.result("equilibrium_level"), color="black", linestyle="--", linewidth=1)


def plot_clusters(part: Part) -> None:
    stages = dict(zip(("early", "late"), part.parameter("snapshots")))
    axes = part.panel("3.7", xlabel="p", ylabel="ρ(p)")
    for stage, time in stages.items():
        f = part.field(f"{stage}_momenta")
        axes.stairs(f["values"], f["p_edges"], label=f"t = {time:g}")
    legend(axes)
    for (stage, time), figure in zip(stages.items(), ("3.8", "3.9")):
        f = part.field(f"{stage}_phase_space")
        axes = part.panel(figure, xlabel="q", ylabel="p")
        mesh = axes.pcolormesh(f["q_edges"], f["p_edges"], f["values"], cmap="bone_r")
        axes.figure.colorbar(mesh, ax=axes, label=f"f at t = {time:g}")
    windows, spectra = part.table("-windows"), part.table("-spectra")
    for stage, figure in zip(stages, ("3.10", "3.11")):
        window = rows(windows, windows["stage"] == stage)
        part.panel(figure, xlabel="t", ylabel="Mx").plot(window["time"], window["mx"], linewidth=.6)
    for stage in stages:
        spectrum = rows(spectra, (spectra["stage"] == stage) & (spectra["frequency"] < 0.2))
        axes = part.panel("", xlabel="frequency", ylabel=f"amplitude, {stage}")
        for column, label in (("mx", "Mx"), ("magnetization", "|M|")):
            axes.plot(spectrum["frequency"], spectrum[column], linewidth=0.8, label=label)
        legend(axes)


def plot_lifetimes(part: Part) -> None:
    by_size = part.name != "energy"
    across = "particles" if by_size else "energy"
    axes = part.panel(part.parameter("figures"), xlabel="N" if by_size else "e", yscale="log",
                      ylabel="lifetime of the " + ("early" if part.name == "early" else "late")
                      + " stage", xscale="log" if by_size else "linear")
    table = part.table()
    x = table[across]
    for fitted, fill in ((1, "full"), (0, "none")):
        some = rows(table, table["fitted"] == fitted)
        axes.errorbar(some[across], some["lifetime"], some["lifetime_error"], fmt="o", color="C0",
                      markersize=4, capsize=2, fillstyle=fill)
    exponent, offset = part.result(f"{part.name}_exponent"), part.result(f"{part.name}_log_factor")
    axes.plot(x, np.exp(offset + exponent * (np.log(x) if by_size else x)), color="black",
              linewidth=1, label=f"exponent {exponent:.3g}")
    if not np.isfinite(table["lifetime"]).any():
        axes.set(xscale="linear", yscale="linear")
    legend(axes)
    axes = part.panel("", xlabel="t", ylabel="M, over the seeds")
    draw_traces(axes, part.table("-traces"), across, linewidth=0.8)
    legend(axes)


def plot_spread(part: Part) -> None:
    runs = part.runs()
    part.panel("3.12", xlabel="M₀", ylabel=f"M at e = {runs['energy'][0]:g}").plot(
        runs["m0"], runs["magnetization"], ".", markersize=3)


def plot_sigma(part: Part) -> None:
    draw_grid(part.panel("3.13", xlabel="M₀", ylabel="e"), part.table(), "sigma", "σ of M")


def plot_fork(part: Part) -> None:
    table = part.table("-traces")
    axes = part.panel("3.14", xlabel="t", ylabel="M")
    later = rows(table, table["time"] > 0)
    axes.plot(later["time"], later["magnetization"], ".", color="silver", markersize=1.5)
    draw_traces(axes, rows(table, table["replica"] < 5), "replica", linewidth=0.8)


def plot_moments(part: Part) -> None:
    runs = part.runs()
    for figure, column, label in (("3.15", "m0", "M₀"), ("3.16", "mu4", "μ₄")):
        axes = part.panel(figure, xlabel="μ₂", ylabel=label, xscale="log",
                          yscale="log" if column == "mu4" else "linear")
        for one in groups(runs, "energy"):
            axes.plot(one["mu2"], one[column], ".", markersize=4, label=f"e = {one['energy'][0]:g}")
        legend(axes)
    energy = runs["energy"][np.argmin(abs(runs["energy"] - 0.7))]
    one = rows(runs, runs["energy"] == energy)
    axes = part.panel("3.17", xlabel="μ₂", ylabel=f"μ₄ at e = {energy:g}")
    axes.figure.colorbar(axes.scatter(one["mu2"], one["mu4"], c=one["magnetization"], s=12),
                         ax=axes, label="M")
    densities = part.table("-densities")
    states = list(groups(rows(densities, densities["energy"] == energy), "m0", "replica"))
    axes = part.panel("", xlabel="h", ylabel=f"f(h) at e = {energy:g}")
    for state in states[::max(1, len(states) // 5)]:
        axes.plot(state["h"], state["area_density"], label=f"M₀ = {state['m0'][0]:g}")
    legend(axes)


def plot_scan(part: Part) -> None:
    draw_traces(part.panel("", xlabel="t", ylabel="M"), part.table("-traces"), "energy", "m0",
                "particles", "replica", linewidth=0.6)
    runs = part.runs()
    axes = part.panel("", xlabel="e", ylabel="M, over the second half")
    axes.figure.colorbar(axes.scatter(runs["energy"], runs["late_magnetization"], c=runs["m0"]),
                         ax=axes, label="M₀")


# For each part, the number of panels and the function that draws them.
PANELS: dict[str, tuple[int, Callable[[Part], None]]] = {
    "map": (4, plot_map), "relaxation": (1, plot_relaxation), "clusters": (7, plot_clusters),
    "early": (2, plot_lifetimes), "late": (2, plot_lifetimes), "energy": (2, plot_lifetimes),
    "spread": (1, plot_spread), "sigma": (1, plot_sigma), "fork": (1, plot_fork),
    "moments": (4, plot_moments), "scan": (2, plot_scan)}


def main(folder: Path) -> None:
    summary = plotting.read_summary(folder)
    names = [name for name in PANELS if f"{name}.time" in summary["parameters"]]
    count = sum(PANELS[name][0] for name in names)
    columns = min(count, 2)
    figure, panels = plotting.new_figure(-(-count // columns), columns,
                                         "HMF: " + summary["parameters"]["study"])
    if names == ["map"]:  # for the montage
        figure.set_size_inches(15, 12)
    axes = iter(panels)
    for name in names:
        PANELS[name][1](Part(name, folder, summary, axes))
    for spare in axes:
        spare.set_visible(False)
    plotting.save(figure, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
