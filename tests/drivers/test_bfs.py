"""ergodyn-bfs, as a user runs it."""
import os
import unittest
from pathlib import Path

from metered import Metered, values

GAP = Path(os.environ.get("ERGODYN_REFERENCE_DATA", "none")) / "formats/gap4.mtx"


class Bfs(Metered):
    program = "ergodyn-bfs"

    def test_the_hash_is_of_the_levels_alone(self):
        ways = [f"--backend {backend}" for backend in self.backends()]
        ways += ["--alpha 1e-9", "--seed 2"]
        hashes = [self.run_into(f"run{k}", f"--scale 10 --seconds 0 {way}")["state_hash"]
                  for k, way in enumerate(ways)]
        self.assertEqual([one == hashes[0] for one in hashes], [True] * (len(ways) - 1) + [False])
        rates = [float(row["teps"]) for row in self.table("run0/searches.csv")]
        self.assertAlmostEqual(values(self.summary("run0"))["gteps"],
                               64e-9 / sum(1 / rate for rate in rates))
        self.assertIn("NBFS: 64\n", (self.folder / "run0/graph500.txt").read_text())

    def test_dimacs(self):
        text = "c a path and one more edge\np sp 6 4\na 1 2 7\na 2 3 1\nc\na 3 4 2\na 1 5 3\n"
        (self.folder / "roads.gr").write_text(text)
        found = values(self.run_into("run", "--graph roads.gr --root 1 --seconds 0"))
        self.assertEqual((found["reached"], found["depth"]), (5, 3))
        (self.folder / "roads.gr").write_text(text[:-8])
        self.assertIn("has 3 arcs", self.call("--graph roads.gr --root 1", 2))

    def test_vertices_are_numbered_as_in_the_file(self):
        (self.folder / "g.txt").write_text("10 20\n30 20\n30 40\n7 8\n")
        results = values(self.run_into("run", "--graph g.txt --root 20 --seconds 0"))
        self.assertEqual((results["reached"], results["depth"]), (4, 2))
        self.assertEqual(self.table("run/levels.csv")[-1],
                         {"vertex": "40", "level": "2", "parent": "30"})
        for flags, cause in (("--graph g.txt --root 9", "no vertex 9"),
                             ("--scale 31", "scale is 31"),
                             ("--graph g.txt --scale 5", "not both"), ("--scale 30", "GB")):
            self.assertIn(cause, self.call(flags, status=2))

    @unittest.skipUnless(GAP.exists(), "no reference data")
    def test_reference_file_of_gap(self):
        edges = [set(line.split()) for line in GAP.read_text().splitlines()[2:]]
        seen, depth = {"1"}, 0
        while (more := seen.union(*(edge for edge in edges if edge & seen))) != seen:
            seen, depth = more, depth + 1
        results = values(self.run_into("run", f"--graph {GAP} --root 1 --seconds 0"))
        self.assertEqual((results["reached"], results["depth"]), (len(seen), depth))


if __name__ == "__main__":
    unittest.main()
