"""ergodyn-dendrite, as a user runs it."""
import unittest
from pathlib import Path

from harness import DriverTest, needs_mpi

PFHUB = Path(__file__).resolve().parents[2] / "examples/inputs/pfhub3.toml"
SMALL = "--dx 0.8 --diffusivity 2 --seed-radius 5 --noise 1e-4 --measure-every 50"


class Dendrite(DriverTest):
    program = "ergodyn-dendrite"

    def test_the_tip_has_its_speed(self):
        results = self.run_into("run", "--size 150x100 --dx 0.8 --undercooling 0.65 --time 800 "
                                "--diffusivity 1 --anisotropy 0.05 --seed-radius 8")["results"]
        self.assertAlmostEqual(results["tip_velocity"]["value"] / 0.0469, 1, delta=0.05)
        self.assertLess(results["enthalpy_drift"]["value"], 1e-13)
        self.assertTrue(0.3 < results["solid_fraction"]["value"] < 0.65)

    def test_a_resumed_run_is_the_unbroken_one(self):
        self.run_into("whole", f"{SMALL} --size 60x41 --time 20", threads=1)
        self.run_into("legs", f"{SMALL} --size 60x41 --time 17")
        self.call("--out legs --resume --time 20")
        self.assert_same_run("whole", "legs")

    @needs_mpi
    def test_any_ranks_have_the_same_bits(self):
        for size, ranks in ("61x47", 4), ("90x9", 3), ("25x23x21", 4):
            flags = f"{SMALL} --size {size} --precision float"
            alone = self.run_into(f"alone{size}", f"{flags} --time 20")
            self.run_into(size, f"{flags} --time 17", ranks=2)
            shared = self.run_into(size, "--resume --time 20", ranks=ranks)
            self.assertEqual(shared["state_hash"], alone["state_hash"])
            self.assertEqual(shared["results"]["tip_position"], alone["results"]["tip_position"])
            self.assertAlmostEqual(shared["results"]["free_energy"]["value"]
                                   / alone["results"]["free_energy"]["value"], 1, places=10)

    def test_bad_input_is_refused(self):
        for flags, cause in (("--dt 0.05", "unstable"), ("--anisotropy 0.07", "1/15"),
                             ("--size 300", "two sides"), ("--time -1", "time is -1"),
                             ("--dx 0.4,0.1 --dt 0.01", "unstable")):
            self.assertIn(cause, self.call(flags, status=2))
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_the_benchmark_s_input_is_sound(self):
        given = self.run_into("dry", f"--config {PFHUB} --dry-run")["parameters"]
        self.assertEqual(int(given["size"].split("x")[0]) * given["dx"], 960)

    def test_plots(self):
        self.assert_plots("run", f"{SMALL} --size 20x20x20 --time 5")
        self.assert_plots("scan", f"{SMALL} --size 40x40 --undercooling 0.5,0.6 --time 10")


if __name__ == "__main__":
    unittest.main()
