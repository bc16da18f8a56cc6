"""ergodyn-meter, -tune, -linpack and -bfs, as a user runs them, on a fake powercap tree."""
import os
import shlex
import signal
import sys
import time
import unittest
from pathlib import Path
from unittest import mock

import harness
from harness import BIN, DriverTest, needs_mpi

GAP = Path(os.environ.get("ERGODYN_REFERENCE_DATA", "none")) / "formats/gap4.mtx"
# Uses so many joules, 30 at a time, of a counter that wraps at 100.
BURN = """import os, sys, time
for k in range(int(sys.argv[1]) // 30 if os.environ.get("OMPI_COMM_WORLD_RANK", "0") == "0" else 0):
    with open("rapl/intel-rapl:0/energy_uj") as old, open("next", "w") as new:
        print((int(old.read()) + 30_000_000) % 100_000_000, file=new)
    os.rename("next", "rapl/intel-rapl:0/energy_uj")
    time.sleep(float(sys.argv[2]))
"""


def values(summary):
    return {name: result["value"] for name, result in summary["results"].items()}


class Metered(DriverTest):
    burn = f"{shlex.quote(sys.executable)} burn.py"

    def setUp(self):
        super().setUp()
        self.zone = self.folder / "rapl/intel-rapl:0"
        self.zone.mkdir(parents=True)
        for name, text in (("name", "package-0"), ("energy_uj", 90_000_000),
                           ("max_energy_range_uj", 100_000_000),
                           ("constraint_0_power_limit_uw", 125_000_000)):
            (self.zone / name).write_text(f"{text}\n")
        (self.folder / "burn.py").write_text(BURN)
        self.set_environment(ERGODYN_POWERCAP=str(self.folder / "rapl"))

    def set_environment(self, **names):
        patch = mock.patch.dict(harness.ENVIRONMENT, names)
        patch.start()
        self.addCleanup(patch.stop)


class Meter(Metered):
    program = "ergodyn-meter"
    quick = "--gpus none --plot=false --interval 0.02"

    def test_joules_are_counted_over_several_wraps(self):
        summary = self.run_into("run", f"{self.quick} -- {self.burn} 360 0.2")
        self.assertEqual(summary["energy"]["joules"], 360)
        self.assertEqual({row["limit_watts"] for row in self.table("run/trace.csv")}, {"125"})
        self.assertIn("--overwrite", self.call("--out run -- touch started", status=2))
        self.assertFalse((self.folder / "started").exists())

    def test_there_is_a_reason_where_there_is_no_figure(self):
        still = self.run_into("still", f"{self.quick} -- sleep 0.1")["energy"]
        self.assertEqual((still["joules"], still["reason"]),
                         (None, "intel-rapl:0 package-0 did not advance"))
        (self.zone / "energy_uj").unlink()
        (self.zone / "energy_uj").mkdir()  # which not even root can read
        shut = self.run_into("shut", f"{self.quick} -- true")["energy"]
        self.assertIn("needs root", shut["reason"])

    def test_the_command_keeps_its_words_its_output_and_its_status(self):
        process = self.start(f"{self.quick} -- printf %s '$HOME; \"--out' --help")
        self.assertEqual(process.communicate()[0], '$HOME; "--out--help')
        self.assertEqual(self.summary("ergodyn-meter-out")["parameters"]["command"][2],
                         '$HOME; "--out')
        self.call(f"{self.quick} -- sh -c 'exit 7'", status=7)
        self.call(f"{self.quick} -- sh -c 'kill -KILL $$'", status=137)
        self.assertIn("cannot run", self.call("--overwrite -- absent", status=127))
        self.assertEqual(self.summary("ergodyn-meter-out-3")["exit_status"], 137)
        (self.folder / "bare").write_text("exit 5\n")
        (self.folder / "bare").chmod(0o755)
        self.call(f"{self.quick} -- ./bare", status=5)
        process = self.start(f"{self.quick} --out stopped -- "
                             "sh -c 'sleep 0.2; touch up; exec sleep 100'")
        self.wait_for("up", process)
        process.send_signal(signal.SIGTERM)
        self.finish(process, 143)
        self.assertEqual(self.summary("stopped")["exit_status"], 143)

    def test_a_gpu_is_traced_and_plotted(self):
        (self.folder / "libnvidia-ml.so.1").symlink_to(BIN / "libfake_nvml.so")
        libraries = f"{self.folder}:{os.environ.get('LD_LIBRARY_PATH', '')}"
        self.set_environment(LD_LIBRARY_PATH=libraries, ERGODYN_POWERCAP="absent")
        if "needs a Python" not in self.call("--out run -- sleep 1.1"):
            self.assertEqual((self.folder / "run/plot.png").read_bytes()[:4], b"\x89PNG")
        results = values(self.summary("run"))
        self.assertEqual(results["joules"], 2.5)
        self.assertAlmostEqual(results["integrated_joules"] / results["seconds"], 250, delta=25)
        self.assertEqual(list(self.table("run/trace.csv")[-1].values())[1:],
                         ["gpu 0000:01:00.0", "250", "60", "1001", "1002", "700"])
        self.assertIn("this machine has 1", self.call("--gpus 1 -- true", status=2))

    @needs_mpi
    def test_ranks_count_their_node_once(self):
        for flags in "", "--overwrite":
            summary = self.run_into("job", f"{self.quick} {flags} -- {self.burn} 60 0.2", ranks=3)
            self.assertEqual((summary["complete"], summary["energy"]["joules"]), (True, 60))

    @needs_mpi
    def test_a_node_is_metered_until_its_last_rank_ends(self):
        late = "sh -c 'sleep $OMPI_COMM_WORLD_RANK.5'"
        results = values(self.run_into("job", f"{self.quick} -- {late}", ranks=2))
        self.assertGreater(results["seconds"], 1.2)
        (self.folder / "mine").mkdir()
        (self.folder / "mine/fields.h5").write_text("mine")
        self.call("--out mine -- true", status=2, ranks=2)
        self.assertTrue((self.folder / "mine/fields.h5").exists())

    def test_nodes_add_up(self):
        for rank, complete, joules in (0, False, 30), (2, True, 60):
            self.set_environment(PMI_SIZE="4", PMI_RANK=str(rank), MPI_LOCALRANKID="0",
                                 MPI_LOCALNRANKS="2")
            summary = self.run_into("job", f"{self.quick} --overwrite -- {self.burn} 30 0.1")
            self.assertEqual((summary["complete"], summary["energy"]["joules"]), (complete, joules))

    def test_a_log_gives_its_energy_and_its_pue(self):
        (self.folder / "log.csv").write_text("time_s,total_kw,it_kw\n0,109,100\n3600,109,100\n")
        results = values(self.run_into("run", "--log log.csv"))
        self.assertEqual((results["kilowatt_hours"], results["pue"]), (109, 1.09))
        self.assertIn("either", self.call("--log log.csv -- true", status=2))


class Tune(Metered):
    program = "ergodyn-tune"

    def test_each_setting_is_measured(self):
        text = self.call("--out run --gpus none --seconds 0 --plot --vary 'cost=60,30,oops' "
                         f"-- {self.burn} {{cost}} 0.02")
        self.assertIn("cost=oops: its exit status is 1", text)
        self.assertEqual([round(float(row["joules"] or 0)) for row in self.table("run/scan.csv")],
                         [60, 30, 0])
        self.assertEqual(self.summary("run")["most_frugal"]["setting"], {"cost": "30"})
        self.assertEqual((self.folder / "run/plot.png").exists(), "needs a Python" not in text)

    def test_each_run_has_the_whole_input(self):
        with (self.folder / "burn.py").open() as file:
            self.call("--seconds 0 --vary a=1:3:3 -- cp /dev/stdin {a}", stdin=file)
            self.call("--seconds 0 --vary a=4,5 -- dd of={a}", stdin=file)
        self.assertEqual({(self.folder / name).read_text() for name in "12345"}, {BURN})

    def test_values_stay_text(self):
        self.call("--seconds 0 --vary 'a={b} $x;b=2' -- touch {a}-{b}")
        self.assertTrue((self.folder / "{b} $x-2").exists())
        self.assertIn("has no {a}", self.call("--vary a=1 -- true", status=2))
        self.assertIn("every setting", self.call("--vary a=1 -- false {a}", status=1))


@unittest.skipUnless((BIN / "ergodyn-linpack").exists(), "built without LAPACK")
class Linpack(Metered):
    program = "ergodyn-linpack"

    def test_it_passes_on_every_backend(self):
        for backend in self.backends():
            flags = f"--n 333 --block 50 --backend {backend} --seconds 0"
            results = values(self.run_into(backend, flags))
            self.assertTrue(0 < results["residual"] < 16 and results["gflops"] > 0)

    def test_short_work_is_repeated_for_the_meter(self):
        process = self.start(f"--out run --n 100 --backend {self.backends()[-1]}")
        while process.poll() is None and not (self.folder / "run/summary.json").exists():
            counter = int((self.zone / "energy_uj").read_text())
            (self.folder / "next").write_text(f"{counter + 1000}\n")
            (self.folder / "next").rename(self.zone / "energy_uj")
            time.sleep(0.02)
        self.finish(process)
        summary = self.summary("run")
        self.assertGreaterEqual(summary["window_seconds"], 5)
        self.assertAlmostEqual(values(summary)["gflops_per_watt"] * summary["energy"]["joules"],
                               (2e6 / 3 + 1.5e4) / 1e9)

    def test_blocks_are_tuned_and_the_load_runs(self):
        self.assert_plots("scan", "--n 300 --block 16,64 --seconds 0")
        rows = self.table("scan/scan.csv")
        self.assertEqual(self.summary("scan")["fastest"]["setting"]["block"],
                         max(rows, key=lambda row: float(row["gflops"]))["block"])
        self.call("--out scan --overwrite --load dgemm --n 200 --seconds 0.1")
        self.assertEqual((self.summary("scan")["model"], (self.folder / "scan/points").exists()),
                         ("dgemm", False))

    def test_bad_input_is_refused(self):
        for flags, cause in ("--n 0", "n is 0"), ("--block 0", "block is 0"):
            self.assertIn(cause, self.call(flags, status=2))
        self.assertGreater(self.run_into("dry", "--n 1000 --dry-run")["memory_bytes"], 8e6)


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
    def test_gap_s_file(self):
        edges = [set(line.split()) for line in GAP.read_text().splitlines()[2:]]
        seen, depth = {"1"}, 0
        while (more := seen.union(*(edge for edge in edges if edge & seen))) != seen:
            seen, depth = more, depth + 1
        results = values(self.run_into("run", f"--graph {GAP} --root 1 --seconds 0"))
        self.assertEqual((results["reached"], results["depth"]), (len(seen), depth))


if __name__ == "__main__":
    unittest.main()
