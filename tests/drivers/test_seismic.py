"""ergodyn-seismic, as a user runs it."""
import math
import struct
import unittest
from pathlib import Path
from xml.etree import ElementTree

from harness import DriverTest, needs_mpi

try:
    import h5py
    import numpy as np
except ImportError:
    h5py = None
needs_h5py = unittest.skipUnless(h5py, "no h5py")

INPUTS = Path(__file__).resolve().parents[2] / "examples" / "inputs"
BOX = "--origin 0,0,0 --size 2400,2400,2400 --spacing 100 --absorber-cells 3"
SMALL = f"{BOX} --tensors 700,900,500,0,0,0,1e15,0,0 --pulse-width 0.15"
# Ranks meet at 1200 m, and the grids at 900 m.
EVERYTHING = f"""{BOX} --coarse-below 900 --absorber cpml --pulse-width 0.15 --measure-every 1000
    --layers '0,3000,1500,2200,60,30;450,5000,2900,2600,200,100'
    --basins 1200,1200,0,600,500,300,2400,1200,2000,40,20
    --fault 400,1200,500,1600,900,0,90,30 --moment 1e15 --asperities 200,200,700,600,3
    --tensors 1200,1200,900,1e14,0,0,1e14,0,0 --forces 1350,1150,0,0,0,1e11
    --receivers 'a,1200,1200,0;b,1350,1200,900;c,1150,1350,1500;d,0,2400,2400'
    --high-pass 0.2 --low-pass 3 --decimate 3 --snapshot-every 0.4"""
SRF_POINT = "135 35 {} 0 90 1e10 0 0.5\n0 100 3 0 0 0 0\n0 200 0\n"


class Seismic(DriverTest):
    program = "ergodyn-seismic"

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")

    def trace(self, name, column):
        return [float(row[column]) for row in self.table(name)]

    def result(self, name, key):
        return self.summary(name)["results"][key]["value"]

    def recordings(self, name):
        found = {path.name: data for path, data in self.contents(f"{name}/seismograms").items()}
        if h5py:
            for path in (self.folder / name).rglob("*.h5"):
                with h5py.File(path) as file:
                    for key in {"velocity", "vz/values", "peak_velocity/values"}:
                        if key in file:
                            found[path.name] = file[key][:].tobytes()
        self.assertTrue(found or not h5py)
        return found

    def assert_same_recordings(self, first, second):
        self.assertEqual(self.summary(first)["state_hash"], self.summary(second)["state_hash"])
        self.assertTrue(self.recordings(first) == self.recordings(second))

    def test_the_examples_are_sound(self):
        for name, moment in (("loh1", 1e18), ("loh3", 1e18), ("nankai-laptop", 2.5e21)):
            text = self.call(f"--config {INPUTS / name}.toml --dry-run --out {name}")
            self.assertIn("The input is sound", text)
            self.assertAlmostEqual(self.result(name, "total_moment") / moment, 1)

    def test_the_delay_of_the_low_pass_does_not_shorten_a_given_duration(self):
        self.run_into("run", f"{BOX} --tensors 700,900,500,0,0,0,1e15,0,0 --pulse-width 0.01 "
                             "--duration 0.5")
        delay = self.result("run", "origin_time")
        self.assertGreater(delay, 0.5)
        self.assertAlmostEqual(self.trace("run/seismograms/centre.csv", "time")[-1], delay + 0.5,
                               delta=0.01)

    def test_a_given_dt_keeps_that_delay(self):
        self.run_into("run", f"{BOX} --tensors 700,900,500,0,0,0,1e15,0,0 --pulse-width 0.01 "
                             "--duration 0.5 --dt 0.005")
        self.assertAlmostEqual(self.trace("run/seismograms/centre.csv", "time")[-1],
                               self.result("run", "origin_time") + 0.5, delta=0.01)

    def test_stations_that_may_be_in_degrees_need_a_unit_or_a_flag(self):
        self.write("stations.txt", "name x y z\nA 46.22 7.33 0\nB 46.3 7.4 0\n")
        flags = f"{SMALL} --stations stations.txt --reference 46.2,7.3 --dry-run"
        self.assertIn("may be in degrees", self.call(flags, 2))
        self.assertIn("is sound", self.call(f"{flags} --unclear-units assume"))

    def test_seismograms_are_csv_files_under_names_that_stay_text(self):
        self.write("stations.csv", "name,x,y,z\n../up,1700,900,0\nb c,700,1900,0\n")
        self.run_into("run", f"{SMALL} --duration 2 --stations stations.csv")
        self.assertEqual(sorted(self.recordings("run").keys() - {"fields.h5"}),
                         ["%2E.%2Fup.csv", "b c.csv"])
        rows = self.table("run/seismograms/b c.csv")
        self.assertEqual(list(rows[0]), ["time", "vx", "vy", "vz"])
        self.assertAlmostEqual(float(rows[-1]["time"]), 2, delta=0.01)
        # Due east of Mxy, the ground moves north and hardly east.
        north, east = (self.trace("run/seismograms/b c.csv", axis) for axis in ("vx", "vy"))
        self.assertGreater(max(north), 5 * max(map(abs, east)))

    @needs_h5py
    def test_the_formats_hold_the_same(self):
        flags = f"{SMALL} --duration 1.5 --receivers 'a,1500,300,0;b,100,200,300'"
        for name in ("csv", "sac", "hdf5"):
            self.run_into(name, f"{flags} --format {name}")
        with h5py.File(self.folder / "hdf5/seismograms.h5") as file:
            self.assertEqual(list(file["name"]), [b"a", b"b"])
            self.assertEqual(file["velocity"].attrs["units"], b"m/s")
            for axis, (column, letter) in enumerate(zip(("vx", "vy", "vz"), "NEZ")):
                expected = np.float32(self.trace("csv/seismograms/b.csv", column))
                np.testing.assert_array_equal(file["velocity"][:, 1, axis], expected)
                sac = (self.folder / f"sac/seismograms/b.{letter}.sac").read_bytes()
                self.assertEqual(struct.unpack_from("i", sac, 316)[0], len(expected))
                self.assertAlmostEqual(struct.unpack_from("f", sac)[0], file["time"][1])
                np.testing.assert_array_equal(np.frombuffer(sac[632:], "f4"),
                                              -expected if letter == "Z" else expected)

    def test_many_stations_go_into_one_file(self):
        self.write("many", "".join(f"s{k} {2 * k} 100 0\n" for k in range(1001)))
        self.run_into("run", f"{SMALL} --duration 0.1 --stations many")
        self.assertTrue((self.folder / "run/seismograms.h5").exists())
        self.assertFalse((self.folder / "run/seismograms").exists())

    @needs_h5py
    def test_a_grid_of_the_ground_is_the_ground_that_it_holds(self):
        with h5py.File(self.folder / "grid.h5", "w") as file:
            file["x"], file["y"], file["z"] = [0, 2400], [-5, 100, 3000], [0, 499.9, 500.1, 2400]
            for name, pair in (("Vp", (4000, 6000)), ("vs", (2000, 3400)), ("rho", (2600, 2700))):
                file[name] = np.repeat(pair, 12).reshape(4, 3, 2)
        self.run_into("grid", f"{SMALL} --duration 2 --model grid.h5")
        self.run_into("flat", f"{SMALL} --duration 2 "
                              "--layers '0,4000,2000,2600;500,6000,3400,2700'")
        found, expected = (self.trace(f"{name}/seismograms/centre.csv", "vx")
                           for name in ("grid", "flat"))
        self.assertLess(math.dist(found, expected), 0.03 * math.hypot(*expected))
        self.assertIn("known only from", self.call("--model grid.h5", 2))

    def test_every_segment_of_a_rupture_counts_and_a_dry_run_only_warns(self):
        self.write("two.srf", "1.0\n" + "".join("POINTS 1\n" + SRF_POINT.format(depth)
                                                for depth in (0.5, 70)))
        flags = f"--config {INPUTS}/loh1.toml --source two.srf --out run"
        self.assertRegex(self.call(f"{flags} --dry-run"), "warning: source 2.*outside")
        self.assertAlmostEqual(self.result("run", "total_moment") / 1e6,
                               2600 * 2000**2 + 2700 * 3464**2, delta=1)
        self.assertRegex(self.call(flags, 2), "source 2.*outside")

    def test_the_default_duration_lets_the_waves_cross_the_model(self):
        flags = ("--origin 0,0,0 --size 60000,4000,4000 --spacing 1000 --pulse-width 1 "
                 "--receivers far,60000,2000,0")
        self.run_into("default", flags)
        self.run_into("long", f"{flags} --duration 70")
        found, expected = (max(map(abs, self.trace(f"{name}/seismograms/far.csv", "vy")))
                           for name in ("default", "long"))
        self.assertEqual(found, expected)

    def test_a_sharp_source_is_low_passed_or_can_be_smoothed(self):
        self.run_into("sharp", f"{BOX} --pulse-width 0.02 --duration 0.1")
        self.assertEqual(self.result("sharp", "max_frequency"), 4)
        self.assertAlmostEqual(self.result("sharp", "origin_time"),
                               6 * (2.5 / (2 * math.pi * 4) - 0.02))
        point = SRF_POINT.format(0.5).replace("0 0.5\n", "0 0.01\n").replace("200", "1e4")
        self.write("one.srf", "1.0\nPOINTS 1\n" + point)
        flags = f"{BOX} --source one.srf --duration 0.1 --format sac"
        self.assertIn("low-passed to the 4 Hz", self.call(flags))
        self.assertNotIn("can carry", self.call(f"{flags} --smoothing 0.2 --out smooth"))
        sac = (self.folder / "smooth/seismograms/centre.Z.sac").read_bytes()
        self.assertAlmostEqual(struct.unpack_from("f", sac, 28)[0], 1)
        self.assertAlmostEqual(self.result("smooth", "origin_time"), 1)

    def test_what_cannot_be_run_gets_its_cause(self):
        self.write("far.csv", "near,0,0,0\nfar,0,1e5,0\n")
        for flags, words in (
                ("--dt 0.1", "unstable"), ("--stations far.csv", "station 'far'"),
                ("--receivers air,0,0,-1", "outside"), ("--forces 0,0,1e5,1,0,0", "outside"),
                ("--layers 0,4000,3900,2600", "Vs is too high"), ("--layers 0,4,2,2.6", "m/s"),
                ("--spacing 0", "spacing"), ("--spacing 0.02", "cells"),
                ("--duration -1", "duration"),
                ("--pulse-width 0", "pulse-width"), ("--moment 1e18", "needs --fault"),
                ("--snapshot volume", "needs --snapshot-every"), ("--tensors none", "sources"),
                ("--fault 0,0,0,900,900,0,90,0 --moment 7.5", "magnitude"),
                ("--fault 0,0,0,900,900,0,90,0 --moment 1e15 --asperities 1,1,9,9,2", "too small"),
                ("--stations far.csv --receivers a,0,0,0", "not both"),
                ("--source missing", "missing")):
            with self.subTest(flags):
                self.assertIn(words, self.call(f"{flags} --out refused", 2))
                self.assertFalse((self.folder / "refused/summary.json").exists())

    def test_tables_that_seem_to_be_in_other_units_are_refused(self):
        self.write("stations", "a 34.1 135 0\nb 34.5 135.2 0\nc 35 136 0\n")
        self.write("thin", "0 4000 2000 2600\n1 6000 3464 2700\n")
        self.write("thick", "0 4 2 2.6\n1000 6 3.464 2.7\n")
        self.write("near", "name x y z\na 3 4 0\nb 6 8 0\n")
        self.assertIn("degrees", self.call("--stations stations --dry-run", 2))
        for flags in ("--stations near", "--model thin", "--model thick"):
            self.assertIn(" km", self.call(f"{flags} --dry-run", 2))
        self.write("meant", "depth(m) vp vs density\n0 4000 2000 2600\n1 6000 3464 2700\n")
        self.call("--model meant --dry-run")

    def test_a_flag_replaces_its_rivals_in_the_configuration(self):
        self.write("case.toml", 'model = "missing"\nstations = "missing"\nsource = "missing"\n')
        flags = f"{SMALL} --layers 0,4000,2000,2600 --receivers a,0,0,0 --duration 0.2"
        self.run_into("plain", flags)
        self.run_into("mixed", f"{flags} --config case.toml")
        self.assert_same_recordings("plain", "mixed")

    def test_an_extended_run_has_the_files_of_an_unbroken_one(self):
        for name in ("csv", "sac", "hdf5"):
            flags = f"{EVERYTHING} --format {name}"
            self.run_into(name, f"{flags} --duration 4", threads=2)
            self.run_into(f"{name}-2", f"{flags} --duration 1.3", threads=1)
            self.run_into(f"{name}-2", "--resume --duration 4", threads=3)
            self.assert_same_recordings(name, f"{name}-2")
        (self.folder / "csv/seismograms/a.csv").write_text("time\n")
        self.assertIn("a.csv does not have", self.call("--resume --duration 5 --out csv", 2))

    @needs_mpi
    def test_ranks_change_no_bit(self):
        self.run_into("one", f"{EVERYTHING} --duration 2")
        for ranks in (2, 3, 4):
            self.run_into(f"on-{ranks}", f"{EVERYTHING} --duration 1.1", ranks=ranks, threads=1)
            self.run_into(f"on-{ranks}", "--resume --duration 2", ranks=5 - ranks, threads=1)
            self.assert_same_recordings("one", f"on-{ranks}")

    def test_no_file_of_the_users_is_replaced_and_then_nothing_is_removed(self):
        self.run_into("run", f"{SMALL} --duration 0.2")
        self.write("run/seismograms/b.csv", "observed")
        before = self.contents("run")
        flags = f"{SMALL} --duration 0.2 --overwrite --out run"
        for more in ("", "--dry-run"):
            self.assertIn("b.csv", self.call(f"{flags} --receivers b,0,0,0 {more}", 2))
        self.assertEqual(self.contents("run"), before)
        self.call(f"{flags} --receivers c,0,0,0")
        self.assertEqual(self.recordings("run").keys() - {"fields.h5"}, {"b.csv", "c.csv"})

    @needs_h5py
    def test_the_index_of_the_snapshots_names_them_all(self):
        self.run_into("run", f"{SMALL} --duration 1 --dt 0.005 --snapshot-every 0.005 "
                             "--snapshot volume --snapshot-spacing 600")
        index = ElementTree.parse(self.folder / "run/snapshots.xdmf")
        self.assertEqual(len(index.findall(".//Time")), 201)
        for item in index.findall(".//Attribute/DataItem"):
            name, key = item.text.split(":")
            with h5py.File(self.folder / "run" / name) as file:
                self.assertEqual(file[key].shape, (5, 5, 5))
        # VTK's newer reader aborts without a format, and its older one needs a map to have depth.
        maps = ElementTree.parse(self.folder / "run/fields.xdmf")
        self.assertEqual({item.get("Format") for item in index.iter("DataItem")}, {"XML", "HDF"})
        self.assertEqual(maps.find(".//Topology").get("Dimensions"), "2 26 26")

    @needs_h5py
    def test_hypocentres_give_a_map_each_and_their_spread(self):
        self.assert_plots("scan", f"{BOX} --fault 200,1200,300,2000,900,0,90,0 --moment 1e15 "
                                  "--hypocentres '0,400;1000,400;2000,400' --pulse-width 0.15 "
                                  "--duration 2.5")
        maps = []
        for path in sorted(self.folder.glob("scan/points/*/fields.h5")):
            with h5py.File(path) as file:
                maps.append(file["peak_velocity/values"][:])
        self.assertEqual(len(maps), 3)
        self.assertGreater(maps[0][:, 16:].max(), 1.2 * maps[0][:, :9].max())  # directivity
        with h5py.File(self.folder / "scan/fields.h5") as file:
            np.testing.assert_allclose(file["peak_velocity_spread/values"], np.std(maps, 0, ddof=1))
            np.testing.assert_array_equal(file["peak_velocity_most/values"], np.max(maps, 0))

    def test_plots(self):
        for name in ("csv", "sac", "hdf5"):
            self.assert_plots(name, f"{SMALL} --duration 1 --format {name} --receivers '$x_,0,0,0'")


if __name__ == "__main__":
    unittest.main()
