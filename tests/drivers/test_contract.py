"""What every driver promises when things go wrong: a row for each, and a test for each fault."""
import itertools
import os
import re
import resource
import shlex
import shutil
import signal
import time
import unittest
from typing import NamedTuple

from harness import BIN, DriverTest


class Row(NamedTuple):
    """A driver, or another format of its files. It has a test for each column that it fills."""
    case: str  # done in a moment, but with enough rows to be long if each has a checkpoint
    flag: str = ""  # to misspell
    huge: tuple = ()  # sizes beyond memory
    change: tuple = ()  # a flag that a resume must refuse, and the words for it
    endless: str = ""  # a case that never ends, for a program with no checkpoint
    snapshot: str = ""  # a file from the middle of the run that is written in the background


MD = "--cells 4 --steps 120 --measure-every 4 --rdf-every 7 --dump-every 10"
SEISMIC = """--origin 0,0,0 --size 600,600,600 --spacing 100 --absorber-cells 2 --absorber cpml
    --layers 0,3000,1500,2200,60,30 --tensors 300,200,300,0,0,0,1e15,0,0 --pulse-width 0.15
    --receivers 'a,0,0,0;b,350,600,200' --low-pass 3 --decimate 2 --snapshot-every 0.4
    --duration 1.3 --measure-every 3"""
SLEEP = "sh -c 'touch run/started; exec sleep 1000' {a}"

TABLE = {
    "hmf": Row("--particles 3001 --replicas 2 --reducer exact --steps 150 --measure-every 5",
               "particles", ("--particles 1e13", "--replicas 1e9"),
               ("--dt 0.2", "dt was 0.1 and is now 0.2")),
    "hmf-study": Row("scan --energy 0.3,0.6 --m0 0.9 --particles 70,300 --seeds 3 --time 200 "
                     "--measure-every 5",
                     "energy", ("scan --particles 1e12",),
                     ("--time 300", "scan.time was 200 and is now 300")),
    "ising": Row("--size 70x36 --start hot --replicas 2 --warmup 100 --sweeps 1400 "
                 "--measure-every 50",
                 "temperature", ("--size 1e7x1e7", "--size 4x4 --replicas 1e8"),
                 ("--field 0.1", "field was 0 and is now 0.1")),
    "su2": Row("--size 4x4x4x4 --start hot --overrelax 1 --wilson-loops 2 --warmup 5 --sweeps 25 "
               "--save run/last.ildg",
               "beta", ("--size 800x800x100x8000",),
               ("--beta 2", "beta was 2.3 and is now 2")),
    "su3": Row("--size 4x2x2x4 --start hot --flow-time 0.04 --warmup 5 --sweeps 25 "
               "--measure-every 2 --save-every 3",
               "beta", ("--size 800x800x100x8000",),
               ("--algorithm hmc", 'algorithm was not set and is now "hmc"'),
               snapshot="ensemble/field-000015.ildg"),
    "md": Row(f"{MD} --ensemble npt --pressure 2 --dump run/atoms.dump --save run/last.data",
              "ensemble", ("--cells 800",),
              ("--cutoff 2.4", "cutoff was 2.5 and is now 2.4")),
    "md xyz": Row(f"{MD} --ensemble langevin --dump run/atoms.xyz"),
    "md h5md": Row(f"{MD} --dump run/atoms.h5md"),
    "md replicas": Row(f"{MD} --replicas 2 --ensemble nvt --dump run/atoms.dump "
                       "--save run/last.data",
                       huge=("--cells 20 --replicas 65536",),
                       change=("--replicas 3", "replicas was 2 and is now 3")),
    "seismic": Row(SEISMIC, "duration",
                   ("--spacing 1", "--spacing 2 --basins 0,0,0,600,500,300,2400,1200,2000",
                    "--fault 0,0,0,3000,3000,0,90,0 --moment 1e15 --patch 0.3"),
                   ("--layers 0,3000,1500,2200,60,31", "ground_hash was"),
                   snapshot="snapshots/000002.h5"),
    "seismic sac": Row(f"{SEISMIC} --format sac",
                       change=("--receivers 'a,0,0,0;b,350,600,200.01'", "points_hash was")),
    "seismic hdf5": Row(f"{SEISMIC} --format hdf5"),
    "cluster": Row("--model king --stars 300 --imf kroupa --max-mass 10 --binaries 0.2 "
                   "--star-radius 1e-5 --mass-loss 0.05 --encounter-steps 50 --snapshot-every 10 "
                   "--steps 30 --measure-every 1",
                   "binaries", ("--stars 1e9",),
                   ("--model plummer", 'start was "king" and is now "plummer"'),
                   snapshot="snapshots/00000020.h5"),
    "dendrite": Row("--size 60x41 --dx 0.8 --diffusivity 2 --seed-radius 5 --noise 1e-4 --time 35 "
                    "--measure-every 20",
                    "undercooling", ("--size 30000x30000x30000",),
                    ("--noise 0", "noise was 1e-04 and is now 0")),
    "fclse": Row("--atoms Li --order 2 --block 201 --points 3000 --measure-every 1",
                 "order", ("--atoms Ne --order 6 --block 4e6",),
                 ("--order 1", "order was 2 and is now 1")),
    "linpack": Row("--n 100 --seconds 0", "block", ("--n 1e7",), endless="--n 100 --seconds 1e5"),
    "bfs": Row("--scale 8 --seconds 0", "scale", ("--scale 30",),
               endless="--scale 8 --seconds 1e5"),
    "meter": Row("--gpus none --plot=false -- true", "interval",
                 endless=f"--gpus none --plot=false -- {SLEEP}"),
    "tune": Row("--gpus none --seconds 0 --vary a=1,2 -- true {a}", "seconds",
                endless=f"--gpus none --vary a=1,2 -- {SLEEP}"),
}


def limits(**most):
    """As options of `start`."""
    def apply():
        for name, value in most.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (value, value))
    return {"preexec_fn": apply}


def least_room(program):
    """The lowest limit on a file's size that it starts under: LLVM's OpenMP makes one of 1 KiB."""
    return 1024 if b"libomp.so" in (BIN / program).read_bytes() else 0


class Misspelt:
    def test_an_unknown_flag_or_key_is_refused(self):
        flag = self.row.flag
        for name, hint in ((flag[:-2] + flag[-1] + flag[-2], f"did you mean '{flag}'?"),
                           ("no-such-thing", "--help lists them")):
            words = f"there is no flag '{name}'; {hint}"
            self.assertIn(words, self.call(f"--out run --{name} 1 {self.row.case}", 2))
            (self.folder / "a.toml").write_text(f"quiet = true\n{name} = 1\n")
            self.assertIn(f"a.toml, line 2: {words}",
                          self.call(f"--out run --config a.toml {self.row.case}", 2))
        self.assertFalse((self.folder / "run").exists())

    def test_a_bad_value_of_any_flag_is_refused(self):
        flags = re.findall(r"^  --(\S+) ([A-Z,]+|\S+\|\S+)(?: |$)", self.call("--help"), re.M)
        self.assertGreater(len(flags), 4)
        words = shlex.split(self.row.case)
        for name, argument in flags:
            if argument in ("DIR", "FILE", "FILES"):
                continue
            with self.subTest(name):
                at = words.index(f"--{name}") if f"--{name}" in words else len(words)
                rest = shlex.join(words[:at] + words[at + 2:])
                self.assertIn(f"{self.program}: ", self.call(f"--{name} abc {rest}", 2))


class Huge:
    REFUSAL = r"need \S+ GB of {} memory, and \S+ GB are free"

    def test_a_size_beyond_memory_is_refused_before_any_work(self):
        small = {"threads": 1, **limits(AS=4 << 30, CPU=20)}
        trial = self.start(f"--out run --dry-run {self.row.case}", **small)
        trial.communicate()
        if trial.returncode != 0:
            self.skipTest("CUDA and the sanitizers do not start in a small address space")
        for flags in self.row.huge:
            self.assertRegex(self.call(f"--out huge {flags}", 2, **small),
                             self.REFUSAL.format("host"))
            self.assertFalse((self.folder / "huge").exists())

    def test_a_dry_run_passes_only_what_the_machine_could_hold(self):
        process = self.start(f"--out huge --dry-run {self.row.huge[0]}")
        text = "".join(process.communicate(timeout=300))
        if process.returncode == 0:
            self.assertLess(self.summary("huge")["memory_bytes"],
                            os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
        else:
            self.assertEqual(process.returncode, 2, text)
            self.assertRegex(text, self.REFUSAL.format(r"\w+"))
            self.assertFalse((self.folder / "huge").exists())


class Changed:
    def test_a_resume_with_other_parameters_is_refused_and_changes_nothing(self):
        self.call(f"--out run {self.row.case} --max-wall 1e-9")
        before = self.contents("run")
        for flags, words in self.row.change, ("--dry-run --measure-every 999", "is now 999"):
            self.assertIn(words, self.call(f"--out run --resume {flags}", 2))
            self.assertEqual(self.contents("run"), before)


class Interrupted:
    """Each test breaks a run, which must then end as the unbroken one in `whole` has."""

    def setUp(self):
        super().setUp()
        self.run_folder, whole = self.folder / "run", self.folder / "whole"
        self.checkpoint = self.run_folder / "checkpoint.h5"
        self.call(f"--out run {self.row.case}")
        self.run_folder.rename(whole)
        self.sizes = {path.name: len(data) for path, data in self.contents("whole").items()}

    def take_one_step(self):
        self.assertFalse(self.run_into("run", f"{self.row.case} --max-wall 1e-9")["complete"])

    def is_complete(self):
        return (self.run_folder / "summary.json").exists() and self.summary("run")["complete"]

    def is_writing_a_checkpoint(self):
        return (self.run_folder / "checkpoint.h5.part").exists()

    def signal_midway(self, number, has_hit):
        """Returns the exit status. A busy machine may send it too late, and then tries again."""
        series = self.run_folder / "series.csv"
        for _ in range(30):
            process = self.start(f"--out run {self.row.case} --checkpoint-every 0")
            while process.poll() is None and not (
                    self.is_writing_a_checkpoint()
                    and series.stat().st_size > self.sizes["series.csv"] / 3):
                time.sleep(0.0002)
            process.send_signal(number)
            process.communicate(timeout=300)
            if has_hit():
                return process.returncode
            shutil.rmtree(self.run_folder)
        self.fail("the signal never stopped it")

    def assert_resumes(self):
        self.call("--out run --resume")
        self.assert_same_run("run", "whole")
        found, wanted = self.outputs("run"), self.outputs("whole")
        self.assertEqual(set(found), set(wanted))
        self.assertEqual([name for name in wanted if found[name] != wanted[name]], [])

    def outputs(self, name):
        """All but the files with seconds in them; HDF5's own dates are left out."""
        date = re.compile(rb"\x12\0\x08\0.\0\0\0\x01\0\0\0....", re.DOTALL)
        return {str(path.relative_to(self.folder / name)): date.sub(b"", data)
                for path, data in self.contents(name).items()
                if not re.fullmatch(r"summary.json|checkpoint(.previous)?.h5", path.name)}

    def test_sigint(self):
        self.assertEqual(self.signal_midway(signal.SIGINT, lambda: not self.is_complete()), 130)
        self.assertTrue(0 < self.summary("run")["step"] < self.summary("whole")["step"])
        self.assertFalse(self.is_writing_a_checkpoint())
        self.assert_resumes()

    def test_sigkill_during_a_checkpoint(self):
        status = self.signal_midway(signal.SIGKILL, self.is_writing_a_checkpoint)
        self.assertEqual(status, -signal.SIGKILL)
        self.assertTrue((self.run_folder / "checkpoint.previous.h5").exists())
        self.assert_resumes()

    def test_sigkill_while_files_are_cut_back(self):
        """Every file is ahead of the checkpoint. Each resume is killed one step later."""
        self.take_one_step()
        early = self.checkpoint.read_bytes()
        self.call("--out run --resume")
        self.checkpoint.write_bytes(early)
        for calls in range(1, 13):
            process = self.start("--out run --resume", wrapper=(
                f"env KILL_AT={calls} LD_PRELOAD={BIN}/libkill_at.so "
                "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0"))
            text = "".join(process.communicate(timeout=300))
            if process.returncode == 0 and calls > 3:
                break
            self.assertEqual(process.returncode, -signal.SIGKILL, text)
        self.assert_resumes()

    def test_a_full_disk(self):
        self.take_one_step()
        first = self.checkpoint.read_bytes()
        # Room for most of each file in turn, and for all of a checkpoint but its checksum.
        rooms = {max(size * 2 // 3, least_room(self.program)) for size in self.sizes.values()}
        for room in sorted(rooms | {self.sizes["checkpoint.h5"] - 10}):
            self.assertIn("File too large",
                          self.call("--out run --resume", 1, **limits(FSIZE=room)))
            self.assertEqual(list(self.run_folder.rglob("*.part")), [])
            if room < self.sizes["checkpoint.h5"]:
                self.assertEqual(self.checkpoint.read_bytes(), first)
        self.assert_resumes()

    def test_a_damaged_checkpoint(self):
        self.take_one_step()
        self.call("--out run --resume")
        sound = self.checkpoint.read_bytes()
        half = len(sound) // 2
        flipped = sound[:half] + bytes([sound[half] ^ 1]) + sound[half + 1:]
        for damaged in b"", sound[:half], flipped:
            self.checkpoint.write_bytes(damaged)
            before = self.contents("run")
            self.assertRegex(self.call("--out run --resume", 2), "damaged.*Move it away")
            self.assertEqual(self.contents("run"), before)
        self.checkpoint.unlink()
        self.assert_resumes()

    def test_a_chain_of_jobs(self):
        steps = [0]
        while not self.is_complete():
            seconds = 2 ** len(steps) / 2000  # it grows, to suit a machine of any speed
            job = self.run_into("run", f"{self.row.case} --resume --max-wall {seconds}")
            self.assertGreater(job["step"], steps[-1])
            steps.append(job["step"])
        self.assertGreater(len(steps), 2)
        self.assert_resumes()  # as a job that was queued in vain


class Unsaved:
    """With no checkpoint, a broken run must not pass for a whole one, nor spoil its folder."""

    def assert_starts_again(self):
        if (self.folder / "run/summary.json").exists():
            broken = self.summary("run")
            self.assertTrue(not broken["complete"] or broken.get("exit_status"), broken)
        self.assertEqual(list(self.folder.rglob("*.part")), [])
        again = self.run_into("run", f"--overwrite {self.row.case}")
        self.assertTrue(again["complete"])
        self.assertEqual(again.get("state_hash"),
                         self.run_into("whole", self.row.case).get("state_hash"))

    def test_sigint(self):
        process = self.start(f"--out run {self.row.endless}", start_new_session=True,
                             preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        self.wait_for("run/started" if SLEEP in self.row.endless else "run/.files", process)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        process.communicate(timeout=300)
        self.assertIn(process.returncode, (130, -signal.SIGINT))  # which a shell also shows as 130
        self.assert_starts_again()

    def test_a_full_disk(self):
        room = 300
        if room < least_room(self.program):
            self.skipTest("its OpenMP runtime needs more room than its files")
        # With Python's own signals, SIGXFSZ is ignored: a full disk sends none.
        self.assertIn("File too large", self.call(f"--out run {self.row.case}", 1,
                                                  restore_signals=False, **limits(FSIZE=room)))
        self.assert_starts_again()


class Unwritable:
    """It uses the functions of Interrupted."""

    def test_no_checkpoint_follows_a_snapshot_that_was_not_written(self):
        self.take_one_step()
        obstacle = self.run_folder / f"{self.row.snapshot}.part"
        (obstacle / "mine").mkdir(parents=True)
        for seconds in 0, 600:
            self.assertIn(self.row.snapshot,
                          self.call(f"--out run --resume --checkpoint-every {seconds}", 1))
        shutil.rmtree(obstacle)
        self.assert_resumes()


def tests_of(name, row):
    program = f"ergodyn-{name.split()[0]}"
    faults = {Misspelt: row.flag, Huge: row.huge, Changed: row.change,
              Unsaved: row.endless, Interrupted: not row.endless, Unwritable: row.snapshot}
    tests = type(re.sub(r"\W", "", name.title()),
                 (*filter(faults.get, faults), DriverTest), {"program": program, "row": row})
    absent = name in ("fclse", "linpack") and not (BIN / program).exists()
    return unittest.skipIf(absent, "built without LAPACK")(tests)


globals().update({tests.__name__: tests for tests in itertools.starmap(tests_of, TABLE.items())})

if __name__ == "__main__":
    unittest.main()
