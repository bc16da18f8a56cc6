"""ergodyn-hmf-study, as a user runs it."""
import math
import statistics
import unittest

from harness import DriverTest, needs_mpi

LIFETIMES = "lifetimes --part energy --energy 0.61:0.65:3 --particles 512 --seeds 8"


class Study(DriverTest):
    program = "ergodyn-hmf-study"

    def results(self, name):
        return {key: result["value"] for key, result in self.summary(name)["results"].items()}

    def assert_same_tables(self, first, second):
        self.assert_same_run(first, second)
        tables = [path.name for path in (self.folder / first).glob("*.csv")]
        self.assertIn("runs.csv", tables)
        for table in tables:
            self.assertEqual(self.table(f"{first}/{table}"), self.table(f"{second}/{table}"))

    def test_the_map_skips_pairs_that_do_not_exist(self):
        self.assert_plots("map", "--energy 0.2,0.45,0.9 --m0 0,0.5,1 map --time 100")
        rows = {(row["energy"], row["m0"]): row for row in self.table("map/map.csv")}
        self.assertEqual(set(rows), {("0.2", "1"), ("0.45", "0.5"), ("0.45", "1"), ("0.9", "0"),
                                     ("0.9", "0.5"), ("0.9", "1")})
        self.assertAlmostEqual(float(rows["0.2", "1"]["lynden_bell"]), 0.887109, 6)
        self.assertGreater(float(rows["0.45", "0.5"]["late_magnetization"]), 0.5)
        self.assertLess(float(rows["0.9", "0"]["late_magnetization"]), 0.05)
        self.assertEqual(self.results("map")["skipped_pairs"], 3)
        self.assertEqual(self.summary("map")["parameters"]["map.size"], "reduced")

    def test_clusters_travel_at_the_reference_frequencies(self):
        self.assert_plots("stages", "stages --particles 16384 --time 1100")
        found = self.results("stages")
        for name in ("early_mx_frequency_1", "early_mx_frequency_2"):
            self.assertAlmostEqual(found[name], 0.0745, delta=0.004)
        self.assertAlmostEqual(found["early_m_frequency"], 0.1495, delta=0.005)

    def test_lifetimes_grow_with_energy_and_an_unended_stage_is_left_out(self):
        self.assert_plots("long", LIFETIMES)
        times = [float(row["lifetime"]) for row in self.table("long/energy.csv")]
        self.assertGreater(times[-1], times[0])
        self.assertIn("too near its next level", self.call(
            "lifetimes --part late --energy 0.59 --particles 256 --time 100 --out magnetized"))
        text = self.call("lifetimes --particles 512,1024 --energy 0.7,0.72 --time 120 --out short")
        self.assertIn("had not clearly ended", text)
        self.assertIsNone(self.results("short")["late_exponent"])
        self.assert_plots("short", "--resume")

    def test_sigma_is_the_deviation_of_the_runs(self):
        self.assert_plots("seeds", "ensemble --energy 0.65,0.7 --m0 0.95,0.5 --particles 500 "
                          "--seeds 5 --time 30")
        runs = [float(row["magnetization"]) for row in self.table("seeds/runs.csv")
                if (row["part"], row["energy"], row["m0"]) == ("sigma", "0.7", "0.5")]
        self.assertEqual(len(set(runs)), 5)
        self.assertAlmostEqual(float(self.table("seeds/sigma.csv")[3]["sigma"]),
                               statistics.pstdev(runs), 14)

    def test_a_stable_uniform_bag_has_the_moments_of_a_step(self):
        self.assert_plots("mu", "moments --energy 1 --m0 0:0.6:13 --particles 30000 --time 10")
        row = self.table("mu/runs.csv")[0]
        self.assertAlmostEqual(float(row["mu2"]), 1.5 ** 2 / 3, delta=0.03)
        self.assertLess(float(row["unsteadiness"]), 3 / math.sqrt(30000))
        found = self.results("mu")
        self.assertLess(found["mu4_given_e_mu2"], found["mu4_given_e"] / 2)

    def test_a_resumed_scan_takes_new_points_and_seeds(self):
        grid = "scan --m0 0,1 --time 20 --particles 100"
        self.run_into("whole", f"{grid} --energy 0.5,0.6,0.7 --seeds 3")
        self.run_into("grown", f"{grid} --energy 0.6 --seeds 2")
        self.assertIn("must keep the old", self.call("--resume --out grown --energy 0.5,0.7", 2))
        self.run_into("grown", "--resume --energy 0.5,0.6,0.7 --seeds 3")
        self.assert_same_tables("whole", "grown")
        self.assert_plots("grown", "--resume")

    @needs_mpi
    def test_ranks_change_nothing_even_with_fewer_runs_than_ranks(self):
        for name, flags in (("stage", LIFETIMES),
                            ("few", "scan --energy 0.6 --m0 0,1 --time 4000 --measure-every 100")):
            self.run_into(name, flags)
            if name == "few":
                begun = self.run_into("few3", f"{flags} --max-wall 1e-9", ranks=3, threads=1)
                self.assertTrue(begun["step"] > 0 and not begun["complete"])
                self.call("--resume --out few3", ranks=2, threads=1)
            else:
                self.call(f"{flags} --out stage3 --checkpoint-every 0", ranks=3, threads=1)
            self.assert_same_tables(name, name + "3")

    def test_a_long_run_leaves_a_small_file(self):
        self.run_into("long", "scan --energy 0.7 --m0 0 --particles 8 --time 1e5")
        self.assertLess(len(self.table("long/scan-traces.csv")), 6 * 20 + 2)

    def test_the_thesis_size_is_marked(self):
        parameters = self.run_into("full", "map --full --dry-run")["parameters"]
        self.assertEqual((parameters["map.size"], parameters["map.particles"],
                          parameters["map.time"]), ("full-size", [65536], 6553.6))

    def test_bad_input_is_refused_with_its_cause(self):
        for flags, cause in (("mop", "must be one of map"), ("map stages", "not a flag"),
                             ("stages --part late", "has relaxation, clusters"),
                             ("map --full --size gpu", "not both"),
                             ("scan --energy 0.1 --m0 0,0.5", "no water bag"),
                             ("scan --m0 2", "m0 is 2"), ("scan --seeds 0", "seeds is 0"),
                             ("scan --time 0", "time is 0"), ("scan --dt -1", "dt is -1"),
                             ("lifetimes --energy 0.8", "'late', energy is 0.8"),
                             ("stages --time 100", "at least 1100")):
            self.assertIn(cause, self.call(f"{flags} --out bad", 2))
            self.assertFalse((self.folder / "bad").exists())
        self.assertIn("unstable", self.call("scan --dt 3 --out coarse", 1))


if __name__ == "__main__":
    unittest.main()
