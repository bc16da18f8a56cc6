"""ergodyn-su3: its files, ensembles, batches and ranks. test_su2.py covers the other flags."""
import itertools
import math
import os
import random
import re
import shlex
import shutil
import signal
import struct
import unittest
from pathlib import Path

from harness import BIN, needs_mpi
from test_su2 import GaugeTest, ildg_format, lime, nersc, records_of, word_sum

PUBLIC = Path(os.environ.get("ERGODYN_REFERENCE_DATA", "none"), "gauge", "su3_4x4x4x4.ildg")
SMALL = "--size 4x2x2x4 --start hot"


def random_link(normal):
    """The rows of an SU(3) matrix near the identity, by Gram and Schmidt."""
    def unit(row):
        return [z / math.hypot(*map(abs, row)) for z in row]
    a, b = ([complex(normal(4 * (i == j), 1), normal(0, 1)) for j in range(3)] for i in range(2))
    a = unit(a)
    overlap = sum(x.conjugate() * y for x, y in zip(a, b))
    b = unit([y - overlap * x for x, y in zip(a, b)])
    return a, b, [(a[j] * b[k] - a[k] * b[j]).conjugate() for j, k in ((1, 2), (2, 0), (0, 1))]


def random_field():
    """The reals of a 4^4 field, and its plaquette by matrix products."""
    normal = random.Random(1).gauss
    links = [random_link(normal) for _ in range(1024)]

    def path(site, mu, nu):
        ahead = site + 4**mu * (1 if site // 4**mu % 4 < 3 else -3)
        return [sum(x * y for x, y in zip(row, column))
                for row in links[4 * site + mu] for column in zip(*links[4 * ahead + nu])]

    traces = [(x * y.conjugate()).real / 3 for site in range(256) for nu in range(4)
              for mu in range(nu) for x, y in zip(path(site, mu, nu), path(site, nu, mu))]
    reals = [part for link in links for row in link for z in row for part in (z.real, z.imag)]
    return reals, math.fsum(traces) / (256 * 6)


REALS, PLAQUETTE = random_field()
TWO_ROWS = [x for i, x in enumerate(REALS) if i % 18 < 12]


def ildg(reals, bits=64):
    kind, xml = ildg_format("su3gauge", bits)
    rows = b"<rows>2</rows>" if len(reals) < len(REALS) else b""
    return lime((kind, xml.replace(b"<precision>", rows + b"<precision>")),
                ("ildg-binary-data", struct.pack(f">{len(reals)}{'fd'[bits // 64]}", *reals)))


def su3_nersc(reals=REALS, **more):
    return nersc("4D_SU3_GAUGE" + "_3x3" * (len(reals) == len(REALS)), reals=reals,
                 PLAQUETTE=round(PLAQUETTE, 6), **more)


class Su3Test(GaugeTest):
    program = "ergodyn-su3"

    def ensemble(self, name):
        return {path.name: data for path, data in self.contents(f"{name}/ensemble").items()}


class Files(Su3Test):
    def plaquette_of(self, data, flags=""):
        (self.folder / "field").write_bytes(data)
        summary = self.run_into("run", f"--load field --sweeps 0 --overwrite {flags}")
        return summary["results"]["plaquette"]["value"]

    @unittest.skipUnless(PUBLIC.exists(), "ERGODYN_REFERENCE_DATA has no gauge field")
    def test_reference_field(self):
        # The file's third rows, which are not kept, are up to 5e-12 from those of unitary links.
        found = self.plaquette_of(PUBLIC.read_bytes(), "--size 4x4x4x4")
        self.assertLess(abs(found - 0.5682157501486943), 5e-12)

    def test_one_field_in_every_form(self):
        bare = lime(("ildg-binary-data", struct.pack(">18432f", *REALS)))
        for data, flags, tolerance in (
                (ildg(REALS), "", 1e-13), (ildg(TWO_ROWS, 32), "--precision float", 1e-6),
                (bare, "--size 4x4x4x4 --layout aos", 1e-7), (su3_nersc(), "", 1e-13),
                (su3_nersc(TWO_ROWS, floating="IEEE64LITTLE", order="<"), "", 1e-13),
                (su3_nersc(TWO_ROWS, floating="IEEE32", order=">"), "", 1e-7),
                (su3_nersc(floating="IEEE32", order="<"), "", 1e-7)):
            with self.subTest(data[:60]):
                self.assertLess(abs(self.plaquette_of(data, flags) - PLAQUETTE), tolerance)

    def test_a_field_passes_through_every_format_unchanged(self):
        (self.folder / "start").write_bytes(ildg(REALS))
        names = ["start", "a.nersc", "b.3x2.ildg", "c.3x2.nersc", "d.ildg", "e.nersc"]
        hashes = {self.run_into("run", f"--overwrite --load {old} --sweeps 0 --save {new}")
                  ["state_hash"] for old, new in zip(names, names[1:])}
        self.assertEqual(len(hashes), 1)
        for name in names[1:]:
            data, reals = (self.folder / name).read_bytes(), TWO_ROWS if "3x2" in name else REALS
            if name.endswith("nersc"):
                header, data = data.split(b"END_HEADER\n")
                values = dict(re.findall(r"(\w+) = (.*)", header.decode()))
                self.assertEqual(values["DATATYPE"], "4D_SU3_GAUGE" + "_3x3" * (reals is REALS))
                self.assertEqual(int(values["CHECKSUM"], 16), word_sum(data, ">"))
                self.assertAlmostEqual(float(values["PLAQUETTE"]), PLAQUETTE, 13)
                self.assertAlmostEqual(float(values["LINK_TRACE"]),
                                       sum(REALS[::18] + REALS[8::18] + REALS[16::18]) / 3072, 13)
            else:
                self.assertIn(b"<field>su3gauge</field>", records_of(data)["ildg-format"])
                data = records_of(data)["ildg-binary-data"]
            saved = struct.unpack(f">{len(reals)}d", data)
            self.assertLess(max(abs(x - y) for x, y in zip(saved, reals)), 1e-15)

    def test_bad_files_are_refused_with_their_cause(self):
        in_u3 = [-x if i % 18 >= 12 else x for i, x in enumerate(REALS)]
        for data, cause in ((nersc(), "use ergodyn-su2"), (ildg(in_u3), "not in SU(3)"),
                            (ildg([1.01 * x for x in TWO_ROWS]), "not in SU(3)"),
                            (su3_nersc(TWO_ROWS, CHECKSUM="1234"), "checksum"),
                            (su3_nersc()[:-8], "truncated")):
            with self.subTest(cause):
                (self.folder / "field").write_bytes(data)
                self.assertIn(cause, self.call("--out run --load field --sweeps 0", 2))
                self.assertFalse((self.folder / "run").exists())


class Runs(Su3Test):
    def test_with_few_arguments_it_finds_the_published_plaquette(self):
        summary = self.run_into("run", "--overrelax 1 --warmup 40 --sweeps 60")
        plaquette = summary["results"]["plaquette"]
        self.assertLess(abs(plaquette["value"] - 0.5492), min(0.004, 4 * plaquette["error"]))

    @needs_mpi
    def test_a_run_and_its_ensemble_do_not_depend_on_the_ranks(self):
        for algorithm in "--overrelax 1", "--algorithm hmc":
            flags = f"--size 4x4x2x4 --start hot {algorithm} --warmup 3 --sweeps 3 " \
                    "--save-every 2 --wilson-loops 1 --flow-time 0.04 --overwrite"
            self.run_into("one", flags)
            for ranks, grid in (2, "1x1x1x2"), (4, "2x2x1x1"):
                self.run_into("many", f"{flags} --rank-grid {grid}", ranks=ranks)
                self.assert_same_on_ranks("one", "many")
                self.assertEqual(self.ensemble("many"), self.ensemble("one"))
        self.run_into("stored", "--load one/ensemble")
        self.run_into("shared", "--load one/ensemble", ranks=2)
        self.assert_same_on_ranks("stored", "shared")

    def test_the_points_of_a_scan_equal_single_runs(self):
        for save_every in 4, 3:  # on a GPU, the points share a batch only with the first
            flags = f"{SMALL} --overrelax 1 --warmup 4 --measure-every 2 --overwrite " \
                    f"--save-every {save_every}"
            self.call(f"--out scan {flags} --beta 5,5.7,6.5 --sweeps 3")
            self.call("--out scan --resume --sweeps 8")
            for beta in 5, 6.5:
                self.run_into("one", f"{flags} --beta {beta} --sweeps 8")
                point = f"scan/points/size=4x2x2x4,beta={beta}"
                self.assert_same_run(point, "one")
                self.assertEqual(self.ensemble(point), self.ensemble("one"))
                self.assertEqual(len(self.ensemble(point)), 3)

    def test_hybrid_monte_carlo_resumes_in_its_warm_up(self):
        flags = f"{SMALL} --algorithm hmc --warmup 12 --sweeps 6"
        self.run_into("whole", flags)
        for step in 1, 2, 3:
            leg = self.run_into("parts", f"{flags} --resume --max-wall 1e-9")
            self.assertEqual(leg["step"], step)
        self.run_into("parts", "--resume")
        self.assert_same_run("parts", "whole")

    def test_plots(self):
        for flags in ("--size 4x4x4x4 --wilson-loops 2 --flow-time 0.1 --start both",
                      f"{SMALL} --beta 1,5,9 --save-every 2"):
            self.assert_plots("run", f"--overwrite --sweeps 6 --warmup 2 {flags}")
        self.assert_plots("stored",
                          "--load run/points/size=4x2x2x4,beta=5/ensemble --flow-time 0.1")


class Ensembles(Su3Test):
    def save_chain(self, name="chain", flags=""):
        """Returns the files of steps 1 to 12, in order."""
        self.call(f"--out {name} {SMALL} --warmup 0 --sweeps 12 --save-every 1 {flags}")
        return [f"{name}/ensemble/{file}" for file in sorted(self.ensemble(name))]

    def measured(self, name):
        return [Path(row["file"]).name for row in self.table(f"{name}/files.csv")]

    def test_a_saved_ensemble_gives_the_results_of_its_run(self):
        measure = "--wilson-loops 2 --multihit --polyakov-correlator 1 --flow-time 0.1 " \
                  "--flow-target 0.005"
        chain = self.run_into("chain", f"--size 4x4x4x4 --beta 5.5 {measure} --warmup 5 "
                                       "--sweeps 15 --measure-every 2 --save-every 2 "
                                       "--save-format 3x2.nersc")
        self.assertEqual(sorted(self.ensemble("chain")),
                         [f"field-{step:06}.3x2.nersc" for step in range(6, 21, 2)])
        stored = self.run_into("stored", f"--load chain/ensemble {measure}")
        self.assertIsNotNone(stored["results"]["t0"]["value"])
        self.assertEqual(stored["results"], chain["results"])
        self.assertEqual(stored["parameters"]["beta"], 5.5)
        self.assertEqual(len(self.table("stored/series.csv")), 8)

    def test_a_killed_run_leaves_whole_files_and_resumes_to_the_same_ones(self):
        flags = f"{SMALL} --warmup 2 --sweeps 10 --save-every 3 --measure-every 2"
        self.run_into("whole", flags)
        wanted = self.ensemble("whole")
        self.assertEqual(len(wanted), 4)
        self.run_into("early", f"{flags} --max-wall 1e-9")
        for calls in itertools.count(1):
            shutil.rmtree(self.folder / "run", ignore_errors=True)
            shutil.copytree(self.folder / "early", self.folder / "run")
            process = self.start("--out run --resume", wrapper=(
                f"env KILL_AT={calls} LD_PRELOAD={BIN}/libkill_at.so "
                "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0"))
            process.communicate(timeout=300)
            self.assertEqual(process.returncode, -signal.SIGKILL)
            left = self.ensemble("run")
            self.assertLessEqual(left.items(), wanted.items())
            if left:
                # It dies just after a renaming. A little later, it would have left this too.
                following = min(wanted.keys() - left.keys())
                part = self.folder / f"run/ensemble/{following}.part"
                part.write_bytes(wanted[following][:999])
                self.call("--out run --resume")
                self.assertEqual(self.ensemble("run"), wanted)
                self.assert_same_run("run", "whole")
            if len(left) == 2:
                break

    def test_overwrite_removes_only_the_runs_own_files_and_never_its_input(self):
        files = self.save_chain()
        self.call(f"--out scan {SMALL} --beta 5,6 --sweeps 1 --warmup 1 --save-every 1")
        (self.folder / "chain/checkpoint.h5").unlink()  # as after an early kill
        before = self.contents(".")
        self.assertIn("would remove", self.call(f"--out chain --resume --load {files[-1]}", 2))
        for out, load in (("chain", " ".join(files)), ("chain", "chain/ensemble"),
                          ("scan", "scan/points/size=4x2x2x4,beta=5/ensemble/field-000001.ildg")):
            self.assertIn("would remove", self.call(f"--out {out} --overwrite --load {load}", 2))
        self.assertEqual(self.contents("."), before)
        shutil.copytree(self.folder / "chain/ensemble", self.folder / "other/ensemble")
        self.assertIn("no run here has written",
                      self.call(f"--out other {SMALL} --save-every 9", 2))
        (self.folder / "chain/ensemble/field-best.ildg").write_text("mine")
        self.call(f"--out chain --overwrite {SMALL} --sweeps 0")
        self.assertEqual(self.ensemble("chain"), {"field-best.ildg": b"mine"})

    def test_files_are_put_in_order_however_they_are_given(self):
        names = [f"a, b.{12 - i}" for i in range(12)]  # against the order of their sequence numbers
        bare = [f"lat.{i + 1}" for i in range(12)]
        for file, name, other in zip(self.save_chain(), names, bare):
            data = (self.folder / file).read_bytes()
            (self.folder / name).write_bytes(data)
            (self.folder / other).write_bytes(
                lime(("ildg-binary-data", records_of(data)["ildg-binary-data"])))
        (self.folder / "list.toml").write_text(f"load = {sorted(names)}\n")
        plaquettes = [row["plaquette"] for row in self.table("chain/series.csv")[1:]]
        for flags, order in (
                (f"--load {shlex.join(sorted(names))} --quiet", names),
                (f"--load {shlex.join(names[5:])} --load {shlex.join(names[:5])}", names),
                ("--config list.toml", names),
                (f"--size 4x2x2x4 --load {' '.join(sorted(bare))}", bare)):
            leg = self.run_into("run", f"--overwrite {flags} --max-wall 1e-9")
            self.assertFalse(leg["complete"])
            self.call("--out run --resume")
            self.assertEqual(self.measured("run"), order)
            self.assertEqual([row["plaquette"] for row in self.table("run/series.csv")], plaquettes)

    def test_a_resumed_run_takes_more_files_but_not_other_ones(self):
        files = self.save_chain()
        self.run_into("whole", "--load chain/ensemble")
        self.run_into("parts", f"--load {' '.join(files[:5])}")
        self.assertIn("do not start with those",
                      self.call(f"--out parts --resume --load {' '.join(files[1:])}", 2))
        self.run_into("parts", "--resume --load chain/ensemble")
        self.assert_same_run("parts", "whole")

    def test_rejected_trajectories_are_no_repeats(self):
        self.save_chain(flags="--algorithm hmc --hmc-steps 1")
        self.run_into("run", "--load chain/ensemble")
        plaquettes = [row["plaquette"] for row in self.table("run/series.csv")]
        self.assertEqual(len(plaquettes), 12)
        self.assertLess(len(set(plaquettes)), 12)

    def test_what_is_no_ensemble_is_refused_before_any_work(self):
        first, second, *_ = self.save_chain()
        self.call(f"--load {second} --sweeps 0 --precision float --save copy.3x2.nersc")
        self.call(f"{SMALL} --beta 6 --sweeps 1 --warmup 0 --save beta6.ildg")
        (self.folder / "large").write_bytes(ildg(REALS))
        (self.folder / "su2").write_bytes(nersc(DIMENSION_2=2, DIMENSION_3=2))
        (self.folder / "cut").write_bytes((self.folder / first).read_bytes()[:9000])
        (self.folder / "empty").mkdir()
        for more, cause in (
                ("large", "that of large is 4x4x4x4"), ("su2", "su2: it holds an SU(2)"),
                ("beta6.ildg", "that of beta6.ildg is 6"), ("cut", "cut: it is truncated"),
                ("none", "none: there is no such file"), ("empty", "has no files"),
                (first, "hold the same field"), ("copy.3x2.nersc", "hold the same field"),
                ("--sweeps 5", "leave out --sweeps"), ("--warmup 1", "leave out --warmup"),
                ("--save x.ildg", "takes one field"), ("--beta 5,6", "no scan"),
                ("--beta 6", "that of the files is 5.7")):
            with self.subTest(more):
                self.assertIn(cause, self.call(f"--out run --load {first} {second} {more}", 2))
                self.assertFalse((self.folder / "run").exists())

    def test_an_ensemble_that_cannot_be_saved_is_refused(self):
        for flags, cause in (("--save-every 2 --start both", "not both"),
                             ("--save-every 2 --size 8x8", "four dimensions"),
                             ("--save-every -1", "save-every is -1"),
                             ("--save-every 5000", "no sweep after the warm-up")):
            self.assertIn(cause, self.call(f"--out run {flags}", 2))


if __name__ == "__main__":
    unittest.main()
