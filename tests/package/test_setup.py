"""The set-up scripts on machines that we lack, with stand-ins for their tools and their Kokkos."""
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CMAKE = os.environ.get("CMAKE_COMMAND", "cmake")
NO_PROGRAMS = [f"-DERGODYN_BUILD_{part}=OFF" for part in ("EXAMPLES", "TESTS", "BENCHMARKS")]


class OnMachine(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "bin").mkdir()
        self.environment = {"PATH": f"{self.folder}/bin:{os.environ['PATH']}",
                            "CXX": os.environ.get("CXX", "c++"), "LOG": str(self.folder / "log")}

    def tool(self, name, script):
        (self.folder / "bin" / name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        (self.folder / "bin" / name).chmod(0o755)

    def call(self, *words, status=0):
        """Returns what it printed, on one line."""
        done = subprocess.run(words, env=self.environment, cwd=self.folder, text=True, timeout=120,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, status, done.stdout)
        return " ".join(done.stdout.split())

    def gpu(self, capability, cuda, driver="13.0", compiler="true"):
        self.tool("nvidia-smi", f'[[ $1 ]] && echo {capability} || echo "CUDA Version: {driver}"')
        self.tool("nvcc", f'if [[ $1 == --version ]]; then echo "release {cuda}, V{cuda}.1"; '
                          f"else {compiler}; fi")

    def kokkos(self, devices, arch=""):
        """Returns the option that makes CMake find a Kokkos with those backends."""
        (self.folder / "KokkosConfig.cmake").write_text(
            f"set(Kokkos_DEVICES {devices})\nset(Kokkos_ARCH {arch})\n"
            "add_library(Kokkos::kokkos INTERFACE IMPORTED)\n")
        return f"-DKokkos_DIR={self.folder}"


class ChoiceOfPreset(OnMachine):
    def choose(self, kokkos="-DCMAKE_DISABLE_FIND_PACKAGE_Kokkos=ON"):
        shutil.rmtree(self.folder / "build", ignore_errors=True)
        said = self.call(CMAKE, "-S", ROOT / "cmake/probe", "-B", "build", kokkos)
        return (self.folder / "build/choice").read_text().strip(), said

    def test_a_gpu_within_the_limits_is_used(self):
        for machine in ("7.0", "12.5"), ("7.5", "13.0"), ("12.0", "12.10"):
            self.gpu(*machine)
            choice, said = self.choose()
            self.assertEqual(choice, "cuda", said)

    def test_beyond_them_it_builds_for_the_cpu_and_says_why(self):
        for machine, reason in (
                (("6.1", "12.6"), "sm_70 (Volta) or later, and the target is sm_61"),
                (("9.0", "12.4"), "needs CUDA 12.5 or later"),
                (("7.0", "13.0"), "CUDA 13.0 no longer compiles for sm_70"),
                (("9.0", "13.0", "12.8"), "its driver runs CUDA 12 at most"),
                (("9.0", "12.5", "13.0", "echo 'error: new gcc' >&2; false"), "error: new gcc")):
            self.gpu(*machine)
            choice, said = self.choose()
            self.assertEqual(choice, "release")
            self.assertIn(reason, said)

    def test_a_kokkos_that_cannot_run_here_gives_way_to_the_fallback(self):
        self.tool("nvidia-smi", "false")
        for devices, reason in ("CUDA SERIAL", "without a GPU"), ("HIP SERIAL", "HIP backend"):
            choice, said = self.choose(self.kokkos(devices))
            self.assertEqual(choice, "release -DERGODYN_FORCE_FALLBACK=ON")
            self.assertIn(reason, said)


class Configuring(OnMachine):
    def configure(self, *options, status=0):
        return self.call(CMAKE, "-S", ROOT, "-B", "build", *options, status=status)

    def test_cuda_beyond_the_limits_is_refused(self):
        for cuda, arch, reason in (("12.4", "HOPPER90", "needs CUDA 12.5"),
                                   ("12.6", "PASCAL60", "the target is sm_60"),
                                   ("13.0", "VOLTA70", "no longer compiles for sm_70")):
            self.gpu("9.0", cuda)
            self.assertIn(reason, self.configure(self.kokkos("CUDA", arch), status=1))

    def test_the_nvcc_that_counts_is_that_of_cuda_root(self):
        self.gpu("9.0", "13.0")
        (self.folder / "new").mkdir()
        shutil.copytree(self.folder / "bin", self.folder / "new/bin")
        self.gpu("9.0", "12.0")
        self.environment["CUDA_ROOT"] = str(self.folder / "new")
        self.assertIn("Generating done", self.configure(
            self.kokkos("CUDA"), "-DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON", *NO_PROGRAMS))

    def test_another_makers_gpu_is_refused_for_the_drivers_alone(self):
        for device in "HIP", "SYCL":
            self.assertIn(f"the {device} backend", self.configure(self.kokkos(device), status=1))
        self.configure(self.kokkos("HIP"), *NO_PROGRAMS)

    def test_arm_gets_its_own_flags(self):
        (self.folder / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.22)
            project(arm NONE)
            set(CMAKE_SYSTEM_PROCESSOR aarch64)
            include("{ROOT}/cmake/gpu_limits.cmake")
            include("{ROOT}/cmake/programs.cmake")
            get_directory_property(options COMPILE_OPTIONS)
            list(FILTER options INCLUDE REGEX "^-m")
            message(NOTICE "[${{options}}]")""")
        self.assertIn("[-mcpu=native]", self.call(CMAKE, "-B", "build"))
        self.assertIn("[-march=armv9-a]",
                      self.call(CMAKE, "-B", "build", "-DERGODYN_CPU_ARCH=armv9-a"))

    def test_the_parsers_come_from_the_downloads_if_they_are_not_installed(self):
        for header in "CLI/CLI.hpp", "toml++/toml.h":
            (self.folder / "include" / header).parent.mkdir(parents=True)
            (self.folder / "include" / header).touch()
        self.call("tar", "czf", "parsers.tar.gz", "--remove-files", "include")
        hidden = (self.kokkos("SERIAL"), "-DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF",
                  "-DCMAKE_IGNORE_PATH=/usr/include", "-DERGODYN_BUILD_BENCHMARKS=OFF",
                  "-DERGODYN_BUILD_TESTS=OFF")
        self.assertIn("they need CLI11 and toml++", self.configure(*hidden))
        self.environment["ERGODYN_DOWNLOADS"] = str(self.folder)
        self.assertNotIn("they need CLI11 and toml++", self.configure(*hidden))


class FallbackKokkos(OnMachine):
    BUILD = ("bash", ROOT / "cmake/build_kokkos.sh")

    def test_presets_at_once_download_once_and_build_each_prefix_once(self):
        # These are slow enough to overlap, and note their work in $LOG.
        self.tool("apt-get", '[[ $* != *download-only* ]] || { echo download >>"$LOG"; sleep 1; }')
        self.tool("cmake", '[[ $1 != --install ]] || { sleep 0.5; mkdir -p "${PWD%.*}"; '
                           'basename "${PWD%.*}" >>"$LOG"; }')
        self.tool("tar", '[[ $1 == czf ]] && gzip </dev/null >"$2" || mkdir -p core/src')
        self.tool("sha256sum", f"cat >/dev/null; grep -oE '[0-9a-f]{{64}}  -' "
                               f"'{ROOT}/cmake/downloads.sh'")
        builds = [subprocess.Popen([*self.BUILD, self.folder / "deps" / name],
                                   env=self.environment, stdout=subprocess.DEVNULL)
                  for name in ("gnu", "gnu", "clang")]
        self.assertEqual([build.wait(timeout=60) for build in builds], [0, 0, 0])
        self.assertEqual(sorted((self.folder / "log").read_text().split()),
                         ["clang", "download", "gnu"])

    def test_without_a_source_it_names_the_ways_to_get_kokkos(self):
        self.tool("apt-get", "false")
        said = self.call(*self.BUILD, "deps/gnu", status=1)
        for way in "quickstart.sh download", "spack install kokkos", "dnf install":
            self.assertIn(way, said)
        self.assertEqual(list((self.folder / "deps/downloads").iterdir()), [])

    def test_a_truncated_download_is_not_called_ready(self):
        self.tool("apt-get", "false")
        (self.folder / "kokkos-3.4.01.tar.gz").write_bytes(b"\x1f\x8b\x08")
        self.assertIn("is damaged",
                      self.call("bash", ROOT / "cmake/quickstart.sh", "download", ".", status=1))

    def test_an_archive_of_other_files_is_refused(self):
        (self.folder / "kokkos").mkdir()
        (self.folder / "kokkos/CMakeLists.txt").touch()
        self.call("tar", "czf", "kokkos-3.4.01.tar.gz", "kokkos")
        self.environment["ERGODYN_DOWNLOADS"] = "."
        self.assertIn("is damaged", self.call(*self.BUILD, "deps/gnu", status=1))


if __name__ == "__main__":
    unittest.main()
