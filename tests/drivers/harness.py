"""Runs a built driver in a folder of its own, as a user would."""
import csv
import json
import os
import shlex
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

BIN = Path(os.environ["ERGODYN_BUILD"]).resolve() / "bin"
MPIEXEC = os.environ.get("ERGODYN_MPIEXEC")
ENVIRONMENT = {**os.environ, "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
               "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_btl": "self,vader",
               "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"}
needs_mpi = unittest.skipUnless(MPIEXEC, "built without MPI")


class DriverTest(unittest.TestCase):
    program = "ergodyn-hmf"

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def launch_environment(self):
        """The environment of one program. Open MPI jobs that share a session directory race to
        create and remove it, so each gets its own."""
        sessions = tempfile.mkdtemp()
        self.addCleanup(shutil.rmtree, sessions, ignore_errors=True)  # a daemon may still use it
        return {**ENVIRONMENT, "OMPI_MCA_orte_tmpdir_base": sessions,
                "PRTE_MCA_prte_tmpdir_base": sessions}

    def start(self, flags, ranks=1, threads=None, wrapper="", **options):
        launcher = [MPIEXEC, "-n", str(ranks)] if ranks > 1 else []
        environment = self.launch_environment()
        if threads:
            environment["OMP_NUM_THREADS"] = str(threads)
        words = [*launcher, *wrapper.split(), BIN / self.program, *shlex.split(flags)]
        process = subprocess.Popen(words, cwd=self.folder, env=environment, text=True,
                                   errors="replace", stdout=subprocess.PIPE,
                                   stderr=subprocess.PIPE, **options)
        self.addCleanup(process.wait)
        self.addCleanup(process.terminate)
        return process

    def finish(self, process, status=0):
        """Returns what it printed."""
        text = "".join(process.communicate(timeout=300))
        self.assertEqual(process.returncode, status, text)
        self.assertNotRegex(text, r"\w+Sanitizer|: runtime error: ")  # whose status is also 1
        return text

    def call(self, flags, status=0, **options):
        return self.finish(self.start(flags, **options), status)

    def run_into(self, name, flags, **options):
        self.call(f"--out {name} {flags}", **options)
        return self.summary(name)

    def summary(self, name):
        return json.loads((self.folder / name / "summary.json").read_text(encoding="utf-8"))

    def table(self, name):
        with (self.folder / name).open(newline="") as file:
            return list(csv.DictReader(file))

    def contents(self, name):
        return {path: path.read_bytes() for path in (self.folder / name).rglob("*")
                if path.is_file()}

    def wait_for(self, name, process, size=0):
        deadline = time.monotonic() + 120
        while True:
            try:
                if (self.folder / name).stat().st_size >= size:
                    return
            except FileNotFoundError:
                pass
            self.assertIsNone(process.poll(), f"it ended before writing {name}")
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.0005)

    def assert_same_run(self, first, second):
        for key in ("state_hash", "results", "step", "complete"):
            self.assertEqual(self.summary(first)[key], self.summary(second)[key])
        self.assertEqual(self.table(f"{first}/series.csv"), self.table(f"{second}/series.csv"))

    def assert_sweeps_resume_on_any_backend(self, variants):
        """For each set of flags, a run in legs on every backend equals one on three threads."""
        for number, flags in enumerate(variants):
            self.run_into(f"whole{number}", f"{flags} --sweeps 60", threads=3)
            self.run_into(f"parts{number}", f"{flags} --sweeps 3")
            for leg, backend in enumerate(self.backends()):
                self.run_into(f"parts{number}", f"--resume --sweeps {17 + leg} --backend {backend}")
            self.run_into(f"parts{number}", "--resume --sweeps 60")
            self.assert_same_run(f"whole{number}", f"parts{number}")

    def assert_plots(self, name, flags):
        process = self.start(f"{flags} --plot --out {shlex.quote(name)}")
        text = "".join(process.communicate())
        if "needs a Python with matplotlib" in text:
            self.skipTest("no matplotlib")
        self.assertEqual(process.returncode, 0, text)
        self.assertEqual((self.folder / name / "plot.png").read_bytes()[:4], b"\x89PNG")

    def backends(self):
        line = next(line for line in self.call("--help").splitlines() if "built with" in line)
        return line.split("built with ")[1].split(" [")[0].split(", ")
