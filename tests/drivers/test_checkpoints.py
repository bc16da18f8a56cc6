"""Every version opens the runs in tests/checkpoints, on any machine, and goes on with them."""
import itertools
import json
import math
import shutil
import unittest
from pathlib import Path

from harness import BIN, DriverTest

FOLDER = Path(__file__).resolve().parents[1] / "checkpoints"
STORED = sorted(FOLDER.glob("*/*/saved.json"))


class Checkpoints(DriverTest):
    def test_every_driver_that_resumes_has_a_stored_run(self):
        stored = {json.loads(path.read_text())["program"] for path in STORED}
        drivers = [path for path in Path(__file__).resolve().parents[2].glob("examples/*/main.cpp")
                   if "driver::main(" in path.read_text(encoding="utf-8")]
        self.assertEqual(stored, {f"ergodyn-{path.parent.name}" for path in drivers})

    def test_each_opens_whole_on_every_backend_and_goes_on(self):
        for path in STORED:
            with self.subTest(str(path.parent)):
                saved = json.loads(path.read_text())
                self.program = saved["program"]
                if self.program == "ergodyn-fclse" and not (BIN / self.program).exists():
                    self.skipTest("built without LAPACK")
                for backend in self.backends():
                    shutil.rmtree(self.folder / "run", ignore_errors=True)
                    shutil.copytree(path.parent, self.folder / "run")
                    self.assert_opens(saved, f"--resume --backend {backend}")
                    self.assert_goes_on(saved, f"--resume --backend {backend}")

    def test_a_study_stopped_in_a_run_ends_with_its_table(self):
        self.program = "ergodyn-hmf-study"
        stopped = sorted(FOLDER.glob("*/hmf-study-under-way"))
        self.assertTrue(stopped)
        for folder, backend in itertools.product(stopped, self.backends()):
            shutil.rmtree(self.folder / "run", ignore_errors=True)
            shutil.copytree(folder, self.folder / "run")
            self.assertTrue(self.run_into("run", f"--resume --backend {backend}")["complete"])
            found, expected = self.table("run/runs.csv"), self.table("run/finished.csv")
            self.assertEqual((len(found), len(expected)), (2, 2))
            for ours, theirs in zip(found, expected):
                for name, text in theirs.items():
                    if ours[name] != text:
                        self.assertAlmostEqual(float(ours[name]) / float(text), 1, 9, name)

    def assert_opens(self, saved, flags):
        """The run is complete, so no step is taken."""
        loaded = self.run_into("run", flags)
        for key in ("step", "state_hash"):
            self.assertEqual(loaded[key], saved[key])
        for name, mean in saved["means"].items():  # worked out again, with this machine's rounding
            found = loaded["results"][name]["value"]
            self.assertTrue(found == mean or math.isclose(found, mean, rel_tol=1e-9), name)

    def assert_goes_on(self, saved, flags):
        rows = self.table("run/series.csv")
        longer = self.run_into("run", f"{flags} {saved['onward']}")
        self.assertTrue(longer["complete"])
        self.assertGreater(longer["step"], saved["step"])
        self.assertNotEqual(longer["state_hash"], saved["state_hash"])
        series = self.table("run/series.csv")
        self.assertEqual(series[:len(rows)], rows)
        self.assertGreater(int(series[len(rows)]["step"]), saved["step"])

    def test_a_folder_of_format_1_is_overwritten_but_for_a_users_files(self):
        self.program = "ergodyn-dendrite"
        shutil.copytree(FOLDER / "v1/dendrite", self.folder / "run")
        for name in "plot.png", "scan.csv", "replicas.csv":
            (self.folder / "run" / name).write_text("mine")
        summary = self.run_into("run", "--overwrite --size 30x30 --time 1")
        self.assertEqual(summary["parameters"]["size"], "30x30")
        self.assertEqual(list(self.contents("run").values()).count(b"mine"), 3)


if __name__ == "__main__":
    unittest.main()
