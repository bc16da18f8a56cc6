"""Draws FOLDER/plot.png for a run or a scan of ergodyn-fclse: python3 plot.py FOLDER"""
import sys
from pathlib import Path
from typing import Any, Optional

import numpy as np

import plotting

STAGES = {1: "fitting the Jastrow factor", 2: "function of order 0, during the fit",
          3: "on fresh points"}
AXES = ["order", "bond", "gamma", "state", "spin", "charge"]


def title_of(summary: dict[str, Any]) -> str:
    elements = [atom.split()[0] for atom in summary["parameters"]["atoms"].split(";")]
    return "FC-LSE: " + "".join(f"{name}{elements.count(name) if elements.count(name) > 1 else ''}"
                                for name in dict.fromkeys(elements))


def exact_energy(folder: Path) -> Any:
    return plotting.read_summary(folder)["results"]["energy"].get("exact")


def mark_exact(axes: Any, exact: Optional[float]) -> None:
    if exact is not None:
        axes.axhline(exact, color="black", linewidth=0.8, label="exact")
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.set(ylabel="energy (hartree)")


def plot_run(folder: Path) -> None:
    figure, (whole, fresh) = plotting.new_figure(1, 2, title_of(plotting.read_summary(folder)))
    series = plotting.read_table(folder / "series.csv")
    block = plotting.read_summary(folder)["parameters"]["block"]
    for stage, label in STAGES.items():
        rows = (series["stage"] == stage) & (series["stage_points"] > 0)
        if stage == 3 and rows.any():  # if the fit was extended, show only the last fresh points
            rows &= series["step"] >= series["step"][-1] - series["stage_points"][-1] / block
        for axes, across in ((whole, "step"), (fresh, "stage_points"))[:2 if stage == 3 else 1]:
            if rows.any():
                axes.errorbar(series[across][rows], series["stage_energy"][rows],
                              series["stage_error"][rows], fmt=".", color=f"C{stage}", label=label)
    for axes, label in ((whole, "blocks"), (fresh, "fresh points")):
        mark_exact(axes, exact_energy(folder))
        axes.set(xlabel=label)
    whole.legend(frameon=False, fontsize="small")
    plotting.save(figure, folder)


def plot_scan(folder: Path) -> None:
    figure, (energy, errors) = plotting.new_figure(1, 2, title_of(plotting.read_summary(folder)))
    table = plotting.read_table(folder / "scan.csv")
    across = plotting.draw_scan(energy, table, AXES, "energy")
    plotting.draw_scan(errors, table, AXES, "h_square_error", color="C1")
    known = {exact_energy(path.parent) for path in folder.glob("points/*/summary.json")}
    exact = known.pop() if len(known) == 1 else None
    mark_exact(energy, exact)
    errors.set(yscale="log", ylabel="H-square error (hartree²)")
    if across == "order":
        for axes in (energy, errors):
            axes.set_xticks(np.unique(table["order"]))
    if across == "order" and exact is not None:
        scale = max(float(np.min(table["energy_error"])), 1e-15)
        energy.clear()
        energy.set_yscale("symlog", linthresh=10 ** np.ceil(np.log10(scale)))
        plotting.draw_scan(energy, {**table, "energy": table["energy"] - exact}, AXES, "energy")
        energy.axhline(0, color="black", linewidth=0.8)
        energy.set(ylabel="energy above the exact one (hartree)", xticks=np.unique(table["order"]))
    if across == "bond":
        for axes in (energy, errors):
            axes.set(xlabel="bond (bohr)")
    energy.legend(frameon=False, fontsize="small")
    plotting.save(figure, folder)


if __name__ == "__main__":
    run = Path(sys.argv[1])
    (plot_scan if (run / "scan.csv").exists() else plot_run)(run)
