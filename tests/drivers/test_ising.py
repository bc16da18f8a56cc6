"""The flags, results and refusals of ergodyn-ising, and the two small examples."""
import re
import signal
import unittest

from harness import DriverTest, needs_mpi

VARIANTS = [f"--warmup 20 --start hot --size {flags}" for flags in (
    "70x36", "70x36 --lattice double-checkerboard --field 0.1", "1000 --algorithm heatbath",
    "6x4x10 --coupling -1 --replicas 5", "70x36 --algorithm swendsen-wang --replicas 4")]


class Ising(DriverTest):
    program = "ergodyn-ising"

    def assert_near(self, result, exact):
        self.assertLess(abs(result["value"] - exact), 4 * result["error"], result)

    def test_with_no_arguments_it_finds_the_exact_energy(self):
        self.assertIn("(exact -1.423938)", self.call(""))
        summary = self.summary("ergodyn-ising-out")
        self.assert_near(summary["results"]["energy"], -1.4239383898)
        self.assertLessEqual({"specific_heat", "abs_magnetization", "susceptibility", "binder",
                              "susceptibility_signed"}, set(summary["results"]))
        self.assertEqual(summary["performance"]["unit"], "flips/s")
        self.assertEqual(summary["step"], 21000)
        self.assert_near(summary["results"]["binder"], 0.6107)  # Kamieniarz and Blöte
        self.assertTrue(all(one.get("reliable", True) for one in summary["results"].values()))

    def test_clusters_are_the_default_only_where_nothing_asks_for_local_updates(self):
        for flags, clusters in (("", True), ("--size 8x8 --temperature 1", True),
                                ("--size 8x8x8 --temperature 4.5", True), ("--coupling -1", True),
                                ("--size 256x8 --temperature 1.5", True), ("--size 64", True),
                                ("--size 4x4x512 --temperature 3", True),
                                ("--size 128x64 --temperature 1.5", False),
                                ("--temperature 1.5", False), ("--temperature 4", False),
                                ("--start cold", False), ("--lattice checkerboard", False),
                                ("--coupling -1 --field 1", False)):
            given = self.run_into("dry", f"--dry-run {flags}")["parameters"]
            self.assertEqual(given["algorithm"] == "swendsen-wang", clusters, flags)

    def test_a_chain_that_has_not_left_its_first_state_is_not_reliable(self):
        for flags in ("--start hot --temperature 1.5 --size 16x16x16 --seed 7 --sweeps 2e4",
                      "--start cold --size 1024x8 --temperature 1.4 --seed 2 --sweeps 2e4",
                      "--algorithm metropolis --size 32x32 --sweeps 2000 --seed 81"):
            results = self.run_into("run", f"--overwrite {flags}")["results"]
            for name in "abs_magnetization", "susceptibility", "binder":
                self.assertFalse(results[name]["reliable"], flags)
                self.assertIn("swendsen-wang", results[name]["reason"])
        ordered = self.run_into("cold", "--temperature 1.5 --sweeps 2e4")["results"]
        self.assertTrue(ordered["abs_magnetization"]["reliable"])
        self.assert_near(ordered["abs_magnetization"], 0.9864996)  # Yang's formula
        self.assertFalse(ordered["magnetization"]["reliable"])

    def test_the_first_line_says_whether_the_sizes_are_chains(self):
        for size, subject in (("16,32,64", "one-dimensional Ising chains"),
                              ("16", "an Ising chain of 16 spins"),
                              ("8x8,16x16", "Ising lattices in 2 dimensions")):
            printed = self.call(f"--overwrite --sweeps 10 --warmup 0 --size {size}")
            self.assertIn(subject, printed.splitlines()[0])

    def test_each_order_and_algorithm_is_reached_by_its_name(self):
        hashes = set()
        for flags in ("--lattice RandomSite", "--lattice double_checkerboard --hits 2",
                      "--algorithm heat-bath", "--algorithm swendsen-wang", "--start cold"):
            summary = self.run_into("run", "--overwrite --size 16x16 --temperature 3 "
                                           f"--sweeps 20000 {flags}")
            self.assert_near(summary["results"]["energy"], -0.8176893679)
            self.assert_near(summary["results"]["specific_heat"], 0.4043325742)
            hashes.add(summary["state_hash"])
        self.assertEqual(len(hashes), 5)

    def test_one_run_on_every_backend_and_across_a_resume(self):
        self.assert_sweeps_resume_on_any_backend(VARIANTS)

    @needs_mpi
    def test_one_run_on_any_ranks(self):
        for number, flags in enumerate(VARIANTS):
            self.run_into(f"one{number}", f"{flags} --sweeps 60")
            self.run_into(f"many{number}", f"{flags} --sweeps 3", ranks=4)
            self.run_into(f"many{number}", "--resume --sweeps 31", ranks=3)
            self.run_into(f"many{number}", "--resume --sweeps 60", ranks=2)
            self.assert_same_run(f"one{number}", f"many{number}")

    def test_a_point_of_a_scan_is_the_single_run(self):
        self.call("--out scan --size 8x8:16x16:2 --temperature 2:3:3 --sweeps 50 --replicas 2")
        self.call("--out scan --resume --temperature 2.2 --sweeps 90")
        rows = self.table("scan/scan.csv")
        self.assertEqual([(row["size"], row["temperature"]) for row in rows],
                         [(size, t) for size in ("8x8", "16x16") for t in ("2", "2.2", "2.5", "3")])
        self.run_into("one", "--size 16x16 --temperature 2.5 --sweeps 90 --replicas 2")
        self.assert_same_run("one", "scan/points/size=16x16,coupling=1,field=0,temperature=2.5")

    def test_tempering_survives_signals_and_keeps_its_ladder(self):
        flags = "--size 12x8 --temperature 2:3:4 --swap-every 3 --measure-every 100 --sweeps"
        point = "points/size=12x8,coupling=1,field=0,temperature=3"
        for stop in (signal.SIGINT, signal.SIGKILL):
            process = self.start(f"--out parts --resume --checkpoint-every 0.01 {flags} 1e9")
            series = self.folder / "parts" / point / "series.csv"
            self.wait_for(series, process, 2000 + (series.stat().st_size if series.exists() else 0))
            process.send_signal(stop)
            self.finish(process, 130 if stop == signal.SIGINT else -stop)
        sweeps = int(self.table(f"parts/{point}/series.csv")[-2]["step"]) + 5000
        self.call(f"--out parts --resume {flags} {sweeps}")
        self.call(f"--out whole {flags} {sweeps}")
        self.assertEqual(self.table("parts/scan.csv"), self.table("whole/scan.csv"))
        self.call("--out whole --resume")  # it is finished, so no result may change
        self.assertEqual(self.table("parts/scan.csv"), self.table("whole/scan.csv"))
        self.assertIn("tempering_temperatures", self.call(
            f"--out whole --resume --temperature 2,2.1 --sweeps {sweeps}", 2))

    @needs_mpi
    def test_tempering_on_slabs_and_on_shared_replicas(self):
        for replicas in (1, 3):
            flags = f"--size 12x8 --temperature 2:3:4 --swap-every 3 --sweeps 50 --warmup 0 " \
                    f"--replicas {replicas} --overwrite"
            self.call(f"--out one {flags}")
            self.call(f"--out two {flags}", ranks=2)
            self.assertEqual(self.table("one/scan.csv"), self.table("two/scan.csv"))

    @needs_mpi
    def test_swendsen_wang_on_two_ranks_shares_replicas_or_is_refused(self):
        flags = ("--algorithm swendsen-wang --size 12x8 --temperature 2:3:3 --field 0.01 "
                 "--swap-every 3 --sweeps 50 --warmup 0")
        self.call(f"--out one {flags} --replicas 3")
        self.call(f"--out two {flags} --replicas 3", ranks=2)
        self.assertEqual(self.table("one/scan.csv"), self.table("two/scan.csv"))
        self.assertIn("swendsen-wang keeps a lattice on one; give at least as many replicas",
                      self.call(f"--out slabs {flags}", 2, ranks=2))
        self.assertFalse((self.folder / "slabs").exists())

    def test_the_default_is_heat_bath_where_metropolis_is_not_ergodic(self):
        for flags in ("--size 20 --start hot", "--size 8x8 --coupling -1 --field 4"):
            summary = self.run_into("run", f"--overwrite --sweeps 20 {flags}")
            self.assertEqual(summary["parameters"]["algorithm"], "heatbath")

    def test_bad_input_is_refused_with_its_cause(self):
        for flags, cause in (("--temperature 0", "temperature is 0"),
                             ("--temperature 2,-1", "temperature is -1"),
                             ("--temperature nan", "temperature is nan"),
                             ("--size 0x64", "at least 2"), ("--size 63x64", "even"),
                             ("--size 64by64", "a shape such as"),
                             ("--size 64 --algorithm metropolis", "not ergodic"),
                             ("--size 2x2x2x2x2", "1 to 4 sides"),
                             ("--sweeps -1", "sweeps is -1"), ("--replicas 0", "replicas is 0"),
                             ("--swap-every 5", "two temperatures"),
                             ("--lattice random-site --backend openmp", "serial only")):
            with self.subTest(flags):
                self.assertIn(cause, self.call(f"--out run {flags}", 2))
                self.assertFalse((self.folder / "run").exists())

    @needs_mpi
    def test_too_many_ranks_are_refused(self):
        self.assertIn("only 2 slabs", self.call("--size 64x2", 2, ranks=3))

    def test_plots(self):
        for flags in ("--size 8x8,16x8 --temperature 1.5:3:3", "--size 8x8x8 --coupling -1",
                      "--size 2000 --algorithm heatbath", "--coupling -1 --field 0:3:3"):
            self.assert_plots("run", f"--overwrite --sweeps 100 --warmup 0 {flags}")


class Examples(DriverTest):
    def numbers(self):
        return [float(word) for word in re.findall(r"-?\d+\.\d+(?:e-?\d+)?", self.call(""))]

    def test_the_minimal_example_is_within_its_error(self):
        self.program = "ising-minimal"
        energy, error, exact = self.numbers()
        self.assertLess(abs(energy - exact), min(4 * error, 0.01))

    def test_the_potts_example_is_near_the_infinite_lattice(self):
        self.program = "potts"
        numbers = self.numbers()
        # At the critical point a torus lies below it by about L^-0.8, which is 0.06.
        self.assertTrue(0.01 < numbers[-1] - numbers[0] < 0.06, numbers)

    def test_the_heisenberg_example_is_within_its_error(self):
        self.program = "heisenberg"
        energy, error, exact = self.numbers()
        self.assertLess(abs(energy - exact), min(4 * error, 0.002))


if __name__ == "__main__":
    unittest.main()
