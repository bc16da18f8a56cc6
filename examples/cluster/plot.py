"""Draws FOLDER/plot.png for a run or a scan of ergodyn-cluster: python3 plot.py FOLDER"""
import sys
from pathlib import Path

import h5py
import numpy as np

import plotting


def plot_scan(folder: Path) -> None:
    table = plotting.read_table(folder / "scan.csv")
    figure, axes = plotting.new_figure(1, 3, "Star clusters")
    parameters = ["stars", "w0", "set_binaries", "star_radius", "deflection", "mass_loss",
                  "virial_radius", "galactic_radius", "metallicity"]
    results = (("mass_msun", "half_mass_radius_pc", "black_holes") if "black_holes" in table
               else ("collapse_time", "half_mass_radius", "core_radius"))
    for panel, result in zip(axes, results):
        table[result + "_error"] = np.zeros_like(table[result])
        plotting.draw_scan(panel, table, parameters, result)
    axes[0].legend(frameon=False, fontsize="small")
    plotting.save(figure, folder)


def plot_life(folder: Path, title: str, series: plotting.Table) -> None:
    """The life of a cluster with stellar evolution, and its light at the end."""
    figure, axes = plotting.new_figure(2, 3, title)
    # The last row of the series can lie many steps before the end.
    results = plotting.read_summary(folder)["results"]
    for name in series.keys() - {"step"}:
        last = results.get(name) or results["final_" + name]
        series[name] = np.append(series[name], last["value"])
    curves = {
        "mass, in solar masses": {"mass_msun": "cluster", "black_hole_mass_msun": "black holes"},
        "radius, in pc": {"half_mass_radius_pc": "half-mass", "core_radius_pc": "core",
                          "half_light_radius_pc": "half-light, projected"},
        "stars in the cluster": {name: name.replace("_", " ") for name in
                                 ("binaries", "white_dwarfs", "neutron_stars", "black_holes")},
        "events so far": {"supernovae": "supernovae", "collisions": "collisions",
                          "black_hole_mergers": "black-hole mergers",
                          "escaped_black_hole_mergers": "black-hole mergers after escape"}}
    for panel, (quantity, labels) in zip(axes, curves.items()):
        for name, label in labels.items():
            panel.plot(series["time_myr"], series[name], linewidth=0.8, label=label)
        panel.set(xlabel="time, in Myr", ylabel=quantity)
        panel.set_xscale("symlog", linthresh=1, linscale=0.3)
        if not quantity.startswith(("mass", "radius")):
            panel.set_yscale("symlog", linthresh=1, linscale=0.3)
        panel.set(xlim=(0, None), ylim=(0, None))
        panel.legend(edgecolor="none", fontsize="small")

    profiles = {"surface_brightness": "brightness at the end, in suns per pc²",
                "velocity_dispersion": "dispersion at the end, in km/s"}
    with h5py.File(folder / "fields.h5", "r") as fields:
        edges = fields["surface_brightness/log_projected_radius_edges"][:]
        radius = 10 ** ((edges[1:] + edges[:-1]) / 2)
        shown = (fields["surface_brightness/values"][:] > 0) & (radius > 0.01)
        for panel, (name, quantity) in zip(axes[4:], profiles.items()):
            panel.semilogx(radius[shown], fields[name + "/values"][:][shown], ".-", linewidth=0.8)
            panel.set(xlabel="projected radius, in pc", ylabel=quantity)
    if shown.any():
        axes[4].set(yscale="log")
    plotting.save(figure, folder)


def plot_run(folder: Path) -> None:
    parameters = plotting.read_summary(folder)["parameters"]
    title = f"{parameters['stars']} stars, {parameters['start']}"
    series = plotting.read_table(folder / "series.csv")
    if "black_holes" in series:
        plot_life(folder, title, series)
        return
    figure, axes = plotting.new_figure(2, 2, title)
    time, time_label = series["time"], "time, in initial half-mass relaxation times"
    if "time_myr" in series:
        time, time_label = series["time_myr"], "time, in Myr"
    for name in reversed(series):
        if name.startswith("lagrange_"):
            axes[0].plot(time, series[name], linewidth=0.8,
                         label=f"{100 * float(name.split('_')[1]):g}%")
    axes[0].plot(time, series["core_radius"], "k", linewidth=0.8, label="core")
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
        axes[2].plot(time, series[name], linewidth=0.8, label=name)
    for name in ("core_objects", "binaries", "encounters", "collisions"):
        axes[3].plot(time, series[name], linewidth=0.8, label=name)
    axes[3].set(yscale="symlog", ylim=(0, None))
    for panel in axes[2:]:
        panel.set(xlabel=time_label)
        panel.legend(frameon=False, fontsize="small")
    plotting.save(figure, folder)


if __name__ == "__main__":
    run = Path(sys.argv[1])
    (plot_scan if (run / "scan.csv").exists() else plot_run)(run)
