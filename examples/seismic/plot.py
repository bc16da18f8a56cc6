"""Draws FOLDER/plot.png for a run or a scan of ergodyn-seismic: python3 plot.py FOLDER"""
import csv
import sys
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import h5py
import numpy as np
from matplotlib.colors import LogNorm

import plotting

MAX_LABELS = 12  # more stations than this are not named
MAX_TRACES = 60  # in the record section
UNITS = {"displacement": "m", "velocity": "m/s", "acceleration": "m/s²"}


class Place(NamedTuple):
    """A row of locations.csv, with its lengths in km."""
    name: str
    north: float
    east: float
    distance: float


def read_places(folder: Path, kind: str) -> list[Place]:
    if not (folder / "locations.csv").exists():  # as in the folder of a scan
        return []
    with (folder / "locations.csv").open(newline="", encoding="utf-8", errors="replace") as file:
        return [Place(row["name"], *(float(row[key] or 0) / 1000 for key in ("x", "y", "distance")))
                for row in csv.DictReader(file) if row["kind"] == kind]


def draw_map(axes: Any, folder: Path, name: str, title: str, top: float = 0) -> None:
    """Draws one map with north up, on a logarithmic scale from top / 300 to top."""
    with h5py.File(folder / "fields.h5", "r") as fields:
        values, x, y = (fields[name][part][:] for part in ("values", "x_edges", "y_edges"))
        angles = {mark: fields[key]["values"][:].T
                  for key, mark in (("latitude", "N"), ("longitude", "E")) if key in fields}
        elevation = fields["elevation"]["values"][:].T if "elevation" in fields else np.zeros(1)
    top = top or np.nan_to_num(values).max() or 1
    extent = np.array([y[0], y[-1], x[0], x[-1]]) / 1000
    image = axes.imshow(np.maximum(values.T, top / 300), origin="lower", cmap="magma",
                        norm=LogNorm(top / 300, top), extent=extent)
    axes.figure.colorbar(image, ax=axes, shrink=0.8)
    for mark, degrees in angles.items():
        lines = axes.contour(degrees, 3, origin="lower", extent=extent, colors="0.8",
                             linewidths=0.4, linestyles="solid")
        axes.clabel(lines, fmt=f"%g°{mark}", fontsize=7)
    if elevation.min() < 0 < elevation.max():  # the coast
        axes.contour(elevation, [0], origin="lower", extent=extent, colors="cyan", linewidths=0.8)
    stations = read_places(folder, "station")
    for places, marker, size in ((stations, "^", 30 if len(stations) <= MAX_TRACES else 4),
                                 (read_places(folder, "source"), "*", 130)):
        axes.scatter([place.east for place in places], [place.north for place in places], size,
                     "white", marker, edgecolors="black", linewidths=0.5, zorder=3)
    for place in stations if len(stations) <= MAX_LABELS else []:
        axes.annotate(place.name, (place.east, place.north), (0, 5), textcoords="offset points",
                      color="white", fontsize=7, ha="center", parse_math=False)
    axes.set(title=title, xlabel="km east", ylabel="km north", xlim=extent[:2], ylim=extent[2:])


def read_traces(folder: Path, stations: list[Place], chosen: list[int],
                motion: str) -> tuple[plotting.Column, list[plotting.Column]]:
    """The times, and the north, east and upward motion of the chosen stations, in any format."""
    upward = np.array([[1.0], [1.0], [-1.0]])
    if (folder / "seismograms.h5").exists():
        with h5py.File(folder / "seismograms.h5", "r") as file:
            return file["time"][:], [upward * file[motion][:, k].T for k in chosen]
    paths = {unquote(path.name): path for path in folder.glob("seismograms/*")}
    times, traces = np.zeros(0), []
    for k in chosen:
        # A name that a spreadsheet would take for a formula has an apostrophe before it.
        name = stations[k].name
        if f"{name}.csv" not in paths and f"{name}.N.sac" not in paths:
            name = name.removeprefix("'")
        if f"{name}.N.sac" in paths:
            words = np.array([np.fromfile(paths[f"{name}.{c}.sac"], "f4") for c in "NEZ"], float)
            traces.append(words[:, 158:])  # after the header, which begins with the interval
            times = words[0, 0] * np.arange(traces[-1].shape[1])
        else:
            columns = np.loadtxt(paths[f"{name}.csv"], delimiter=",", skiprows=1, ndmin=2).T
            traces.append(upward * columns[1:])
            times = columns[0]
    return times, traces


def draw_record_section(axes: Any, stations: list[Place], times: plotting.Column,
                        traces: list[plotting.Column]) -> None:
    """Draws each vertical trace at its distance, scaled to its own peak."""
    span = stations[-1].distance - stations[0].distance or 1
    height = span / max(len(stations), 8)
    for station, trace in zip(stations, traces):
        axes.plot(times, station.distance + height * trace[2] / (abs(trace[2]).max() or 1),
                  color="black", linewidth=0.7)
        if len(stations) <= MAX_LABELS:
            axes.annotate(station.name, (times[0], station.distance), (0, 2), fontsize=7,
                          textcoords="offset points", parse_math=False)
    axes.set(title="record section: vertical, normalised", xlabel="s after the origin time",
             ylabel="km from the epicentre")


def map_titles(folder: Path) -> dict[str, str]:
    titles = {f"peak_{motion}": f"peak horizontal {motion}, {UNITS[motion]}"
              for motion in ("velocity", "acceleration", "displacement")}
    with h5py.File(folder / "fields.h5", "r") as fields:
        for name in fields:
            if name.startswith("spectral_acceleration_"):
                period = name.rpartition("_")[2].removesuffix("s").replace("p", ".")
                titles[name] = f"spectral acceleration at {period} s, m/s²"
        return {name: title for name, title in titles.items() if name in fields}


def plot_run(folder: Path) -> None:
    """Draws the maps, the nearest station's seismogram and a record section."""
    titles = map_titles(folder)
    stations = read_places(folder, "station")
    count = len(titles) + (2 if stations else 0)
    columns = 2 if count <= 4 else 3
    figure, axes = plotting.new_figure(-(-count // columns), columns, "Ground motion")
    for panel, (name, title) in zip(axes, titles.items()):
        draw_map(panel, folder, name, title)
    if stations:
        summary = plotting.read_summary(folder)
        motion = summary["parameters"].get("motion", "velocity")
        by_distance = sorted(range(len(stations)), key=lambda k: stations[k].distance)
        chosen = by_distance[::-(-len(stations) // MAX_TRACES)]
        times, traces = read_traces(folder, stations, chosen, motion)
        times = times - summary["results"].get("origin_time", {"value": 0})["value"]
        panel = axes[count - 2]
        for label, trace in zip(("north", "east", "up"), traces[0]):
            panel.plot(times, trace, label=label, linewidth=1)
        panel.set_title(stations[chosen[0]].name, parse_math=False)
        panel.set(xlabel="s after the origin time", ylabel=f"{motion}, {UNITS[motion]}")
        panel.legend(frameon=False)
        draw_record_section(axes[count - 1], [stations[k] for k in chosen], times, traces)
    for panel in axes[count:]:
        panel.remove()
    plotting.save(figure, folder)


def plot_scan(folder: Path) -> None:
    """Draws the peak velocity of up to 22 points, and their mean and standard deviation."""
    def values_of(point: Path) -> list[float]:
        return [float(part.split("=")[1]) for part in point.name.split(",")]

    points = sorted((path.parent for path in folder.glob("points/*/fields.h5")), key=values_of)[:22]
    shared = set.intersection(*(set(point.name.split(",")) for point in points))
    panels = [(point, "peak_velocity",
               ", ".join(part for part in point.name.split(",") if part not in shared))
              for point in points]
    if (folder / "fields.h5").exists():
        panels += [(folder, "peak_velocity_mean", "mean"),
                   (folder, "peak_velocity_spread", "standard deviation")]
    top = 0.0
    for point in points:
        with h5py.File(point / "fields.h5", "r") as fields:
            top = max(top, fields["peak_velocity/values"][:].max())
    columns = min(len(panels), 4)
    figure, axes = plotting.new_figure(-(-len(panels) // columns), columns,
                                       "Peak horizontal velocity, m/s")
    for panel, (where, name, title) in zip(axes, panels):
        draw_map(panel, where, name, title, top)
    for panel in axes[len(panels):]:
        panel.remove()
    plotting.save(figure, folder)


if __name__ == "__main__":
    run = Path(sys.argv[1])
    (plot_scan if (run / "scan.csv").exists() else plot_run)(run)
