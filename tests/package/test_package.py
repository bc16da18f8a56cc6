"""A user's project builds in each of the three ways, and with its own flags gets the same bits."""
import json
import os
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD = Path(os.environ["ERGODYN_BUILD"])
CMAKE = os.environ.get("CMAKE_COMMAND", "cmake")


def call(*words):
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True)
    if done.returncode != 0:
        raise AssertionError(f"{words}\n{done.stdout}\n{done.stderr}")
    return done.stdout


class Package(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def consume(self, how, *options):
        build = self.folder / "build"
        call(CMAKE, "-S", HERE, "-B", build, f"-DHOW={how}", *options)
        call(CMAKE, "--build", build, "--parallel", "2")
        call(BUILD / "bin/ergodyn-hmf", *"--particles 5000 --start thermal --energy 0.5".split(),
             "--steps", "50", "--out", self.folder / "run")
        summary = json.loads((self.folder / "run/summary.json").read_text())
        self.assertEqual(call(build / "consumer").split()[-1], summary["state_hash"])

    def test_find_package(self):
        call(CMAKE, "--install", BUILD, "--prefix", self.folder / "installed")
        (self.folder / "installed").rename(self.folder / "moved")
        self.consume("find_package", f"-DCMAKE_PREFIX_PATH={self.folder / 'moved'}")

    def test_add_subdirectory(self):
        self.consume("add_subdirectory", f"-DSOURCE={ROOT}", "-DCMAKE_BUILD_TYPE=Release",
                     f"-DKokkos_DIR={os.environ['ERGODYN_KOKKOS']}")

    def test_fetch_content(self):
        with tarfile.open(self.folder / "ergodyn.tar", "w") as archive:
            for name in ("CMakeLists.txt", "cmake", "include"):
                archive.add(ROOT / name, f"ergodyn/{name}")
        self.consume("FetchContent", f"-DARCHIVE={self.folder / 'ergodyn.tar'}",
                     f"-DKokkos_DIR={os.environ['ERGODYN_KOKKOS']}")


if __name__ == "__main__":
    unittest.main()
