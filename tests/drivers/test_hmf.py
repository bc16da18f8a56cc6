"""The flags, results and refusals of ergodyn-hmf, and its small example."""
import math
import shutil
import subprocess
import unittest

from harness import DriverTest, needs_mpi

SMALL = "--particles 2000 --steps 50"


class Hmf(DriverTest):
    def test_rows_in_log_time_leave_the_averages_alone(self):
        flags = "--particles 100 --steps 10000 --measure-every 2"
        every = self.run_into("every", flags)
        self.call(f"{flags.replace('10000', '333')} --rows-per-decade 2 --out few")
        self.assertEqual(self.run_into("few", "--resume --steps 10000")["results"],
                         every["results"])
        self.assertEqual([int(row["step"]) for row in self.table("few/series.csv")],
                         [0, 2, 4, 10, 32, 100, 318, 1000, 3164, 10000])

    def test_with_no_arguments_it_runs_and_never_overwrites(self):
        self.assertIn("magnetization", self.call(""))
        summary = self.summary("ergodyn-hmf-out")
        self.assertTrue(summary["complete"])
        self.assertLess(summary["results"]["energy_drift"]["value"], 1e-5)
        self.assertEqual(summary["performance"]["unit"], "particle stages/s")
        self.assertAlmostEqual(summary["performance"]["rate"] * summary["performance"]["seconds"]
                               / (16384 * 3 * 2000), 1)
        self.assertTrue(summary["energy"]["joules"] or summary["energy"]["reason"])
        self.assertEqual(summary["build"]["backend"], self.backends()[0])
        self.assertEqual(self.call("--steps 1 --quiet"), "")
        self.assertEqual(self.summary("ergodyn-hmf-out-2")["step"], 1)

    def test_results_are_those_of_the_series(self):
        results = self.run_into("run", SMALL + " --measure-every 5 --warmup 20")["results"]
        rows = self.table("run/series.csv")
        self.assertEqual([int(row["step"]) for row in rows], list(range(0, 51, 5)))
        m = [float(row["magnetization"]) for row in rows]
        self.assertAlmostEqual(results["magnetization"]["value"], sum(m[4:]) / 7, 14)
        self.assertFalse(results["magnetization"]["reliable"])
        self.assertEqual(results["final_magnetization"]["value"], m[-1])
        self.assertAlmostEqual(results["energy_drift"]["value"],
                               max(abs(float(row["energy"]) / 0.69 - 1) for row in rows), 13)

    def test_thermal_replicas_find_the_equilibrium(self):
        flags = "--start thermal --energy 0.5 --particles 8192 --replicas 12 --steps 200"
        m = self.run_into("run", flags)["results"]["magnetization"]
        self.assertLess(abs(m["value"] - 0.621782), 4 * m["error"])
        self.assertLess(m["error"], 1e-3)
        self.assertAlmostEqual(m["exact"], 0.621782, 6)
        self.assertEqual(len(self.table("run/replicas.csv")), 12)

    def test_a_table_of_two_particles_is_a_pendulum(self):
        # Their half-separation x obeys x'' = -sin(2x)/2, and M = |cos x|.
        (self.folder / "two.csv").write_bytes(b"\xef\xbb\xbfP,Q\r\n0,1.0D-03\r\n0,-1.0D-03\r\n")
        summary = self.run_into("run", "--initial two.csv --dt 0.01 --steps 100")
        self.assertEqual(summary["parameters"]["particles"], 2)
        self.assertAlmostEqual(summary["results"]["final_magnetization"]["value"],
                               math.cos(1e-3 * math.cos(1)), 12)

    def test_same_seed_same_bits(self):
        flags = "--particles 30001 --steps 20 --start thermal --reducer"
        for reducer in ("tree", "exact"):
            hashes = {self.run_into("run", f"{flags} {reducer} --overwrite --backend {backend}",
                                    threads=threads)["state_hash"]
                      for backend in self.backends() for threads in (1, 3)}
            self.assertEqual(len(hashes), 1)
        self.assertNotIn(self.run_into("other", f"{flags} exact --seed 2")["state_hash"], hashes)

    @needs_mpi
    def test_ranks_give_the_same_bits_under_exact(self):
        flags = "--particles 4999 --replicas 2 --steps 30 --start thermal --reducer"
        self.run_into("one", f"{flags} exact")
        for ranks in (2, 3):
            summary = self.run_into(f"r{ranks}", f"{flags} exact", ranks=ranks)
            self.assertEqual(summary["build"]["ranks"], ranks)
            self.assert_same_run("one", f"r{ranks}")
        tree = self.run_into("tree", f"{flags} tree", ranks=2)
        self.assertAlmostEqual(tree["results"]["final_magnetization"]["value"],
                               summary["results"]["final_magnetization"]["value"], 12)

    @needs_mpi
    def test_a_launcher_that_exports_only_the_rank_starts_one_job(self):
        for name, slurm in ("plain", ""), ("in_a_step", "SLURM_STEP_NUM_TASKS=1"):
            wrapper = f"env -u OMPI_COMM_WORLD_SIZE -u PMI_SIZE {slurm}"
            summary = self.run_into(name, "--steps 5", ranks=2, threads=1, wrapper=wrapper)
            self.assertEqual(summary["build"]["ranks"], 2)

    @needs_mpi
    def test_cuda_aware_mpi_is_refused_where_open_mpi_says_that_it_is_not(self):
        info = shutil.which("ompi_info")
        if not info or b"mpi_built_with_cuda_support:value:false" not in subprocess.check_output(
                [info, "--parsable", "--all"]):
            self.skipTest("this is not an Open MPI without CUDA")
        self.assertIn("no CUDA support", self.call("--cuda-aware-mpi", 2, ranks=2, threads=1))

    def test_a_rank_that_cannot_reach_the_others_is_refused(self):
        for self.program in "ergodyn-hmf", "ergodyn-bfs":
            for rank in "PMI_RANK=1", "PALS_RANKID=1", "PALS_RANKID=0 PALS_LOCAL_SIZE=2":
                text = self.call("--out run", 2, wrapper=f"env {rank}")
                self.assertRegex(text, "several ranks|as one process")
                self.assertFalse((self.folder / "run").exists())

    @needs_mpi
    def test_an_error_ends_all_ranks_with_one_message(self):
        self.assertEqual(self.call("--particles 1", 2, ranks=2).count("number of ranks, 2"), 1)
        self.assertEqual(self.call("--dt 3", 1, ranks=2).count("unstable"), 1)

    def test_bad_input_gets_status_2_and_the_cause(self):
        (self.folder / "broken.txt").write_text("q p\n0.1 0.2\n0.3 oops\n")
        (self.folder / "fine.txt").write_text("0.1 0.2\n")
        for flags, cause in (("--energy 0.3 --m0 0.5", "at least 0.375"),
                             ("--particles 0", "particles is 0"),
                             ("--particles 2.5", "whole number"),
                             ("--dt nan", "dt is nan"),
                             ("--initial broken.txt", "broken.txt, line 3: p is 'oops'"),
                             ("--initial absent.txt", "No such file"),
                             ("--initial fine.txt --particles 5", "has 1 rows"),
                             ("--energy 1e11 --reducer exact", "with the exact reducer"),
                             ("--steps -1", "steps is -1"),
                             ("--steps", "steps has no value"),
                             ("--seed -1", "seed is '-1'"),
                             ("--measure-every 0", "measure-every is 0"),
                             ("--integrator rk4", "must be one of"),
                             ("--layout zigzag", "must be one of soa, aos"),
                             ("--dt 1 --dt 2", "given twice"),
                             ("--resume --overwrite", "not both"),
                             ("--out fine.txt", "cannot make the folder")):
            with self.subTest(flags):
                self.assertIn(cause, self.call(flags, 2))
        self.assertFalse((self.folder / "ergodyn-hmf-out").exists())

    def test_an_unstable_step_gets_status_1_and_is_named(self):
        self.assertRegex(self.call("--dt 3", 1), r"at step \d+ .* unstable")
        self.call("--particles 4096 --start thermal --energy 1e-3 --dt 1.5", 1)

    def test_copies_of_one_table_do_not_shrink_the_error(self):
        (self.folder / "start.txt").write_text("0.1 0.2\n0.3 0.9\n2 0\n")
        one, many = (self.run_into(f"r{n}", f"--initial start.txt --replicas {n}") for n in (1, 8))
        self.assertEqual(one["results"]["magnetization"], many["results"]["magnetization"])

    def test_a_configuration_is_overridden_by_flags_and_has_its_own_paths(self):
        (self.folder / "in").mkdir()
        (self.folder / "in/start.txt").write_text("0.1 0.2\n0.3 0.4\n")
        (self.folder / "in/run.toml").write_bytes(
            b"\xef\xbb\xbf# mine\r\ninitial = 'start.txt' # 2\r\nsteps = 1_000\r\nquiet = true\r\n"
            b'measure_every=5\r\nDT = [\r\n 0.1, # fine\r\n 0.2,\r\n]\r\nout = "a \\"b\\" #c"\r\n')
        self.assertEqual(self.call("--config in/run.toml --steps 10"), "")
        parameters = self.summary('in/a "b" #c')["parameters"]
        self.assertEqual([parameters[name] for name in ("dt", "steps", "measure_every")],
                         [[0.1, 0.2], 10, 5])
        for text, cause in (("\n[hmf]\n", "line 2: a [table]"),
                            ("dt = 1\ndt = 2", "line 2: it is not valid TOML"),
                            ("m0 = 1\nM0 = 0", "m0 is given twice"),
                            ("energy = 0,69", "with decimals as 0.5"),
                            ("dt: 1", "Write `key = value`"),
                            ("steps = 010", "leading zeroes"),
                            ("dt = [1, [2]]", "either values or arrays"),
                            ("start = thermal", "words, shapes and ranges in quotes")):
            (self.folder / "bad.toml").write_text(text)
            self.assertIn(cause, self.call("--config bad.toml", 2))

    def test_a_dry_run_gives_the_memory_and_runs_nothing(self):
        summary = self.run_into("run", "--particles 5e7 --dry-run")
        self.assertFalse(summary["complete"])
        self.assertTrue(16 <= summary["memory_bytes"] / 5e7 <= 32)
        self.assertFalse((self.folder / "run/series.csv").exists())
        self.assertTrue(self.run_into("run", SMALL)["complete"])
        self.assertTrue(self.run_into("run", "--resume --dry-run")["complete"])
        self.assertIn("already at step", self.call("--out run --resume --dry-run --steps 1", 2))
        self.assertIn("not a scan", self.call("--out run --resume --dry-run --dt 0.1,0.2", 2))

    def test_plots_of_a_run_and_a_scan_in_a_folder_of_any_name(self):
        for name, flags in (("$(touch x); 'a'", "--replicas 2"), ("-c", "--energy 0.6,0.7")):
            self.assert_plots(name, f"{SMALL} {flags}")
        self.assertFalse((self.folder / "x").exists())


class Examples(DriverTest):
    def test_the_minimal_example_conserves_energy(self):
        self.program = "hmf-minimal"
        lines = [line for line in self.call("").splitlines() if line.startswith("step")]
        self.assertEqual(len(lines), 5)
        self.assertAlmostEqual(float(lines[-1].split("e = ")[1]), 0.69, 4)


if __name__ == "__main__":
    unittest.main()
