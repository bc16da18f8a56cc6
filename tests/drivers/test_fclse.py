"""ergodyn-fclse, as a user runs it."""
import os
import signal
import unittest
from pathlib import Path

from harness import DriverTest, needs_mpi

INPUTS = Path(os.environ["ERGODYN_SOURCE"]) / "examples/inputs/fclse"
PUBLIC = Path(os.environ.get("ERGODYN_REFERENCE_DATA", "none")) / "formats"
H2 = '--atoms "H 0 0 0; H 0 0 1.4011"'
LITHIUM = "--atoms Li --order 2 --block 1001"
BORON = "--atoms B --order 2 --block 333 --jastrow-points 2048"


class Fclse(DriverTest):
    program = "ergodyn-fclse"

    def energy(self, name):
        return self.summary(name)["results"]["energy"]

    def test_no_arguments_give_helium(self):
        self.assertIn("(exact -2.903724", self.call("--out a"))
        results = self.summary("a")["results"]
        self.assertAlmostEqual(results["energy"]["value"], -2.903724377, delta=1e-4)
        self.assertEqual(results["functions"]["value"], 34)
        self.assertLess(results["h_square_error"]["value"], 1e-3)
        self.assertAlmostEqual(results["sampled_eigenvalue"]["value"], -2.903724377, delta=1e-4)
        self.assertGreater(results["effective_sample_fraction"]["value"], 0.5)

    def test_an_xyz_file_is_in_angstrom(self):
        (self.folder / "h2.xyz").write_text("2\n\nH 0 0 0\nH 0.74143 0 0\n")
        self.run_into("a", "--xyz h2.xyz --order 3 --points 5e4")
        self.assertAlmostEqual(self.energy("a")["value"], self.energy("a")["exact"], delta=5e-4)

    def test_threads_change_only_the_rounding_of_blas(self):
        for system in (LITHIUM, BORON):
            for threads in (1, 3):
                self.run_into(f"t{threads}", f"{system} --points 4000 --overwrite", threads=threads)
            self.assertAlmostEqual(self.energy("t1")["value"], self.energy("t3")["value"],
                                   delta=1e-8)

    def test_a_stopped_run_goes_on_to_the_same_bits(self):
        flags = f"{BORON} --points 4e4 --measure-every 1"
        self.run_into("whole", flags)
        series, reached = self.folder / "legs/series.csv", 0
        for size in (400, 3000, 7500):  # of the series: in the Jastrow factor, the fit, and after
            process = self.start(f"{flags} --resume --out legs --checkpoint-every 0")
            self.wait_for(series, process, max(size, reached + 1))  # so that it catches signals
            process.send_signal(signal.SIGINT)
            self.finish(process, 128 + signal.SIGINT)
            reached = series.stat().st_size
        self.run_into("legs", "--resume")
        self.assert_same_run("whole", "legs")
        self.assertAlmostEqual(self.energy("legs")["value"], -24.65391, delta=0.02)

    def test_more_points_extend_a_finished_run(self):
        for system in (LITHIUM, BORON):
            whole = self.run_into("whole", f"{system} --points 9000 --overwrite")
            self.run_into("legs", f"{system} --points 4000 --overwrite")
            self.run_into("legs", "--resume --points 9000 --fresh-points 5000")
            legs = self.run_into("legs", "--resume --fresh-points 9000")
            for key in ("state_hash", "results", "step"):
                self.assertEqual(whole[key], legs[key])
        self.assertIn("has been fitted on",
                      self.call("--resume --out legs --points 2000 --fresh-points 1e5", 2))

    @needs_mpi
    def test_ranks_agree_to_rounding_and_take_over_from_each_other(self):
        for system in (LITHIUM, BORON):
            self.run_into("one", f"{system} --points 8000 --overwrite")
            self.run_into("two", f"{system} --points 8000 --overwrite", ranks=2, threads=1)
            self.run_into("mixed", f"{system} --points 2000 --overwrite", ranks=3, threads=1)
            self.run_into("mixed", "--resume --points 4000")
            self.run_into("mixed", "--resume --points 8000", ranks=2, threads=1)
            for name in ("two", "mixed"):
                for key in ("value", "error"):
                    self.assertAlmostEqual(self.energy(name)[key], self.energy("one")[key],
                                           delta=1e-8)

    def test_orders_converge(self):
        self.assert_plots("a", "--atoms He --order 1:5:3 --points 5e4")
        rows = self.table("a/scan.csv")
        self.assertEqual([row["functions"] for row in rows], ["3", "13", "34"])
        errors = [float(row["h_square_error"]) for row in rows]
        self.assertTrue(errors[0] > 5 * errors[1] > 25 * errors[2], errors)

    def test_the_hydrogen_curve(self):
        # Kolos and Wolniewicz, "Potential-energy curves for the X, b and C states of the hydrogen
        # molecule".
        self.assert_plots("a", f"{H2} --bond 1,2,4 --order 3 --points 5e4")
        for row, exact in zip(self.table("a/scan.csv"), (-1.12454, -1.13813, -1.01639)):
            self.assertAlmostEqual(float(row["energy"]), exact, delta=5e-4)

    def test_every_shipped_molecule_is_sound(self):
        files = sorted(INPUTS.glob("*.molden"))
        self.assertEqual(len(files), 11)
        for path in files:
            summary = self.run_into(path.stem, f"--molden {path} --order 1 --dry-run")
            self.assertEqual(summary["parameters"]["spin"], 1 if path.stem == "ch" else 0)

    def test_furan_falls_below_hartree_fock(self):
        self.assert_plots("a", f"--molden {INPUTS}/furan.molden --order 1 --points 8000 "
                          "--block 256 --fresh-points 2000 --jastrow-points 2048")
        self.assertLess(self.energy("a")["value"] + 4 * self.energy("a")["error"], -228.74)

    def test_a_low_sample_fraction_is_warned_of(self):
        text = self.call(f"--molden {INPUTS}/c2h4.molden --order 0 --jastrow pade --points 2048 "
                         "--block 256 --quiet --out a")
        self.assertIn("warning: the effective sample fraction", text)
        self.assertIn("sample fraction", self.summary("a")["warning"])

    def test_bad_input_is_named(self):
        for flags, words in (('--atoms "H 0 0 0; H 0 0 0"', "coincident"),
                             ("--atoms He --spin 1", "impossible"),
                             ('--atoms "Qq 0 0 0"', "unknown element"),
                             ("--order 6 --points 20", "fewer points"),
                             ("--order 2.5", "whole number"),
                             ("--bond 2", "two atoms"),
                             ("--molden none.molden", "none.molden")):
            self.assertIn(words, self.call(f"{flags} --out a", 2))
            self.assertFalse((self.folder / "a/summary.json").exists())

    @unittest.skipUnless(PUBLIC.exists(), "no reference data")
    def test_reference_files_of_orca_and_psi4(self):
        for name in "h2o.molden.input", "h2o_psi4_1.3.2_6-31G_d_cart.molden":
            self.assertIn("is sound", self.call(f"--molden {PUBLIC / name} --order 1 --dry-run"))


if __name__ == "__main__":
    unittest.main()
