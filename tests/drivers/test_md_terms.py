"""Compares ergodyn-md with LAMMPS on metals, polymers and real units, and runs its analyses."""
import math
import random
import unittest
from pathlib import Path

from md_harness import SMALL, MdTest, needs_lammps, needs_readers

POTENTIALS = Path("/usr/share/lammps/potentials")
needs_potentials = unittest.skipUnless(POTENTIALS.exists(), "LAMMPS's potentials are not installed")
COPPER = f"--potential {POTENTIALS}/Cu_u3.eam"
ARGON = "--units real --epsilon 0.238 --sigma 3.405 --mass 39.948"
BEADS = "--cutoff 1.122462 --truncation shifted"


def metal(lattice, types, boundary="p p p"):
    """A crystal with a vacancy, whose types are placed at random."""
    shares = "".join(f"set type 1 type/fraction {k} 0.25 {k}\n" for k in range(2, types + 1))
    return f"""units metal
        boundary {boundary}
        lattice {lattice}
        region box block 0 4 0 4 {"0 4" if boundary == "p p p" else "-2 6"}
        create_box {types} box
        region crystal block INF INF INF INF -0.1 3.9
        create_atoms 1 region crystal
        region hole sphere 1 1 1 0.1
        delete_atoms region hole
        {shares}"""


def eam(name, elements=""):
    style = name.split(".", 1)[1].replace(".", "/")
    return (f"pair_style {style}\npair_coeff * * {POTENTIALS}/{name} {elements}\n"
            "velocity all create 1200 5\n")


def chains():
    """A data file of 27 chains of 8 beads, folded on a lattice. The ids are shuffled, with gaps."""
    def folded(k):
        return k % 6 if k // 6 % 2 == 0 else 5 - k % 6
    dice = random.Random(1)
    ids = dice.sample(range(1, 500), 216)
    atoms = [f"{ids[i]} {i // 8 + 1} {1 + i % 2} " + " ".join(
        f"{1.056 * (k + 0.5) + dice.uniform(-0.04, 0.04)}"
        for k in (folded(i), folded(i // 6), i // 36)) for i in range(216)]
    bonds = [f"{i} {1 + i % 2} {ids[i - 1]} {ids[i]}" for i in range(216) if i % 8 > 0]
    angles = [f"{i} 1 {ids[i - 2]} {ids[i - 1]} {ids[i]}" for i in range(216) if i % 8 > 1]
    return "\n".join([
        "chains", "", "216 atoms", "189 bonds", "162 angles", "2 atom types", "2 bond types",
        "1 angle types", *(f"0 6.336 {a}lo {a}hi" for a in "xyz"), "", "Masses", "", "1 1", "2 1.5",
        "", "Atoms # angle", "", *atoms, "", "Bonds", "", *bonds, "", "Angles", "", *angles, ""])


class Relative(MdTest):
    def assert_close(self, found, expected, error):
        """In physical units the temperature and the pressure are large numbers."""
        scales = [max(1, abs(x)) for x in expected]
        super().assert_close([x / s for x, s in zip(found, scales)],
                             [x / s for x, s in zip(expected, scales)], error)


@needs_lammps
@needs_potentials
class Metals(Relative):
    def follow_metal(self, system, name, elements="", flags="", **options):
        mapping = f"--elements {elements.replace(' ', ',')}" if elements else ""
        self.follow(system, eam(name, elements),
                    f"--potential {POTENTIALS}/{name} {mapping} --dt 0.001 {flags}", **options)

    def test_each_format_follows_lammps(self):
        self.follow_metal(metal("fcc 3.615", 1), "Cu_u3.eam")
        self.follow_metal(metal("fcc 3.57", 2), "CuNi.eam.alloy", "Cu Ni")
        self.follow_metal(metal("fcc 3.7", 3), "NiAlH_jea.eam.alloy", "Ni Al Ni")
        self.follow_metal(metal("bcc 2.87", 2), "FeP_mm.eam.fs", "Fe P")  # its f is not symmetric

    def test_mixed_precision_a_thermostat_and_a_surface(self):
        alloy = metal("fcc 3.57", 2), "CuNi.eam.alloy", "Ni Cu"
        self.follow_metal(*alloy, "--precision mixed", error=1e-4)
        self.follow_metal(*alloy, "--ensemble nvt --temperature 900", fix="nvt temp 900 900 0.1")
        self.follow_metal(metal("fcc 3.615", 1, "p p f"), "Cu_u3.eam", flags="--open z")

    def test_a_vacancy_relaxes_as_in_lammps(self):
        energy = self.lammps(metal("fcc 3.615", 1) + eam("Cu_u3.eam") + """
            write_data start.data nocoeff
            minimize 0 1e-8 1000 10000""", 0)[0]
        relaxed = self.finals(f"--input start.data {COPPER} --minimize")[0]
        self.assertAlmostEqual(relaxed, energy, 10)
        self.assertGreater(self.finals(f"--input start.data {COPPER} --steps 0")[0], energy + 5e-5)

    def test_a_crystal_takes_the_files_lattice(self):
        results = self.run_into("run", f"{SMALL} {COPPER} --minimize --save cu.xyz")["results"]
        self.assertAlmostEqual(results["final_potential_energy"]["value"], -3.54, 5)
        self.assertAlmostEqual(results["final_density"]["value"], 8.9353, 3)
        self.assertAlmostEqual(self.finals(f"--input cu.xyz {COPPER} --steps 0")[0], -3.54, 5)
        # Mendelev et al., "Development of new interatomic potentials appropriate for crystalline
        # and liquid iron", give 4.122 eV.
        iron = self.finals(f"{SMALL} --potential {POTENTIALS}/Fe_mm.eam.fs --steps 0")
        self.assertAlmostEqual(iron[0], -4.122, 3)

    @needs_readers
    def test_a_slab_from_ase_has_its_temperature(self):
        import ase.build
        import ase.io
        import numpy as np
        slab = ase.build.fcc111("Cu", (4, 4, 4), a=3.615, vacuum=6)
        slab.set_momenta(np.random.default_rng(1).normal(size=(64, 3)))
        ase.io.write(self.folder / "slab.xyz", slab)
        summary = self.run_into("run", f"--input slab.xyz {COPPER} --steps 0")
        self.assertEqual(summary["parameters"]["open_axes"], "z")
        self.assertAlmostEqual(summary["results"]["final_temperature"]["value"] * 63 / 64
                               / slab.get_temperature(), 1, 3)  # the two masses differ a little
        periodic = self.run_into("bulk", f"--input slab.xyz {COPPER} --steps 0 --open none")
        self.assertNotIn("open_axes", periodic["parameters"])

    def test_refusals(self):
        alloy = f"--potential {POTENTIALS}/CuNi.eam.alloy"
        for flags, words in ((alloy, "Ni, Cu; give --elements"),
                             (f"{alloy} --elements Ni,Au", "no element 'Au'"),
                             (f"{COPPER} --units real", "metal units"),
                             (f"{COPPER} --cutoff 3", "not both"),
                             (f"{COPPER} --tail", "no tail"),
                             ("--units real", "--epsilon and --sigma"),
                             ("--units real --epsilon 1 --sigma 3", "--mass")):
            with self.subTest(flags):
                self.assertIn(words, self.call(flags, 2))


@needs_lammps
class Polymers(MdTest):
    def setUp(self):
        super().setUp()
        (self.folder / "chains.data").write_text(chains())

    def styles(self, bond, angle, special):
        return f"""atom_style angle
            pair_style lj/cut 1.122462
            pair_modify shift yes
            bond_style {bond}
            angle_style {angle}
            special_bonds lj {special}
            comm_modify cutoff 3
            """

    def test_kremer_and_grests_melt(self):
        styles = self.styles("fene", "cosine", "0 1 1")
        self.follow(styles + "read_data chains.data\n", """pair_coeff * * 1 1
            bond_coeff * 30 1.5 1 1
            angle_coeff 1 1.5
            velocity all create 1 3 loop geom
            """, f"{BEADS} --dt 0.005 --save end.data", write="")
        ours = self.finals(f"--input end.data {BEADS} --steps 0")
        self.assert_close(self.lammps(f"{styles}read_data end.data\npair_coeff * * 1 1", 0), ours,
                          1e-10)

    def test_harmonic_terms_and_weighted_pairs(self):
        for special in "0 0 0", "0 0 0.5", "0.3 1 0":
            system = self.styles("harmonic", "harmonic", special) + "read_data chains.data\n"
            self.follow(system, """
                pair_coeff 1 1 1 1 2.5
                pair_coeff 2 2 0.5 0.9 2.5
                bond_coeff 1 100 1
                bond_coeff 2 150 1.1
                angle_coeff 1 5 120
                velocity all create 1 3 loop geom
                """, f"--truncation shifted --dt 0.005 --special-bonds {special.replace(' ', ',')}",
                        write="")

    def test_a_style_must_be_known(self):
        text = chains() + "\nBond Coeffs%s\n\n1 50 1\n2 50 1\n\nAngle Coeffs # cosine\n\n1 2\n"
        for comment, words in (("", "does not state their style"), (" # morse", "style is morse"),
                               (" # fene", "2 coefficients; the style fene takes 4")):
            (self.folder / "a.data").write_text(text % comment)
            self.assertRegex(self.call("--input a.data", 2), words)
            self.assertIn("is sound", self.call("--input a.data --bond-style harmonic --dry-run"))
        flags = "--input chains.data --bond-style harmonic --angle-style cosine --steps 0"
        self.assertIn("--bond-coeffs", self.call(flags, 2))
        self.assertEqual(self.finals(f"{flags} --bond-coeffs 50,1;50,1 --angle-coeffs 2"),
                         self.finals("--input a.data --bond-style harmonic --steps 0"))


class Runs(Relative):
    @needs_lammps
    def test_argon_in_real_units(self):
        argon = """units real
            lattice fcc 5.78
            region box block 0 4 0 4 0 4
            create_box 1 box
            create_atoms 1 box
            mass 1 39.948
            velocity all create 190 5
            """
        pairs = "pair_style lj/cut 8.5\npair_coeff * * 0.238 3.405\npair_modify tail yes\n"
        pairs += "timestep 8\n"
        flags = "--cutoff 8.5 --tail --dt 8"
        self.follow(argon, pairs, f"--units real {flags}", write="")
        self.follow(argon, pairs, f"--units real {flags} --temperature-schedule 0:90,100:290"
                    " --thermostat-time 500",
                    fix="nvt temp 88 288 500", write="")  # LAMMPS takes the value at a step's end

    def test_the_analyses_scale_with_the_units(self):
        run = "--cells 3 --ensemble nvt --steps 7000 --warmup 1000 --quiet"
        reduced = self.run_into("a", f"{run} --temperature 1.2 --density 0.7")["results"]
        density = 0.7 * 39.948 / 0.602214129 / 3.405**3
        real = self.run_into("b", f"{run} {ARGON} --temperature {1.2 * 0.238 / 0.0019872067} "
                             f"--density {density}")["results"]
        # In SI units. The two runs soon part, so they agree only within their errors.
        sigma, epsilon, mass = 3.405e-10, 0.238 * 4184 / 6.02214e23, 39.948e-3 / 6.02214e23
        tau = sigma * math.sqrt(mass / epsilon)
        for name, ours, unit in (("diffusion_constant", "diffusion_constant", sigma**2 / tau * 1e5),
                                 ("diffusion_constant", "diffusion_constant_si", sigma**2 / tau),
                                 ("viscosity", "viscosity", 10 * mass / sigma / tau),
                                 ("viscosity", "viscosity_si", mass / sigma / tau),
                                 ("pressure_xx", "pressure_xx", epsilon / sigma**3 / 101325)):
            expected, found = reduced[name], real[ours]
            error = math.hypot(expected["error"], found["error"] / unit)
            self.assertLess(abs(found["value"] / unit - expected["value"]), 4 * error, ours)
            self.assertLess(error, 0.5 * abs(expected["value"]), ours)

    def test_a_slab_gets_its_surface_tension_and_a_plot(self):
        flags = "--cells 3x3x5 --slab 3 --ensemble nvt --temperature 0.8 --steps 400"
        self.assert_plots("slab", flags)
        self.assertIn("surface_tension", self.summary("slab")["results"])
        density = [float(row["density"]) for row in self.table("slab/density_profile.csv")]
        self.assertLess(density[0], 0.05)
        self.assertGreater(max(density), 0.7)
        self.assertIn("--interface-axis", self.call("--analyse interface", 2))
        self.assertIn("'heat'", self.call("--analyse heat", 2))

    def test_a_surface_tension_that_is_none_is_not_reliable(self):
        run = "--cells 3x3x4 --truncation shifted --ensemble nvt --steps 7000 --warmup 1000"
        for flags, words in (("--density 0.75 --open z --temperature 0.9", "evaporated"),
                             ("--density 1 --slab 2 --temperature 0.4", "solid"),
                             ("--slab 2 --temperature 0.8 --ensemble npt", "barostat")):
            same = run.replace("--ensemble nvt", "") if "npt" in flags else run
            result = self.run_into(words, f"{same} {flags}")["results"]["surface_tension"]
            self.assertFalse(result["reliable"])
            self.assertIn(words, result["reason"])

    def test_a_minimisation_that_is_cut_short_fails_and_keeps_its_state(self):
        start = self.finals(f"{SMALL} --steps 100 --save hot.data")[0]
        self.assertIn("has not converged",
                      self.call("--input hot.data --minimize --minimize-steps 9 --save a.data", 1))
        self.assertLess(self.finals("--input a.data --steps 0")[0], start - 0.3)

    def test_a_schedule_sets_the_length_and_resumes(self):
        flags = f"{SMALL} --temperature-schedule 0:2,300:0.5 --pressure-schedule 0:3,200:1"
        results = self.run_into("whole", flags)["results"]
        self.assertEqual(results["final_target_pressure"]["value"], 1)
        self.run_into("cut", f"{flags} --steps 150")
        self.call("--out cut --resume --steps 300")
        self.assert_same_run("whole", "cut")

    @needs_potentials
    def test_threads_change_no_bit(self):
        (self.folder / "chains.data").write_text(chains())
        for flags in (f"--cells 6 --potential {POTENTIALS}/CuNi.eam.alloy --elements Ni,Cu"
                      " --minimize --minimize-tolerance 0.01 --ensemble npt --barostat-axes xy,z",
                      "--input chains.data --bond-style fene --bond-coeffs 30,1.5,1,1;30,1.5,1,1 "
                      "--angle-style cosine --angle-coeffs 1 --ensemble langevin --temperature 1"):
            for threads in (1, 3):
                self.run_into(f"{threads}", f"--overwrite --steps 40 {flags}", threads=threads)
            self.assert_same_run("1", "3")

    def test_the_walls_carry_the_fluid(self):
        self.program = "walls"
        support, profile = self.call("10000").splitlines()[-2:]
        value, error = (float(word) for word in support.split()[1::2])
        self.assertLess(abs(value - 1), 4 * error)
        self.assertLess(error, 0.1)
        density = [float(word) for word in profile.split()[-5:]]
        self.assertGreater(density[0], 2 * density[-1])

    def test_the_glass_former_cools_and_keeps_its_diameters(self):
        self.program = "glass-former"
        energies = [float(line.split("U = ")[1].split(",")[0])
                    for line in self.call("1000 glass.xyz").splitlines() if "U = " in line]
        self.assertEqual(energies[1:], sorted(energies[1:], reverse=True))
        self.assertIn("diameter:R:1", (self.folder / "glass.xyz").read_text())


if __name__ == "__main__":
    unittest.main()
