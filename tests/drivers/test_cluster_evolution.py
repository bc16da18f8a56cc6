"""ergodyn-cluster with physical units and stellar evolution, as a user runs it."""
import collections
import math
import unittest
from pathlib import Path

from harness import DriverTest
from test_cluster import COSMIC, h5py, needs_h5py, rows

TRACKS = Path(__file__).resolve().parents[2] / "examples/inputs/cluster/tracks.csv"
YOUNG = ("--model king --w0 5 --stars 3000 --imf kroupa --binaries 0.2 --virial-radius 2 "
         "--galactic-radius 8 --encounter-steps 200")


class ClusterEvolution(DriverTest):
    program = "ergodyn-cluster"

    def results(self, name, flags, **options):
        summary = self.run_into(name, flags, **options)
        return {key: entry["value"] for key, entry in summary["results"].items()}

    def write(self, name, table):
        (self.folder / name).write_text("".join(" ".join(map(repr, row)) + "\n" for row in table))

    def test_a_virial_radius_gives_results_in_physical_units(self):
        found = self.results("run", "--stars 2000 --imf kroupa --virial-radius 3 --until 0.02Gyr")
        mass = found["initial_mass_msun"]
        self.assertTrue(0.5 < mass / 2000 < 0.8)
        self.assertAlmostEqual(found["mass_msun"], mass * found["mass"])
        self.assertAlmostEqual(found["half_mass_radius_pc"], 3 * found["half_mass_radius"])
        self.assertAlmostEqual(found["relaxation_time_myr"] / found["relaxation_time"]
                               / math.sqrt(27 / mass), 14.91, 2)
        self.assertTrue(20 <= found["time_myr"] < 22)
        plain = self.results("plain", "--stars 2000 --imf kroupa --steps 0")
        self.assertEqual(plain["initial_mass_msun"], mass)
        self.assertNotIn("time_myr", plain)

    def test_an_input_has_its_own_scale_or_is_given_one(self):
        speed = math.sqrt(4.300917e-3 * 600 / 3)
        self.write("astro", [[600 * m, 3 * r, speed * vr, speed * vt] for m, r, vr, vt in rows()])
        self.write("plain", rows())
        half = 3 * sorted(row[1] for row in rows())[199]
        own = self.results("own", "--input astro --units astro --steps 0")
        self.assertAlmostEqual(own["mass_msun"], 600)
        self.assertAlmostEqual(own["half_mass_radius_pc"], half)
        given = self.results("given", "--input plain --total-mass 600 --virial-radius 3 --steps 0")
        self.assertAlmostEqual(given["mass_msun"], 600)
        self.assertAlmostEqual(given["half_mass_radius_pc"] / half, 1, delta=0.03)
        for flags, words in (("astro --units astro --virial-radius 2", "scale of its own"),
                             ("plain --virial-radius 2", "--total-mass"),
                             ("plain --until 1Gyr", "physical units")):
            self.assertIn(words, self.call(f"--input {flags} --out refused", 2))

    @unittest.skipUnless(COSMIC.exists(), "no reference data")
    def test_reference_file_of_cosmic_has_its_scale(self):
        found = self.results("run", f"--input {COSMIC} --metallicity 0.014 --steps 0")
        self.assertAlmostEqual(found["mass_msun"], 6.591521, 5)

    @needs_h5py
    def test_results_events_and_snapshots_tell_one_story(self):
        flags = f"{YOUNG} --metallicity 0.002"
        found = self.results("run", f"{flags} --until 100Myr --snapshot-at 0,10Myr,0.1Gyr --plot")
        self.assertGreater((self.folder / "run/plot.png").stat().st_size, 20000)
        self.assertTrue(100 <= found["time_myr"] <= 101)
        self.assertLess(found["energy_drift"], 1e-8)
        events = collections.Counter((row["event"], row["escaped"])
                                     for row in self.table("run/events.csv"))
        self.assertEqual(found["supernovae"], events["supernova", "0"])
        self.assertGreater(found["supernovae"], 5)
        self.assertIn("neutron_star", {row["type_1"] for row in self.table("run/events.csv")
                                       if row["event"] == "escape"})

        snapshots = sorted((self.folder / "run/snapshots").iterdir())
        self.assertEqual(len(snapshots), 3)
        for path, time in zip(snapshots, (0, 10, 100)):
            with h5py.File(path) as file:
                self.assertTrue(time <= file["time_myr"][()] <= 1.01 * time)
                types = [*file["type"], *file["second_type"][:][file["second_mass"][:] > 0]]
                light = file["luminosity"][:].sum() + file["second_luminosity"][:].sum()
                mass = (file["mass"][:] + file["second_mass"][:]).sum() * file["mass_unit_msun"][()]
        self.assertEqual([types.count(k) for k in (3, 4, 5)],
                         [found[key] for key in ("white_dwarfs", "neutron_stars", "black_holes")])
        self.assertAlmostEqual(light / found["luminosity_lsun"], 1)
        self.assertAlmostEqual(mass, found["mass_msun"])

        # A run that starts from the snapshot goes on with the same stars at the same ages.
        onward = f"--input {snapshots[-1]} --metallicity 0.002"
        for other in "", "--metallicity 0.02":
            self.assertIn("--metallicity 0.002", self.call(f"--input {snapshots[-1]} {other}", 2))
        first = self.results("first", f"{onward} --steps 0")
        for key in ("mass_msun", "half_mass_radius_pc", "tidal_radius_pc", "luminosity_lsun"):
            self.assertAlmostEqual(first[key] / found[key], 1, 2, key)
        later = self.results("later", f"{onward} --until 100Myr --snapshot-at 100Myr")
        with h5py.File(next((self.folder / "later/snapshots").iterdir())) as file:
            self.assertAlmostEqual(max(file["age"]), found["time_myr"] + later["time_myr"])
        self.assertGreater(later["white_dwarfs"], found["white_dwarfs"])

    def test_threads_and_a_resume_change_no_bit_and_no_event(self):
        self.run_into("whole", f"{YOUNG} --metallicity 0.002 --until 30Myr", threads=2)
        self.run_into("cut", f"{YOUNG} --metallicity 0.002 --until 8Myr", threads=1)
        self.run_into("cut", "--resume --until 30Myr --layout aos", threads=3)
        self.assert_same_run("whole", "cut")
        self.assertEqual(self.table("whole/events.csv"), self.table("cut/events.csv"))
        self.assertIn("metallicity", self.call("--resume --metallicity 0.02 --out cut", 2))

    def test_tracks_from_a_table_and_a_scan_of_the_metallicity(self):
        found = self.results("run", f"{YOUNG} --tracks {TRACKS} --until 30Myr")
        self.assertGreater(found["supernovae"], 5)
        self.assert_plots("scan", "--stars 500 --virial-radius 2 --metallicity 0.0002,0.02 "
                                  "--until 8Gyr --relaxation off")
        dwarfs = [float(row["white_dwarfs"]) for row in self.table("scan/scan.csv")]
        self.assertTrue(dwarfs[0] > 400 and dwarfs[1] == 0, dwarfs)  # suns live longer with metals

    def test_what_cannot_be_run_gets_its_cause(self):
        physical = "--virial-radius 2 --metallicity 0.002"
        for flags, words in (
                ("--metallicity 0.002", "virial-radius"), ("--until 1Gyr", "virial-radius"),
                ("--galactic-radius 8", "virial-radius"), ("--snapshot-at 1Myr", "virial-radius"),
                ("--virial-radius 0", "virial-radius is 0"), ("--until 1kyr", "Myr or Gyr"),
                ("--snapshot-at 1,-2", "snapshot-at is '-2'"), ("--total-mass 9", "--input"),
                ("--virial-radius 2 --snapshot-at 10,20Myr", "with every time"),
                ("--virial-radius 2 --metallicity 0.1", "metallicity is 0.1"),
                ("--virial-radius 2 --galactic-radius 8 --tidal-radius 9", "not both"),
                (f"{physical} --tracks {TRACKS}", "not both"),
                (f"{physical} --mass-loss 0.1", "--mass-loss needs"),
                (f"{physical} --imf kroupa --min-mass 0.01", "covers only 0.08")):
            with self.subTest(flags):
                self.assertIn(words, self.call(f"{flags} --out refused", 2))


if __name__ == "__main__":
    unittest.main()
