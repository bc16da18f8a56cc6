"""ergodyn-ising with disordered bonds, open edges and the triangular lattice."""
import itertools
import math
import random
import unittest

from harness import DriverTest, needs_mpi

VARIANTS = [f"--warmup 10 --measure-every 2 --size {flags}" for flags in (
    "12x4x10 --disorder pm", "70x12 --disorder pm --samples 5 --field 0.1 --replicas 4",
    "20x4x6 --disorder pm --samples 1 --algorithm heatbath",
    "6x9 --disorder gaussian --samples 2 --geometry triangular --missing-share 0.1",
    "8x6x4 --disorder pm --samples 3 --temperature-schedule 0:3,50:0",
    "8x6 --disorder gaussian --samples 3 --field-schedule 0:-1,70:1 --temperature 0.5",
    "5x7 --boundary open --bonds bonds.txt", "6x9 --geometry triangular --coupling -1")]


class Glass(DriverTest):
    program = "ergodyn-ising"

    def write_bonds(self, width, height):
        """Random bonds of an open square lattice, in no order."""
        draw = random.Random(5)
        bonds = [(i, i + 1, draw.gauss(0, 1)) for i in range(width * height) if (i + 1) % width]
        bonds += [(i + width, i, draw.gauss(0, 1)) for i in range(width * (height - 1))]
        draw.shuffle(bonds)
        (self.folder / "bonds.txt").write_text("".join(f"{i} {j} {x}\n" for i, j, x in bonds))
        return bonds

    def test_a_bond_file_has_its_exact_energy(self):
        bonds = self.write_bonds(3, 4)
        energies = [-sum(x * s[i] * s[j] for i, j, x in bonds)
                    for s in itertools.product((-1, 1), repeat=12)]
        weights = [math.exp(-energy / 1.5) for energy in energies]
        exact = sum(e * w for e, w in zip(energies, weights)) / sum(weights) / 12
        results = self.run_into(
            "run", "--size 3x4 --boundary open --bonds bonds.txt --temperature 1.5")["results"]
        energy = results["energy"]
        self.assertLess(abs(energy["value"] - exact), min(4 * energy["error"], 0.01))
        self.assertTrue(energy["reliable"] and results["overlap_binder"]["reliable"])

    def test_the_defaults_give_overlaps_with_errors(self):
        summary = self.run_into("run", "--size 8x8 --disorder pm --samples 50")
        self.assertEqual([summary["parameters"][name] for name in ("samples", "replicas", "start")],
                         [50, 2, "hot"])
        for name in "overlap_squared", "overlap_binder", "spin_glass_correlation_length":
            self.assertGreater(summary["results"][name]["error"], 0)
            self.assertTrue(summary["results"][name]["reliable"], summary["results"][name])
        frozen = self.run_into("cold", "--size 8x8 --disorder pm --temperature 0.2")["results"]
        self.assertIn("not in equilibrium", frozen["overlap_squared"]["reason"])

    def test_the_default_algorithm_suits_the_lattice(self):
        for flags, algorithm in (("--geometry triangular --temperature 3.6", "swendsen-wang"),
                                 ("--geometry triangular --temperature 2.3", "metropolis"),
                                 ("--geometry triangular --coupling -1", "heatbath"),
                                 ("--boundary open --size 32x32 --temperature 1", "swendsen-wang"),
                                 ("--disorder pm", "metropolis"),
                                 ("--disorder pm --size 4x4", "heatbath"),
                                 ("--disorder pm --missing-share 0.1", "heatbath")):
            given = self.run_into("dry", f"--dry-run {flags}")["parameters"]
            self.assertEqual(given["algorithm"], algorithm, flags)

    def test_the_triangular_antiferromagnet_cools_to_its_ground_state(self):
        results = self.run_into("run", "--size 12x12 --geometry triangular --coupling -1 "
                                       "--temperature 0.2 --sweeps 500")["results"]
        self.assertAlmostEqual(results["energy"]["value"], -1, 3)
        self.assertIsNone(results["staggered_binder"]["value"])
        self.assertNotIn("exact", results["energy"])

    def test_one_run_on_every_backend_and_across_a_resume(self):
        self.write_bonds(5, 7)
        self.assert_sweeps_resume_on_any_backend(VARIANTS)

    @needs_mpi
    def test_one_run_on_any_ranks(self):
        self.write_bonds(5, 7)
        # These slabs begin within a word of four layers and of three.
        slabs = ["--size 8x4x10 --disorder pm --samples 2",
                 "--size 18x4x14 --disorder pm --samples 1"]
        for number, flags in enumerate(VARIANTS + slabs):
            self.run_into(f"one{number}", f"{flags} --sweeps 60")
            self.run_into(f"many{number}", f"{flags} --sweeps 31", ranks=3)
            self.run_into(f"many{number}", "--resume --sweeps 60", ranks=2)
            self.assert_same_run(f"one{number}", f"many{number}")

    def test_a_point_of_a_scan_is_the_single_run_and_tempering_resumes(self):
        flags = "--size 4x4x4 --disorder pm --samples 9 --warmup 20"
        self.call(f"--out scan {flags} --temperature 1:2:3 --sweeps 300")
        self.call(f"--out one {flags} --temperature 1.5 --sweeps 300")
        self.assert_same_run("one", "scan/points/size=4x4x4,coupling=1,field=0,temperature=1.5")
        flags += " --temperature 1:2:3 --swap-every 3"
        self.call(f"--out whole {flags} --sweeps 300")
        self.call(f"--out parts {flags} --sweeps 77")
        self.call("--out parts --resume --sweeps 300")
        self.assertEqual(self.table("parts/scan.csv"), self.table("whole/scan.csv"))

    def test_a_changed_bond_file_is_refused_on_resuming(self):
        self.write_bonds(5, 7)
        self.run_into("run", f"{VARIANTS[6]} --sweeps 5")
        (self.folder / "bonds.txt").write_text("0 1 1\n")
        self.assertIn("bonds_checksum", self.call("--out run --resume --sweeps 9", 2))

    def test_saved_spins_do_not_replace_an_input(self):
        self.write_bonds(5, 7)
        (self.folder / "run.toml").write_text("sweeps = 5\n")
        for name, flag in (("bonds.txt", "--bonds"), ("run.toml", "--config")):
            before = (self.folder / name).read_text()
            text = self.call(f"{VARIANTS[6]} --config run.toml --save {name} --overwrite", 2)
            self.assertIn(f"--save names the file of {flag}", text)
            self.assertEqual((self.folder / name).read_text(), before)

    def test_bad_input_is_refused_with_its_cause(self):
        (self.folder / "bad.txt").write_text("0 1 1\n0 5 1\n")
        for flags, cause in (("--size 4x4 --bonds bad.txt", "bad.txt, line 2"),
                             ("--bonds bad.txt", "--size"),
                             ("--size 4x4,6x6 --bonds bad.txt", "one size"),
                             ("--disorder pm --bonds bad.txt", "not both"),
                             ("--samples 4", "needs --disorder"),
                             ("--disorder pm --samples 0", "samples is 0"),
                             ("--disorder pm --negative-share 1.5", "from 0 to 1"),
                             ("--disorder gaussian --negative-share 0.1", "--disorder pm"),
                             ("--disorder pm --algorithm swendsen-wang", "tempering"),
                             ("--disorder pm --lattice random-site", "checkerboard"),
                             ("--geometry triangular --size 4x4x4", "two sides")):
            with self.subTest(flags):
                self.assertIn(cause, self.call(f"--out run {flags}", 2))
                self.assertFalse((self.folder / "run").exists())

    def test_plots(self):
        for flags in ("--size 8x8", "--size 4x4x4,6x6x6 --temperature 1:2:3 --swap-every 5"):
            self.assert_plots("run", f"--overwrite --disorder pm --sweeps 300 --warmup 0 {flags}")


if __name__ == "__main__":
    unittest.main()
