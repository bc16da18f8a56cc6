"""The finite-size scaling of ergodyn-ising's scans, against the known Tc and nu."""
import math
import unittest

from harness import DriverTest, needs_mpi

SQUARE = 2 / math.log(1 + math.sqrt(2))
SMALL = "--size 8x8,16x16 --temperature 2.1:2.5:5 --sweeps 4000"


class Scaling(DriverTest):
    program = "ergodyn-ising"

    def results(self, flags, **options):
        return self.run_into("scan", f"--overwrite {flags}", **options)["results"]

    def assert_near(self, result, exact, largest_error):
        self.assertTrue(result["reliable"], result)
        self.assertLess(result["error"], largest_error)
        self.assertLess(abs(result["value"] - exact), 3 * result["error"], result)

    def assert_critical(self, flags, tc, nu=1, errors=(0.01, 0.15)):
        """The errors' limits are relative."""
        results = self.results(flags)
        self.assert_near(results["critical_temperature"], tc, errors[0] * tc)
        self.assert_near(results["nu"], nu, errors[1] * nu)

    def test_the_square_lattice(self):
        self.assert_critical("--size 8x8,16x16,32x32 --temperature 2:2.6:5 --sweeps 10000", SQUARE,
                             errors=(0.003, 0.05))

    def test_the_triangular_lattice(self):
        self.assert_critical("--geometry triangular --size 6x6,12x12,24x24 --temperature 3.3:4:5 "
                             "--algorithm swendsen-wang --sweeps 10000", 4 / math.log(3),
                             errors=(0.005, 0.06))

    def test_open_edges(self):
        self.assert_critical("--boundary open --size 9x9,20x20 --temperature 1.9:2.5:4 "
                             "--algorithm swendsen-wang --sweeps 15000", SQUARE,
                             errors=(0.02, 0.15))

    def test_the_cubic_lattice(self):
        self.assert_critical("--size 4x4x4,8x8x8 --temperature 4.2:4.8:4 --sweeps 8000", 4.511523,
                             0.62997)

    def test_an_antiferromagnet_with_tempering_and_replicas(self):
        self.assert_critical("--size 8x8,16x16 --temperature 0.021:0.025:5 --coupling -0.01 "
                             "--swap-every 5 --replicas 3 --sweeps 20000", 0.01 * SQUARE)

    def test_thinned_series_are_interpolated(self):
        self.assert_critical("--size 8x8,16x16 --temperature 2.1:2.5:5 --rows-per-decade 5", SQUARE)

    def test_a_scan_of_the_coupling_and_the_field(self):
        results = self.results("--size 8x8,16x16 --temperature 1 --coupling 0.4:0.48:4 "
                               "--field 0,0.1 --sweeps 4000")
        self.assertIsNone(results["critical_temperature"]["value"])
        self.assert_near(results["critical_temperature_over_coupling"], SQUARE, 0.03)
        self.assertIn("leaves out the points with a field", self.summary("scan")["note"])

    def test_both_signs_of_the_coupling_share_the_table_and_the_result(self):
        self.assert_critical(f"{SMALL} --coupling -1,1", SQUARE)
        for row in self.table("scan/scan.csv"):
            self.assertEqual(row["staggered_binder"] != "", row["coupling"] == "-1")
            self.assertEqual(row["step"], "5000")

    def test_a_resumed_scan_gives_the_results_of_an_unbroken_one(self):
        self.assertRegex(self.call(f"--out whole {SMALL}"), r"critical_temperature +2\.\d+ ± 0")
        self.call("--out parts --size 8x8 --temperature 2.1:2.5:5 --sweeps 1500")
        self.assertEqual(self.summary("parts")["results"], {})
        for _ in range(2):
            self.call(f"--out parts --resume {SMALL}")
            self.assertEqual(self.summary("parts")["results"], self.summary("whole")["results"])

    @needs_mpi
    def test_ranks_do_not_change_the_results(self):
        flags = f"{SMALL} --algorithm heatbath --replicas 2"
        alone = self.results(flags)
        self.assertIsNotNone(alone["nu"]["value"])
        self.assertEqual(self.results(flags, ranks=2), alone)

    def test_what_the_data_cannot_support_is_withheld(self):
        sizes, near = "--size 8x8,16x16", "--temperature 2.2,2.4"
        for flags, reason in (
                (f"{sizes} --temperature 2.8,3.2 --sweeps 2000", "add lower"),
                (f"{sizes} --temperature 1.6,1.9 --sweeps 2000", "add higher"),
                ("--size 16x16,32x32 --temperature 1.6,3 --sweeps 1000", "more closely"),
                (f"{sizes} {near} --sweeps 0", "run longer"),
                (f"{sizes} {near} --sweeps 50 --field 0.1", "a field"),
                (f"--size 6x6,12x12 {near} --sweeps 50 --geometry triangular --coupling -1 "
                 "--algorithm heatbath", "frustrated"),
                (f"{sizes} {near} --sweeps 50 --disorder pm --negative-share 0.05 --samples 1",
                 "8 samples"),
                (f"--size 8,16 {near} --sweeps 50", "a chain"),
                (f"--size 8x8,8x8x8 {near} --sweeps 50", "dimension"),
                (f"--size 8x8,16x8 {near} --sweeps 50", "shape")):
            with self.subTest(flags):
                results = self.results(f"{flags} --warmup 100")
                for name in "critical_temperature", "nu":
                    self.assertIsNone(results[name]["value"])
                    self.assertIn(reason, results[name]["reason"])

    def test_unreliable_points_give_an_unreliable_result(self):
        result = self.results("--size 8x8,32x32 --temperature 2.2:2.35:4 --algorithm heatbath "
                              "--sweeps 10000")["critical_temperature"]
        self.assertFalse(result["reliable"])
        self.assertIn("run longer", result["reason"])

    def test_the_collapse_is_plotted(self):
        self.assert_plots("scan", SMALL)


if __name__ == "__main__":
    unittest.main()
