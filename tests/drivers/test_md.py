"""Compares ergodyn-md with LAMMPS on Lennard-Jones atoms, and tests its runs."""
import unittest

from md_harness import SMALL, MdTest, frames, needs_lammps

MELT = """lattice fcc 0.8442
region box block 0 8 0 8 0 8
create_box 1 box
create_atoms 1 box
mass 1 1
velocity all create 1.44 87287 loop geom
"""
TILTED_MIXTURE = """lattice fcc 0.9
region box prism -2 3 1 5 0 4 2 -1 1
create_box 2 box
create_atoms 1 box
set type 1 type/fraction 2 0.3 5
region hole sphere 0 3 2 0.8
delete_atoms region hole compress no
mass 1 1
mass 2 3
velocity all create 2 7 loop geom
"""
FLAT = """dimension 2
lattice hex 0.8
region box block 0 14 0 8 -0.1 0.1
create_box 1 box
create_atoms 1 box
mass 1 1
velocity all create 1 7
"""
PLAIN = "pair_style lj/cut 2.5\npair_coeff * * 1 1\n"


@needs_lammps
class BesideLammps(MdTest):
    def test_the_melt_atom_by_atom(self):
        self.follow(MELT, PLAIN, "--dump ours.dump")
        ours, theirs = (list(frames(self.folder / name))[-1][2]
                        for name in ("ours.dump", "theirs.dump"))
        self.assertEqual(ours.keys(), theirs.keys())
        self.assert_close([a["xu"] for a in ours.values()],
                          [theirs[i]["xu"] for i in ours], 1e-7)
        self.follow(MELT, PLAIN, "--neighbours cells --layout aos --reducer exact --skin 0")
        self.follow(MELT, PLAIN, "--precision mixed", error=1e-3)

    def test_truncations(self):
        self.follow(MELT, PLAIN + "pair_modify shift yes\n", "--truncation shifted")
        self.follow(MELT, PLAIN.replace("2.5", "3") + "pair_modify tail yes\n", "--cutoff 3 --tail")
        self.follow(MELT, PLAIN.replace("cut", "smooth/linear") + "timestep 0.003\n",
                    "--truncation force-shifted --dt 0.003")

    def test_a_tilted_mixture_and_a_plane(self):
        pairs = "pair_style lj/cut 2.5\npair_coeff 1 1 1 1\npair_coeff 2 2 0.5 0.88\n"
        self.follow(TILTED_MIXTURE, pairs, "", write="")
        self.follow(TILTED_MIXTURE, pairs + "pair_modify mix arithmetic tail yes\n",
                    "--mix arithmetic --tail", write="")
        self.follow(TILTED_MIXTURE, pairs + "pair_coeff 1 2 1.5 0.8 2\n", "", write="pair ij")
        self.follow(FLAT, PLAIN, "--dimensions 2")

    def test_the_chain_is_that_of_fix_nvt(self):
        self.follow(MELT, PLAIN, "--ensemble nvt --temperature 2 --thermostat-time 0.2",
                    fix="nvt temp 2 2 0.2")

    def test_a_files_sigma_sets_the_cutoff(self):
        argon = MELT.replace("0.8442", "0.0214").replace("mass 1 1", "mass 1 39.948")
        pairs = f"pair_style lj/cut {2.5 * 3.405}\npair_coeff * * 0.8 3.405\n"
        step = f"timestep {0.005 * 3.405 * (39.948 / 0.8) ** 0.5}\n"
        self.follow(argon, pairs + step, "", write="")
        text = (self.folder / "start.data").read_text()
        for style in "morse 3.0", "soft", "pair_style soft 1.12", "a Morse potential":
            (self.folder / "other.data").write_text(text.replace("# lj/cut", f"# {style}"))
            self.assertRegex(self.call("--input other.data", 2), "style (morse|soft), not lj/cut")
        self.assertIn("is sound", self.call("--input other.data --pair-style lj --dry-run"))

    def test_tilted_dumps_in_any_columns(self):
        columns = ("id type x y z", "zs ys xs type id", "xu yu zu", "id xsu ysu zsu ix iy iz")
        dumps = "".join(f"dump {k} all custom 50 {k}.dump vx vy vz mass {names}\n"
                        f"dump_modify {k} format float %.16g\n" for k, names in enumerate(columns))
        expected = self.lammps(f"{TILTED_MIXTURE}{PLAIN}{dumps}fix 1 all nve", 100)
        for k in range(len(columns)):
            self.assert_close(self.finals(f"--input {k}.dump --steps 0"), expected, 1e-10)

    def test_lammps_reads_what_is_written(self):
        self.lammps(f"{TILTED_MIXTURE}{PLAIN}write_data start.data nocoeff", 0)
        expected = self.finals("--input start.data --mixture kob-andersen --steps 40 "
                               "--save end.data --dump end.dump --dump-every 40")
        start = "pair_style lj/cut 2.5\nread_data end.data\n"
        self.assert_close(self.lammps(start, 0), expected, 1e-10)
        self.assert_close(self.lammps(f"{start}displace_atoms all random 1 1 1 5\n"
                                      "read_dump end.dump 40 x y z vx vy vz", 0), expected, 1e-10)


class Runs(MdTest):
    def test_threads_change_no_bit(self):
        for flags in ("--ensemble npt --pressure 2", "--ensemble langevin --precision mixed"):
            for threads in (1, 3):
                self.run_into(f"{threads}", f"--overwrite --cells 11 --steps 30 {flags}",
                              threads=threads)
            self.assert_same_run("1", "3")

    def test_the_default_crystal_is_the_same_in_any_units(self):
        energy, temperature, pressure = self.finals(f"{SMALL} --steps 50")
        self.assert_close(self.finals(f"{SMALL} --steps 50 --sigma 3.405 --epsilon 0.238"),
                          [0.238 * energy, 0.238 * temperature, 0.238 * pressure / 3.405**3], 1e-9)

    def test_the_first_line_says_that_the_steps_include_the_warm_up(self):
        self.assertRegex(self.call("--cells 4 --ensemble nvt --steps 100 --warmup 50"),
                         "256 Lennard-Jones atoms in the nvt ensemble.* 100 steps, including 50 ")

    def test_an_extended_run_has_each_frame_once(self):
        self.call(f"--out cut {SMALL} --steps 100 --dump-every 50 --dump cut.dump")
        self.call("--out cut --resume --steps 220")
        self.assertEqual([frame[0] for frame in frames(self.folder / "cut.dump")],
                         list(range(0, 201, 50)))

    def test_no_file_is_lost(self):
        self.run_into("a", f"{SMALL} --steps 10 --dump a.dump --save a.data")
        self.run_into("b", f"{SMALL} --steps 200 --dump b.dump")
        before = self.contents(".")
        for flags, words in ((f"{SMALL} --dump a.dump", "exists"),
                             ("--out a --resume --steps 20 --dump b.dump", "exists"),
                             ("--input a.data --overwrite --save ./a.data", "file of --input"),
                             ("--dump c.xyz --save c.xyz", "file of --save"),
                             ("--out c --dump c/fields.h5", "its own files")):
            self.assertIn(words, self.call(flags, 2))
        self.assertEqual(self.contents("."), before)

        self.run_into("c", f"{SMALL} --seed 2 --steps 200 --dump a.dump --overwrite")
        theirs = (self.folder / "a.dump").read_bytes()
        self.assertIn("another run", self.call("--out a --resume --steps 20", 2))
        self.assertEqual((self.folder / "a.dump").read_bytes(), theirs)

    def test_refusals(self):
        for flags, words in (("--input none.data", "No such file"),
                             ("--input none.data --cells 4", "not both"),
                             ("--mixture kob-andersen --epsilon 2", "not both"),
                             ("--cells 0", "at least 1"),
                             ("--cells 4x4 --dimensions 3", "2 sides"),
                             ("--truncation smooth --tail", "plain"),
                             ("--dump a.dcd", "not written"),
                             ("--dump a.xyz --dump-every 0", "dump-every"),
                             ("--save a.xyz --density 0.5,0.6", "not a scan"),
                             ("--integrator euler", "one of")):
            with self.subTest(flags):
                self.assertIn(words, self.call(flags, 2))
        self.assertRegex(self.call(f"{SMALL} --dt 0.1", 1), r"at step \d+ .* atom \d+")

    def test_a_scan_tells_what_was_set_from_what_was_measured(self):
        self.assert_plots("scan", f"{SMALL} --steps 100 --temperature 1,2")
        rows = self.table("scan/scan.csv")
        self.assertEqual([row["set_temperature"] for row in rows], ["1", "2"])
        self.assertLess(float(rows[1]["temperature"]), 1.7)

    def test_the_morse_example_holds_its_temperature_and_writes_frames(self):
        self.program = "morse"
        printed = dict(line.split()[:2] for line in self.call("a.dump").splitlines())
        self.assertAlmostEqual(float(printed["temperature"]), 0.3, delta=0.01)
        self.assertAlmostEqual(float(printed["pressure"]), 0, delta=0.1)
        self.assertEqual(len(list(frames(self.folder / "a.dump"))), 41)

    def test_plots(self):
        self.assert_plots("run", f"{SMALL} --steps 100 --dimensions 2")
        self.assert_plots("npt", f"{SMALL} --steps 100 --ensemble npt --pressure 1,2")


if __name__ == "__main__":
    unittest.main()
