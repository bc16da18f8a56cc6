"""A user's project builds by each route, and with its own flags gets the same bits."""
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD = Path(os.environ["ERGODYN_BUILD"])
CMAKE = os.environ.get("CMAKE_COMMAND", "cmake")
KOKKOS = f"-DKokkos_DIR={os.environ['ERGODYN_KOKKOS']}"
MPIEXEC = os.environ.get("ERGODYN_MPIEXEC")
# Under a git hook, GIT_DIR and its kin would lead git to the checkout.
ENVIRONMENT = {**{name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
               "GIT_CONFIG_GLOBAL": os.devnull, "OMP_NUM_THREADS": "2",
               "OMP_WAIT_POLICY": "passive", "OMPI_ALLOW_RUN_AS_ROOT": "1",
               "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1", "OMPI_MCA_rmaps_base_oversubscribe": "1",
               "OMPI_MCA_btl": "self,vader", "MPIEXEC_TIMEOUT": "300",
               "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"}


def call(*words):
    with tempfile.TemporaryDirectory() as sessions:  # see launch_environment in drivers/harness.py
        own = {"OMPI_MCA_orte_tmpdir_base": sessions, "PRTE_MCA_prte_tmpdir_base": sessions}
        done = subprocess.run([str(word) for word in words], capture_output=True, text=True,
                              env={**ENVIRONMENT, **own}, timeout=900)
    if done.returncode != 0:
        raise AssertionError(f"{words}\n{done.stdout}\n{done.stderr}")
    return done.stdout


class Package(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def configure(self, how, *options, components="hdf5;mpi" if MPIEXEC else "hdf5"):
        project = shutil.copytree(HERE, self.folder / "project", dirs_exist_ok=True)
        call(CMAKE, "-S", project, "-B", self.folder / "build", f"-DHOW={how}",
             f"-DCOMPONENTS={components}", "-DCMAKE_CXX_FLAGS=-O0", *options)

    def build(self, program):
        call(CMAKE, "--build", self.folder / "build", "--target", program)
        return self.folder / "build" / program

    def check_tiny(self):
        call(BUILD / "bin/ergodyn-hmf", *"--particles 5000 --start thermal --energy 0.5".split(),
             "--steps", "50", "--out", self.folder / "run")
        summary = json.loads((self.folder / "run/summary.json").read_text())
        self.assertEqual(call(self.build("tiny")).split()[-1], summary["state_hash"])

    @unittest.skipUnless(MPIEXEC, "built without MPI")
    def test_two_models_through_find_package(self):
        call(CMAKE, "--install", BUILD, "--prefix", self.folder / "installed")
        (self.folder / "installed").rename(self.folder / "moved")
        self.configure("find_package", f"-DCMAKE_PREFIX_PATH={self.folder / 'moved'}",
                       "-DOWNER=ON", KOKKOS)
        printed = call(MPIEXEC, "-n", "2", self.build("two_models"))
        self.assertIn("ranks 2 ", printed)
        self.assertIn("passed", printed)

    def test_cpack_archive(self):
        # Not from BUILD, where cpack would first run make beside the other tests.
        call(CMAKE, "-S", ROOT, "-B", self.folder / "packed", KOKKOS,
             *[f"-DERGODYN_BUILD_{part}=OFF" for part in ("EXAMPLES", "TESTS", "BENCHMARKS")])
        call(CMAKE, "--build", self.folder / "packed", "--target", "package")
        archive, = (self.folder / "packed").glob("ergodyn-*.tar.gz")
        call("tar", "-xf", archive, "-C", self.folder)
        shutil.rmtree(self.folder / "packed")
        prefix = f"-DCMAKE_PREFIX_PATH={self.folder / archive.name.removesuffix('.tar.gz')}"
        with self.assertRaisesRegex(AssertionError, "component 'hdf' is unknown"):
            self.configure("find_package", prefix, components="hdf")
        self.configure("find_package", prefix)
        self.check_tiny()
        self.configure("find_package", prefix, f"-DSOURCE={ROOT}", components="driver")
        printed = call(self.build("chain"), "--alpha", "0,0.25", "--out", self.folder / "scan")
        self.assertIn("2 runs (alpha: 0, 0.25) of 110000 steps", printed)

    def test_add_subdirectory(self):
        self.configure("add_subdirectory", f"-DSOURCE={ROOT}", "-DOWNER=ON", KOKKOS)
        self.check_tiny()

    @unittest.skipUnless(shutil.which("git"), "needs git")
    def test_fetch_content_from_git(self):
        # Of the files as they are now, whether or not they are in a checkout.
        repository = self.folder / "repository"
        for name in ("cmake", "include"):
            shutil.copytree(ROOT / name, repository / name)
        shutil.copy(ROOT / "CMakeLists.txt", repository)
        for words in ("init", "checkout -b main", "add .",
                      "-c user.name=test -c user.email=test@example.org commit -m all"):
            call("git", "-C", repository, *words.split())
        # This route takes the parallel HDF5 if there is one, and does not ask for MPI itself.
        self.configure("FetchContent", f"-DREPOSITORY={repository.as_uri()}", KOKKOS,
                       "-DHDF5_PREFER_PARALLEL=ON", components="hdf5")
        if shutil.which("h5pcc"):
            self.assertIn("h5pcc", (self.folder / "build/CMakeCache.txt").read_text())
        self.check_tiny()


if __name__ == "__main__":
    unittest.main()
