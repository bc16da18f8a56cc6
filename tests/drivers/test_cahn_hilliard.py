"""examples/cahn-hilliard: a user's model, with ranks, checkpoints and a scan over two axes."""
import shutil
import unittest

import h5py
import numpy as np

from harness import DriverTest, needs_mpi

OUT = "ergodyn-cahn-hilliard-out"


def laplacian(field):
    return sum(np.roll(field, step, axis) for step in (-1, 1) for axis in (0, 1)) - 4 * field


@needs_mpi
class CahnHilliard(DriverTest):
    program = "cahn-hilliard"

    def mixture(self):
        (path,) = (self.folder / OUT).rglob("fields.h5")
        with h5py.File(path) as file:
            return file["c/values"][()]

    def test_it_is_the_plain_scheme_and_separates(self):
        self.call("0.2 0.7 500")
        c = self.mixture()
        for _ in range(1000):
            c = c + 0.01 * laplacian(c**3 - c - 0.7 * laplacian(c))
        self.call("0.2 0.7 1500")
        np.testing.assert_allclose(self.mixture(), c, rtol=0, atol=1e-12)

        self.call("0.2 0.7 2e4")
        (series,) = (self.folder / OUT).rglob("series.csv")
        rows = self.table(series)
        self.assertTrue(np.all(np.diff([float(row["free_energy"]) for row in rows]) < 0))
        self.assertLess(np.ptp([float(row["mass"]) for row in rows]), 1e-9)
        np.testing.assert_allclose(np.percentile(self.mixture(), [10, 90]), [-1, 1], atol=0.1)

    def test_a_scan_as_a_chain_of_jobs_on_any_ranks_is_the_unbroken_one(self):
        scan = "0,0.3 0.5:1:3 1500"
        self.call(scan)
        whole = self.summary(OUT)
        self.assertEqual(len(self.table(f"{OUT}/scan.csv")), 6)
        self.assertTrue(whole["energy"]["joules"] or whole["energy"]["reason"])
        shutil.rmtree(self.folder / OUT)
        for job in range(40):
            self.call(f"{scan} {2 ** job / 500}", ranks=job % 4 + 1, threads=1)
            if self.summary(OUT)["complete"]:
                break
        self.assertGreater(job, 1)
        self.assertEqual(self.summary(OUT)["state_hash"], whole["state_hash"])

    def test_an_unstable_kappa_is_refused(self):
        self.assertIn("kappa is 3", self.call("0 3", 1))


if __name__ == "__main__":
    unittest.main()
