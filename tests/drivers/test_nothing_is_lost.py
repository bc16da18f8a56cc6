"""The run loop's folders, scans, backends and ranks; test_contract.py has each driver's faults."""
import fcntl
import os
import signal
import unittest
from pathlib import Path

from harness import DriverTest, needs_mpi

CASE = "--particles 3001 --replicas 2 --reducer exact --measure-every 3"
ENDLESS = CASE + " --steps 1e9 --out run"


class NothingIsLost(DriverTest):
    def finish_and_compare(self, step, **options):
        self.call(f"--out run --resume --steps {step + 20}", **options)
        self.call(f"--out whole {CASE} --steps {step + 20}")
        self.assert_same_run("run", "whole")

    def test_a_queues_signals_stop_with_a_checkpoint(self):
        size = 1
        for number in (signal.SIGTERM, signal.SIGUSR1):
            process = self.start(ENDLESS + " --resume")
            self.wait_for("run/series.csv", process, size)
            process.send_signal(number)
            self.assertIn("--resume", self.finish(process, 128 + number))
            self.assertFalse(self.summary("run")["complete"])
            size = (self.folder / "run/series.csv").stat().st_size + 1
        self.finish_and_compare(self.summary("run")["step"])

    def test_sigkill_long_after_the_checkpoint(self):
        self.call(f"--out run {CASE} --steps 10")
        process = self.start("--out run --resume --steps 1e9")
        self.wait_for("run/series.csv", process, 5000)
        process.kill()
        self.finish(process, -signal.SIGKILL)
        self.assertFalse((self.folder / "run/summary.json").exists())
        self.finish_and_compare(40)

    def test_a_folder_in_use_is_refused(self):
        process = self.start(ENDLESS)
        self.wait_for("run/series.csv", process)
        for mode in ("--resume", "--overwrite"):
            self.assertIn("another run is using", self.call(f"{ENDLESS} {mode}", 2))
        # A cluster file system shares the locks of fcntl between nodes, but not always flock's.
        with (self.folder / "run/.lock").open("r+") as lock, self.assertRaises(BlockingIOError):
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        process.terminate()
        self.finish(process, 128 + signal.SIGTERM)

    def test_a_refused_run_changes_nothing(self):
        self.call(f"--out run {CASE} --steps 10")
        before = self.contents("run")
        for flags, cause in (("", "holds an earlier run"),
                             ("--resume --dry-run --seed 2", "seed was 1 and is now 2"),
                             ("--resume --precision float", "precision was"),
                             ("--resume --energy 0.6,0.7", "holds a single run"),
                             ("--overwrite --energy -1", "no water bag"),
                             ("--overwrite --energy 0.7,-1", "no water bag")):
            self.assertIn(cause, self.call(f"--out run {flags}", 2))
            self.assertEqual(self.contents("run"), before)

    def test_overwrite_removes_only_what_a_run_wrote(self):
        (self.folder / "run").mkdir()
        (self.folder / "run/scan.csv").write_text("q,p\n0.1,0.2\n-0.3,-0.2\n")
        mine = self.contents("run")
        for _ in range(2):
            self.call("--out run --overwrite --steps 5 --initial run/scan.csv")
            for name in "plot.png", "replicas.csv":
                (self.folder / "run" / name).write_text("mine")
                mine[self.folder / "run" / name] = b"mine"
        self.call("--out run --resume --steps 9")
        self.call("--out run --overwrite --steps 5")
        self.assertLessEqual(mine.items(), self.contents("run").items())
        before = self.contents("run")
        for flags, cause in (("--plot", "plot.png"), ("--replicas 2", "replicas.csv"),
                             ("--energy 0.6,0.7", "scan.csv"),
                             ("--initial run/series.csv", "would remove")):
            self.assertIn(cause, self.call(f"--out run --overwrite --steps 5 {flags}", 2))
            self.assertEqual(self.contents("run"), before)

    def test_a_users_file_with_a_runs_name_is_never_replaced(self):
        for number, name in enumerate(("summary.json", "fields.h5", "series.csv", "resume.toml",
                                       "checkpoint.h5", "checkpoint.previous.h5")):
            path = self.folder / str(number) / name
            path.parent.mkdir()
            path.write_text("step,mine")
            for mode in "", "--overwrite", "--resume":
                self.assertIn(name, self.call(f"--out {number} --steps 5 {mode}", 2))
            self.assertEqual(path.read_text(), "step,mine")

    def test_another_models_checkpoint_is_refused(self):
        self.program = "fput"
        self.call("leapfrog 10 run")
        self.program = "ergodyn-hmf"
        self.assertIn('of the model "fput"', self.call("--out run --resume", 2))

    def test_a_checkpoint_opens_on_every_backend_and_layout(self):
        self.call(f"--out run {CASE} --steps 1")
        for leg, backend in enumerate(self.backends()):
            self.call(f"--out run --resume --steps {5 + 4 * leg} --backend {backend} "
                      f"--layout {('aos', 'soa')[leg % 2]}")
        self.finish_and_compare(20)

    def test_an_interrupted_scan_gives_the_same_table(self):
        scan = "--particles 500 --energy 0.6:0.8:3 --m0 0.5,1 --steps 200"
        self.call(f"--out whole {scan}")
        self.call(f"--out run {scan} --max-wall 1e-3")
        self.assertFalse(self.summary("run")["complete"])
        self.call("--out run --resume")
        self.assertEqual(self.table("run/scan.csv"), self.table("whole/scan.csv"))
        self.call("--out run --resume --energy 0.65 --m0 1")
        self.assertEqual(len(self.table("run/scan.csv")), 7)
        self.assertEqual(len(list(self.folder.glob("run/points/*/series.csv"))), 7)

    @needs_mpi
    def test_a_checkpoint_opens_on_any_number_of_ranks(self):
        self.call(f"--out run {CASE} --steps 7", ranks=3)
        self.call("--out run --resume --steps 11")
        self.finish_and_compare(11, ranks=2)

    @needs_mpi
    def test_a_signal_to_one_rank_stops_all_at_one_step(self):
        process = self.start(ENDLESS, ranks=2)
        self.wait_for("run/series.csv", process, 1)
        ranks = [int(path.name) for path in Path("/proc").glob("[0-9]*")
                 if self.is_our_driver(path)]
        self.assertEqual(len(ranks), 2)
        os.kill(max(ranks), signal.SIGUSR1)
        self.finish(process, 128 + signal.SIGUSR1)
        self.finish_and_compare(self.summary("run")["step"])

    def is_our_driver(self, process):
        try:
            return ((process / "exe").resolve().name == self.program
                    and (process / "cwd").resolve() == self.folder.resolve())
        except OSError:
            return False


if __name__ == "__main__":
    unittest.main()
