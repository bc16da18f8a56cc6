"""ergodyn-cluster, as a user runs it."""
import math
import os
import random
import unittest
from pathlib import Path

from harness import DriverTest, needs_mpi

try:
    import h5py
    import numpy as np
except ImportError:
    h5py = None
needs_h5py = unittest.skipUnless(h5py, "no h5py")

COSMIC = Path(os.environ.get("ERGODYN_REFERENCE_DATA", "none")) / "formats/input_cmc.hdf5"
BUSY = ("--model king --stars 2000 --imf kroupa --max-mass 10 --binaries 0.2 --star-radius 1e-5 "
        "--mass-loss 0.05 --encounter-steps 200 --snapshot-every 100")


def rows(count=400):
    """m, r, vr, vt of a bound cluster near Henon's units."""
    dice = random.Random(1)
    radii = [0.589 / math.sqrt(((k + 0.5) / count) ** (-2 / 3) - 1) for k in range(count)]
    dice.shuffle(radii)
    return [[1 / count, r, *(share / math.sqrt(6 * math.hypot(r, 0.589))
                             for share in (dice.choice((-1, 1)), math.sqrt(2)))] for r in radii]


class Cluster(DriverTest):
    program = "ergodyn-cluster"

    def results(self, name, flags, **options):
        summary = self.run_into(name, flags, **options)
        return {key: entry["value"] for key, entry in summary["results"].items()}

    def write(self, name, table, header="", separator=" "):
        lines = [separator.join(map(repr, row)) for row in table]
        (self.folder / name).write_text(header + "\n".join(lines) + "\n", encoding="utf-8")

    def write_cosmic(self, name, change=lambda objects, pairs: None):
        objects = np.array([[0, 0, 0, 0, 2e-308, 0, 0, 0],
                            *([k + 1, 0, m, 1e-9, r, vr, vt, 0]
                              for k, (m, r, vr, vt) in enumerate(rows())),
                            [0, 0, 0, 0, 1e40, 0, 0, 0]])
        objects[[5, 9], 7] = 2, 1
        pairs = np.array([[0] * 11, [1, 9, 0, 0.0015, 1e-9, 401, 0, 0.001, 1e-9, 1e-4, 0.5],
                          [2, 5, 0, 0.002, 1e-9, 402, 0, 0.0005, 1e-9, 1e-5, 0.1]])
        change(objects, pairs)
        with h5py.File(self.folder / name, "w") as file:
            file["CLUS_OBJ_DATA/block0_values"] = objects
            file["CLUS_OBJ_DATA/block0_values"].attrs.update(NOBJ=400, NBINARY=2, RTID=30)
            file["CLUS_BINARY_DATA/block0_values"] = pairs

    def test_with_no_arguments_a_core_collapses(self):
        found = self.results("run", "")
        self.assertTrue(15 < found["collapse_time"] == found["time"] < 20)
        self.assertLess(found["energy_drift"], 1e-9)
        escapes = [row for row in self.table("run/events.csv") if row["event"] == "escape"]
        self.assertEqual(found["objects"] + found["binaries_formed"], 5000 - len(escapes))
        self.assertAlmostEqual(sum(float(row["energy"]) for row in escapes),
                               found["final_escaped_energy"])

    def test_a_core_that_starts_small_must_contract_to_collapse(self):
        found = self.results("run", "--model king --w0 12")
        series = self.table("run/series.csv")
        self.assertLess(int(series[0]["core_objects"]), 100)
        self.assertGreater(found["collapse_time"], 0.02)
        self.assertLess(found["core_radius"], 0.6 * float(series[0]["core_radius"]))
        self.assertIn("too few", self.run_into("tiny", "--stars 50")["results"]["collapse_time"]
                      ["reason"])

    def test_a_run_ends_when_its_cluster_dissolves(self):
        found = self.results("run", "--model king --w0 3 --stars 2000 --mass-loss 1 --until 50")
        self.assertEqual(found["dissolution_time"], found["time"])
        self.assertGreater(found["objects"], 20)

    def test_a_table_far_from_equilibrium_is_refused_or_converted(self):
        speed = math.sqrt(4.300917e-3 * 600 / 3)  # in km/s, for 600 suns and 3 pc
        self.write("astro", [[600 * m, 3 * r, speed * vr, speed * vt] for m, r, vr, vt in rows()])
        self.assertRegex(self.call("--input astro --steps 0", 2), "virial ratio is 0.002.*astro")
        found = self.results("run", "--input astro --units astro --steps 0")
        self.assertAlmostEqual(found["final_virial_ratio"], 0.5, delta=0.02)
        cold = self.results("cold", "--input astro --nonequilibrium allow --steps 0")
        self.assertLess(cold["final_virial_ratio"], 0.003)

    def test_a_run_ends_at_its_steps_or_its_time_and_can_be_extended(self):
        start = self.results("run", "--stars 3000 --binaries 0.1 --steps 0")
        self.assertEqual((start["objects"], start["binaries"], start["collapse_time"]),
                         (3000, 300, None))
        self.assertTrue(1 <= self.results("run", "--resume --until 1")["time"] < 1.2)
        self.assertEqual(self.run_into("run", "--resume --steps 55")["step"], 55)
        self.run_into("whole", "--stars 3000 --binaries 0.1 --steps 55 --until 100")
        self.assert_same_run("run", "whole")

    def test_threads_and_layouts_change_no_bit_and_no_event(self):
        self.run_into("whole", f"{BUSY} --steps 400", threads=2)
        self.run_into("cut", f"{BUSY} --steps 200", threads=1)
        self.run_into("cut", "--resume --steps 400 --layout aos", threads=3)
        self.assert_same_run("whole", "cut")
        self.assertEqual(self.table("whole/events.csv"), self.table("cut/events.csv"))
        self.assertIn("mass_loss", self.call("--resume --mass-loss 0.1 --out cut", 2))
        (self.folder / "cut/events.csv").write_text("time\n")
        self.assertIn("events.csv", self.call("--resume --steps 500 --out cut", 2))

    def test_a_resume_refuses_an_input_that_has_changed(self):
        table = rows()
        self.write("stars", table)
        self.call("--input stars --steps 1 --out run")
        table[41][2] *= -1
        self.write("stars", table)
        self.assertIn("input_hash was", self.call("--resume --steps 2 --out run", 2))

    def test_only_a_runs_own_snapshots_are_removed(self):
        self.run_into("run", "--steps 3 --snapshot-every 2")
        (self.folder / "run/snapshots/mine.h5").write_text("mine")
        self.assertEqual({path.name for path in self.contents("run/snapshots")},
                         {"00000000.h5", "00000002.h5", "00000003.h5", "mine.h5"})
        self.run_into("run", "--steps 1 --overwrite")
        self.assertEqual([path.name for path in self.contents("run/snapshots")], ["mine.h5"])
        (self.folder / "run/snapshots/7.h5").write_text("mine")
        self.assertIn("7.h5", self.call("--steps 1 --snapshot-every 1 --overwrite --out run", 2))

    def test_a_snapshot_is_a_start(self):
        last = self.results("run", f"{BUSY.replace('0.05', '0')} --steps 2")
        first = self.results("next", "--input run/snapshots/00000002.h5 --steps 0")
        for key in ("objects", "binaries"):
            self.assertEqual(first[key], last[key])
        self.assertAlmostEqual(first["half_mass_radius"], last["half_mass_radius"], 2)
        self.assertAlmostEqual(self.summary("next")["parameters"]["tidal_radius"], 5.47, delta=0.1)
        flags = "--input run/snapshots/00000002.h5 --out run --overwrite"
        self.assertIn("would remove", self.call(flags, 2))
        self.assertIsNone(self.results("gone", "--tidal-radius 1e-3")["collapse_time"])

    def test_a_table_is_the_same_in_any_form_and_any_units(self):
        self.write("plain", rows())
        self.write("named", [[vt, k, r, m, vr] for k, (m, r, vr, vt) in enumerate(rows())],
                   "\ufeffVt,id,R,Mass,Vr\r\n", ",")
        self.write("other", [[900 * m, 4 * r, 15 * vr, 15 * vt] for m, r, vr, vt in rows()])
        self.write("moving", [[m / 2, 7 + side * r, 0, 0, side * vr, 3, side * vt]
                              for m, r, vr, vt in rows() for side in (1, -1)])
        half = sorted(row[1] for row in rows())[199]
        for name, places in (("plain", 15), ("named", 15), ("other", 1), ("moving", 12)):
            found = self.results(f"{name}-run", f"--input {name} --steps 0")
            self.assertAlmostEqual(found["half_mass_radius"], half, places)
            self.assertAlmostEqual(found["mass"], 1)
        self.assertAlmostEqual(self.summary("other-run")["results"]["final_energy"]["value"], -0.25)
        self.assert_same_run("plain-run", "named-run")

    @needs_h5py
    def test_cosmic_files(self):
        self.write_cosmic("good.hdf5")
        summary = self.run_into("run", "--input good.hdf5 --steps 0 --snapshot-every 1")
        self.assertEqual(summary["parameters"]["tidal_radius"], 30)
        with h5py.File(self.folder / "run/snapshots/00000000.h5") as file:
            at = list(file["id"]).index(5)
            self.assertEqual([file[key][at] for key in ("second_id", "mass", "eccentricity")],
                             [402, 0.002, 0.1])
        for table, place, value, status, words in (
                (1, (1, 10), 1, 0, "1 of the binaries were degenerate"),
                (0, (7, 2), -0.1, 2, "star 7 has the mass -0.1"), (0, (5, 7), 3, 2, "binary 3"),
                (0, (0, 2), 0.1, 2, "black hole"), (0, (5, 7), 0, 2, "NBINARY is 2")):
            self.write_cosmic("bad.hdf5", lambda *both: both[table].__setitem__(place, value))
            self.assertIn(words, self.call("--input bad.hdf5 --steps 5", status))

    @unittest.skipUnless(COSMIC.exists(), "no reference data")
    def test_reference_file_that_cosmic_wrote(self):
        found = self.results("run", f"--input {COSMIC} --steps 0")
        self.assertEqual((found["objects"], found["binaries"]), (20, 2))
        self.assertAlmostEqual(found["half_mass_radius"], 0.9875654)
        self.assertLess(self.results("run", "--resume --steps 500")["energy_drift"], 1e-9)

    def test_what_cannot_be_run_gets_its_cause(self):
        for name, column, value in (("light", 0, -1), ("fast", 2, 3)):
            table = rows()
            table[41][column] = value
            self.write(name, table)
        for flags, words in (
                ("--input light", "star 42 has the mass -1"), ("--input fast", "42 is unbound"),
                ("--input fast --stars 9", "not --input"), ("--input missing", "missing"),
                ("--stars 1", "stars is 1"), ("--stars 1e12", "stars"), ("--w0 5", "--model king"),
                ("--model king --w0 99", "w0"), ("--binaries 10", "binaries is 10"),
                ("--until soon", "collapse"), ("--until -1", "until"), ("--steps -1", "steps"),
                ("--relaxation off", "does not collapse"), ("--tidal-radius 0", "tidal")):
            with self.subTest(flags):
                self.assertIn(words, self.call(f"{flags} --out refused", 2))
        self.assertEqual(self.results("run", "--input fast --unbound escape --steps 1 "
                                             "--relaxation off")["objects"], 399)

    @needs_mpi
    def test_ranks_are_refused(self):
        self.assertIn("one rank", self.call("--steps 1", 2, ranks=2))

    def test_plots(self):
        self.assert_plots("run", f"{BUSY} --steps 30")
        self.assert_plots("scan", "--stars 200,1000 --until 1")
        self.assertEqual([row["collapse_time"] for row in self.table("scan/scan.csv")], ["", ""])


if __name__ == "__main__":
    unittest.main()
