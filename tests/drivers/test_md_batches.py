"""Tests the systems that ergodyn-md advances together: replicas, and the points of a scan."""
import math
import re
import signal
import statistics
import unittest

from md_harness import ANALYSES, TINY, MdTest, frames

NVT = f"{TINY} --ensemble nvt"


def seed_of(replica, seed=1):
    return seed + replica * 2**32


class Batches(MdTest):
    def start(self, flags, threads=1, **options):
        return super().start(flags, threads=threads, **options)

    def points(self, name):
        return sorted(f"{name}/points/{path.name}"
                      for path in (self.folder / name / "points").iterdir())

    def point(self, name, **values):
        """The folder of the one point of a scan that has these values."""
        wanted = {f"{key}={value}" for key, value in values.items()}
        [folder] = (path for path in self.points(name)
                    if wanted <= set(path.split("/")[-1].split(",")))
        return folder


class Replicas(Batches):
    def test_each_has_the_bits_of_a_run_alone(self):
        for flags in ("--ensemble nve", "--ensemble langevin --precision mixed",
                      "--ensemble npt --pressure 2 --mixture kob-andersen"):
            with self.subTest(flags):
                run = f"--overwrite {TINY} {flags} {ANALYSES} --steps 60 --dump-every 25"
                self.run_into("all", f"{run} --seed 7 --replicas 3 --dump a.dump --save a.data",
                              threads=2)
                self.assertEqual(len({self.read(f"a-{k}.data") for k in range(3)}), 3)
                rows = self.table("all/series.csv")
                numbers = [int(row.pop("replica")) for row in rows]
                for k in range(3):
                    self.run_into("one", f"{run} --seed {seed_of(k, 7)} --dump b.dump "
                                  "--save b.data")
                    self.assertEqual(self.read(f"a-{k}.dump"), self.read("b.dump"))
                    self.assertEqual(self.read(f"a-{k}.data"), self.read("b.data"))
                    self.assertEqual([row for row, number in zip(rows, numbers) if number == k],
                                     self.table("one/series.csv"))

    def test_results_and_tables_are_the_means_of_the_runs_alone(self):
        run = f"{NVT} {ANALYSES} --steps 600"
        pooled = self.run_into("all", f"{run} --replicas 3")["results"]
        alone = [self.run_into(f"{k}", f"{run} --seed {seed_of(k)}")["results"] for k in range(3)]
        for name in ("potential_energy", "pressure_xy", "diffusion_constant", "viscosity"):
            self.assertAlmostEqual(pooled[name]["value"],
                                   statistics.mean(one[name]["value"] for one in alone), 12, name)
        self.assertEqual([float(row["pressure"]) for row in self.table("all/replicas.csv")],
                         [one["pressure"]["value"] for one in alone])
        for table, column in (("radial_distribution", "g"), ("stress_correlation", "viscosity"),
                              ("structure_factor", "structure_factor"),
                              ("displacement", "mean_squared_displacement")):
            found, *each = ([float(row[column]) for row in self.table(f"{name}/{table}.csv")]
                            for name in ("all", 0, 1, 2))
            self.assertNotEqual(each[0], each[1])
            self.assert_close(found, [statistics.mean(values) for values in zip(*each)], 1e-12)

    def test_the_error_is_that_of_the_mean_over_the_replicas(self):
        count = 16
        result = self.run_into("all", f"{TINY} --ensemble langevin --steps 1200 --warmup 600 "
                               f"--measure-every 5 --replicas {count}")["results"]["temperature"]
        spread = statistics.stdev(float(row["temperature"])
                                  for row in self.table("all/replicas.csv"))
        self.assertLess(result["error"], spread / 2)
        self.assertGreater(result["error"], spread / math.sqrt(count) / 2)
        self.assertLess(abs(result["value"] - 1.44), 4 * result["error"])

    def test_many_replicas_do_not_make_a_wrong_result_reliable(self):
        results = self.run_into("solid", f"{NVT} --density 1.2 --temperature 0.3 --replicas 8 "
                                "--steps 800 --warmup 200 --analyse diffusion,viscosity")["results"]
        for name in "diffusion_constant", "viscosity":
            self.assertFalse(results[name]["reliable"])
            self.assertIn("stay near their neighbours", results[name]["reason"])
        self.assertEqual(list(results["wave_number"]), ["value"])

    def test_replicas_that_start_at_rest_are_refused(self):
        self.run_into("start", f"{TINY} --minimize --save start.data")
        for flags, is_refused in (("--input start.data", True),
                                  ("--input start.data --ensemble nvt --temperature 1", True),
                                  ("--input start.data --ensemble langevin --temperature 1", False),
                                  ("--input start.data --temperature 1", False),
                                  ("--cells 3 --temperature 0", True)):
            text = self.call(f"{flags} --replicas 2 --dry-run", 2 if is_refused else 0)
            self.assertEqual("would all be the same" in text, is_refused, flags)

    def test_a_transient_that_they_share_is_not_reliable(self):
        for k, flags in enumerate(("", "--ensemble nvt --temperature-schedule 0:1,1000:2")):
            results = self.run_into(f"run{k}", f"--cells 3 --replicas 16 {flags}",
                                    threads=1)["results"]
            self.assertFalse(results["temperature"]["reliable"], flags)

    def test_a_profile_along_an_open_axis_keeps_all_atoms(self):
        run = ("--cells 3 --open z --ensemble nvt --temperature 1.2 --steps 800 --warmup 200 "
               "--analyse interface --interface-axis z")
        self.run_into("all", f"{run} --replicas 3", threads=1)
        for k in range(3):
            self.run_into(f"one{k}", f"{run} --seed {1 + (k << 32)}", threads=1)
        pooled, *each = ([float(row["density"])
                          for row in self.table(f"{name}/density_profile.csv")]
                         for name in ("all", "one0", "one1", "one2"))
        self.assertGreater(len({len(profile) for profile in each}), 1)
        self.assertAlmostEqual(sum(pooled), sum(map(sum, each)) / 3, places=9)

    def test_a_data_file_without_its_ending_keeps_its_format(self):
        self.run_into("run", f"{TINY} --steps 0 --replicas 2 --save data.last")
        self.assertIn("Masses", (self.folder / "data-1.last.data").read_text())

    def test_only_the_first_keeps_the_velocities_of_an_input(self):
        self.run_into("start", f"{TINY} --steps 50 --save start.data")
        run = "--input start.data --steps 20"
        self.run_into("all", f"{run} --replicas 3 --save a.data")
        self.run_into("one", f"{run} --save b.data")
        self.assertEqual(self.read("a-0.data"), self.read("b.data"))
        self.assertEqual(len({self.read(f"a-{k}.data") for k in range(3)}), 3)
        first = [float(row["temperature"]) for row in self.table("all/series.csv")[:3]]
        self.assert_close(first, 3 * first[:1], 1e-12)

    def test_a_stopped_run_resumes_to_the_same_bits(self):
        run = f"{TINY} --ensemble npt --pressure 2 {ANALYSES} --replicas 3 --dump-every 30"
        self.run_into("whole", f"{run} --steps 200 --dump whole/a.xyz --save whole/b.data")
        self.assertFalse(self.run_into("cut", f"{run} --steps 70 --dump cut/a.xyz "
                                       "--save cut/b.data --max-wall 1e-9")["complete"])
        self.call("--out cut --resume")
        self.call("--out cut --resume --steps 200")
        self.assert_same_files("whole", "cut")

    def test_plots(self):
        self.assert_plots("run", f"{NVT} {ANALYSES} --steps 200 --replicas 2")
        self.assert_plots("scan", f"{NVT} --steps 50 --replicas 2 --density 0.7,0.8")

    def test_a_failure_names_its_replica(self):
        self.assertIn("replica 0: the minimisation has not converged",
                      self.call(f"{TINY} --replicas 2 --mixture kob-andersen --minimize "
                                "--minimize-steps 3", 1))
        # At this time step, each replica blows up at a step of its own.
        run = f"{TINY} --dt 0.032 --max-drift inf"
        replica, message = re.search(r"replica (\d): (at step .* blows up.*)",
                                     self.call(f"{run} --replicas 6", 1)).groups()
        self.assertIn(message, self.call(f"{run} --seed {seed_of(int(replica))}", 1))

    def test_refusals(self):
        (self.folder / "a-1.xyz").write_text("mine")
        for flags, words in (("--replicas 0", "replicas is 0"),
                             ("--replicas 1e6", "65536"),
                             ("--replicas 2 --dump a.xyz", "a-1.xyz exists"),
                             ("--replicas 2 --save a.xyz", "a-1.xyz exists"),
                             ("--replicas 2 --dump b.xyz --save b.xyz", "file of --"),
                             ("--replicas 2 --input a-1.xyz --save a.xyz --overwrite",
                              "file of --input")):
            with self.subTest(flags):
                if "--input" in flags:
                    self.run_into("start", f"{TINY} --steps 0 --save a-1.xyz --overwrite")
                before = self.contents(".")
                self.assertIn(words, self.call(f"--steps 0 {flags}", 2))
                self.assertEqual(self.contents("."), before)


class Scans(Batches):
    def test_each_point_has_the_bits_and_the_trajectory_of_a_run_alone(self):
        run = f"--quiet --ensemble nvt {ANALYSES} --steps 60 --dump-every 20"
        self.run_into("scan", f"{run} --cells 3,4 --density 0.5,0.9 --temperature 1,2 "
                      "--dump a.dump", threads=2)
        self.assertEqual(len(self.points("scan")), 8)
        for k, (cells, density, temperature) in enumerate(((3, 0.5, 1), (3, 0.9, 2), (4, 0.9, 1))):
            self.run_into(f"{k}", f"{run} --cells {cells} --density {density} "
                          f"--temperature {temperature} --dump {k}/a.dump")
            point = self.point("scan", cells=cells, density=density, temperature=temperature)
            self.assert_same_files(point, f"{k}")
            self.assertEqual([frame[0] for frame in frames(self.folder / point / "a.dump")],
                             [0, 20, 40, 60])

    def test_each_point_has_its_replicas(self):
        run = f"{TINY} --ensemble npt {ANALYSES} --steps 60 --dump-every 20 --replicas 2"
        self.run_into("scan", f"{run} --pressure 1,3 --dump a.xyz")
        for pressure in 1, 3:
            self.run_into(f"{pressure}", f"{run} --pressure {pressure} --dump {pressure}/a.xyz")
            self.assert_same_files(self.point("scan", pressure=pressure), f"{pressure}")

    def test_a_scan_resumes_and_gains_points(self):
        run = f"{NVT} {ANALYSES} --replicas 2 --dump a.dump --dump-every 30"
        self.run_into("whole", f"{run} --density 0.6,0.7,0.8 --steps 100")
        self.assertFalse(self.run_into("cut", f"{run} --density 0.6,0.8 --steps 70 "
                                       "--max-wall 1e-9")["complete"])
        self.call("--out cut --resume")
        self.call("--out cut --resume --density 0.7 --steps 100")
        self.assert_same_files("whole", "cut")

    def test_a_configuration_in_another_folder_names_the_trajectories(self):
        config = self.folder / "inputs/a.toml"
        config.parent.mkdir()
        run = f"--out scan {TINY} --config inputs/a.toml --density 0.7,0.8 --steps 10"
        config.write_text('dump = "folder/a.xyz"')
        self.assertIn("a name without a folder", self.call(run, 2))
        config.write_text('dump = "a.xyz"')
        self.call(run)
        self.call(f"{run} --resume")
        self.assertEqual(sorted(str(path.parent.relative_to(self.folder))
                                for path in self.folder.rglob("a.xyz")), self.points("scan"))

    def test_a_killed_scan_has_each_frame_once(self):
        run = f"{NVT} --density 0.6,0.8 --steps 1500 --dump a.dump --dump-every 50"
        self.run_into("whole", run)
        process = self.start(f"--out cut {run} --checkpoint-every 0")
        last = self.point("whole", density=0.8).replace("whole", "cut")
        self.wait_for(f"{last}/checkpoint.previous.h5", process)
        process.kill()
        self.finish(process, -signal.SIGKILL)
        self.call("--out cut --resume")
        self.assert_same_files("whole", "cut")

    def test_an_unstable_point_does_not_lose_the_others(self):
        for replicas in 1, 2:
            run = f"{TINY} --overwrite --steps 100 --replicas {replicas} --dump-every 1"
            self.assertRegex(self.call(f"--out scan {run} --dt 0.004,0.005,0.1 --dump a.dump", 1),
                             r"dt=0.1: .*at step \d+")
            self.assertFalse(self.summary("scan")["complete"])
            for dt in 0.004, 0.005:
                self.run_into(f"{replicas}-{dt}", f"{run} --dt {dt} --dump {replicas}-{dt}/a.dump")
                self.assert_same_files(self.point("scan", dt=dt), f"{replicas}-{dt}")
            self.assertEqual([row["dt"] for row in self.table("scan/scan.csv")], ["0.004", "0.005"])

    def test_a_data_file_has_the_last_state_of_its_point(self):
        run = f"{TINY} --steps 30 --dump-every 10"
        self.run_into("scan", f"{run} --density 0.7,0.8 --dump a.data")
        self.run_into("one", f"{run} --density 0.8 --dump one/a.data")
        self.assert_same_files(self.point("scan", density=0.8), "one")

    def test_overwrite_leaves_no_old_trajectory(self):
        run = f"{TINY} --steps 10 --density 0.7,0.8 --overwrite"
        self.run_into("scan", f"{run} --replicas 2 --dump a.xyz")
        self.assertEqual(len(list(self.folder.rglob("a-?.xyz"))), 4)
        self.run_into("scan", run)
        self.assertEqual(list(self.folder.rglob("*.xyz")), [])

    def test_refusals(self):
        for flags, words in (("--dump folder/a.xyz", "a name without a folder"),
                             ("--dump fields.h5", "its own files"),
                             ("--dump series.csv", "its own files"),
                             ("--dump scan-row.csv", "its own files"),
                             ("--dump a.dcd", "not written"),
                             ("--temperature 1,-1", "temperature")):
            with self.subTest(flags):
                self.assertIn(words, self.call(f"{TINY} --steps 10 --density 0.7,0.8 {flags}", 2))
                self.assertEqual(self.contents("."), {})


if __name__ == "__main__":
    unittest.main()
