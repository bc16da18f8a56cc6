"""ergodyn-meter and ergodyn-tune, as a user runs them."""
import os
import signal
import unittest

from harness import BIN, needs_mpi
from metered import BURN, Metered, values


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
        (self.folder / "mine/summary.json").write_text("mine")
        self.call("--out mine -- true", status=2, ranks=2)
        self.assertEqual((self.folder / "mine/summary.json").read_text(), "mine")

    def test_a_launcher_that_gives_only_the_rank_is_refused_on_every_rank(self):
        for rank in 0, 1:
            text = self.call("-- touch ran", 2, wrapper=f"env PMIX_RANK={rank}")
            self.assertIn("which ranks share a node", text)
        self.assertFalse((self.folder / "ran").exists())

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


if __name__ == "__main__":
    unittest.main()
