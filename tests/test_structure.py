"""The layers of the headers, and the code that the docs quote."""
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HEADERS = ROOT / "include" / "ergodyn"
LAYERS = {"core": 0, "policies": 1, "primitives": 2, "io": 3, "energy": 3, "comm": 3, "linalg": 3,
          "analysis": 3, "run": 4, "engines": 5, "models": 6}


def includes(header):
    return re.findall(r"#\s*include <(.*)>", (HEADERS / header).read_text(encoding="utf-8"))


def reached(header):
    """The header, and everything that it includes at any depth."""
    found, queue = {header}, [header]
    while queue:
        for name in includes(queue.pop()):
            ours = name.removeprefix("ergodyn/")
            if ours not in found and ours != name:
                queue.append(ours)
            found.add(ours)
    return found


def layer(header):
    return LAYERS[header.split("/")[0]] if "/" in header else len(LAYERS)


class Structure(unittest.TestCase):
    headers = [str(path.relative_to(HEADERS)) for path in HEADERS.rglob("*.hpp")]

    def test_includes_point_down(self):
        self.assertGreater(len(self.headers), 0)
        for header in self.headers:
            for name in includes(header):
                if name.startswith("ergodyn/"):
                    self.assertLessEqual(layer(name.removeprefix("ergodyn/")), layer(header),
                                         f"{header} includes {name}")

    def test_no_header_reaches_two_models(self):
        for header in self.headers:
            models = {name.split("/")[1] for name in reached(header) if name.startswith("models/")}
            self.assertLessEqual(len(models), 1, header)

    def test_front_headers_need_kokkos_alone(self):
        for header in ("hmf_study.hpp", "ising.hpp", "su2.hpp", "md.hpp", "seismic.hpp",
                       "cluster.hpp", "dendrite.hpp", "bfs.hpp", "primitives.hpp"):
            self.assertEqual(reached(header)
                             & {"hdf5.h", "mpi.h", "dlfcn.h", "cublas_v2.h"}, set())

    def test_docs_quote_code_as_it_is(self):
        quotes = 0
        for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
            text = page.read_text(encoding="utf-8")
            for source, code in re.findall(r"<!-- from (\S+) -->\n```\w+\n(.*?)```", text, re.S):
                whole = " ".join((ROOT / source).read_text(encoding="utf-8").split())
                for part in code.split("\n\n"):
                    self.assertIn(" ".join(part.split()), whole, f"{page.name} quotes {source}")
                quotes += 1
        self.assertGreater(quotes, 0)


if __name__ == "__main__":
    unittest.main()
