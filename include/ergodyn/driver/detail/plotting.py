"""What the drivers' plots share: reading a run's folder, and the look of a figure."""
import csv
import json
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

Column = NDArray[np.float64]
Table = dict[str, NDArray[Any]]


def column_of(cells: list[str]) -> NDArray[Any]:
    try:
        return np.array([float(cell or "nan") for cell in cells])
    except ValueError:  # shapes, such as 64x64
        return np.array(cells)


def read_table(path: Path, most_rows: int = 400_000) -> Table:
    """The columns of a CSV file. Of a long series, whole steps are left out evenly."""
    with path.open(newline="") as file:
        stride = 1 + sum(1 for _ in file) // most_rows
        file.seek(0)
        reader = csv.reader(file)
        names = next(reader)
        rows, steps, last = [], -1, None
        for row in reader:
            steps += row[0] != last
            last = row[0]
            if steps % stride == 0:
                rows.append(row)
    return {name: column_of([row[i] for row in rows]) for i, name in enumerate(names)}


def read_summary(folder: Path) -> dict[str, Any]:
    summary: dict[str, Any] = json.loads((folder / "summary.json").read_text(encoding="utf-8"))
    return summary


def new_figure(rows: int, columns: int, title: str) -> tuple[Figure, list[Any]]:
    figure = Figure(figsize=(5.2 * columns, 3.6 * rows), constrained_layout=True)
    figure.suptitle(title, parse_math=False)
    axes = list(figure.subplots(rows, columns, squeeze=False).flat)
    for one in axes:
        one.spines[["top", "right"]].set_visible(False)
    return figure, axes


def draw_scan(axes: Any, table: Table, parameters: list[str], result: str, **style: Any) -> str:
    """A result against the parameter with the most values, a curve for each value of the others.

    Returns the name of that parameter.
    """
    varied = [name for name in parameters if name in table and len(set(table[name])) > 1]
    across = max(varied, key=lambda name: len(set(table[name])), default=next(iter(table)))
    others = [name for name in varied if name != across]
    labels = np.array([
        ", ".join(f"{name} = {table[name][i]}".removesuffix(".0") for name in others)
        for i in range(len(table[across]))
    ])
    for label in dict.fromkeys(labels):
        rows = labels == label
        axes.errorbar(table[across][rows], table[result][rows], table[result + "_error"][rows],
                      marker="o", markersize=4, capsize=2, label=label or "simulation", **style)
    axes.set(xlabel=across, ylabel=result)
    return across


def save(figure: Figure, folder: Path) -> None:
    figure.savefig(folder / "plot.png", dpi=110)
