"""A user's own model under the public driver framework: the chain of examples/fput."""
import math
import os
import unittest

from harness import DriverTest, needs_mpi


def lowest_mode_share(steps):
    """The chain of examples/fput, by velocity Verlet."""
    shape = [math.sin(math.pi * i / 32) for i in range(33)]
    q, p = shape, [0.0] * 33
    for step in range(steps + 1):
        h = 0.1 if 0 < step < steps else 0.05
        pull = [(b - a) + 0.25 * (b - a) ** 2 for a, b in zip(q, q[1:])]
        p = [0, *(v + h * (right - left) for v, left, right in zip(p[1:], pull, pull[1:])), 0]
        q = [x + 0.1 * v for x, v in zip(q, p)] if step < steps else q
    energy = sum(v * v / 2 + (b - a) ** 2 / 2 + (b - a) ** 3 / 12 for v, a, b in zip(p, q, q[1:]))
    mode_q, mode_p = (sum(x * s for x, s in zip(values, shape)) for values in (q, p))
    return (mode_p ** 2 + (2 * math.sin(math.pi / 64) * mode_q) ** 2) / 32 / energy


class Fput(DriverTest):
    program = "fput"

    def test_the_chain_matches_a_plain_loop_recurs_and_resumes(self):
        self.call("leapfrog 110000 whole")
        shares = [float(row["lowest_mode_share"]) for row in self.table("whole/series.csv")]
        self.assertAlmostEqual(shares[50], lowest_mode_share(5000), 10)
        self.assertLess(min(shares), 0.15)
        self.assertGreater(max(shares[500:]), 0.97)
        self.call("leapfrog 12345 parts")
        self.assertIn("Resuming fput: 1 run of 110000 steps", self.call("leapfrog 110000 parts"))
        self.assert_same_run("whole", "parts")

    def test_one_declaration_gives_the_help_the_check_the_summary_and_the_comparison(self):
        self.assertRegex(self.call("--help"),
                         r"--bonds VALUES +the number of springs; from 2 to 100000000 \[32\]")
        self.assertIn("bonds is 1; it must be from 2 to", self.call("--bonds 8,1 --out run", 2))
        self.assertFalse((self.folder / "run").exists())
        parameters = self.run_into("run", "--alpha -0.1 --steps 100")["parameters"]
        self.assertEqual([parameters[name] for name in ("bonds", "alpha", "integrator")],
                         [32, -0.1, "blanes-moan4"])
        self.assertIn("alpha was -0.1 and is now 0.2",
                      self.call("--out run --resume --alpha 0.2", 2))
        self.assertIn("holds an earlier run", self.call("--out run", 2))

    def test_a_scan_is_announced_and_prints_every_result(self):
        printed = self.call("--alpha 0:0.4:5 --bonds 8,16 --steps 300 --warmup 100 --out scan "
                            "--backend serial").splitlines()
        self.assertEqual(printed[0], "Simulating fput: 10 runs (bonds: 8, 16; alpha: 5 values from "
                                     "0 to 0.4) of 300 steps, including 100 of warm-up before the "
                                     "averages start, on serial.")
        self.assertEqual(printed[1].split(),
                         ["bonds", "alpha", "energy_drift", "lowest_mode_share"])
        for line, row in zip(printed[2:12], self.table("scan/scan.csv")):
            self.assertEqual(line.split()[:2], [row["bonds"], row["alpha"]])
            self.assertAlmostEqual(float(line.split()[3]), float(row["lowest_mode_share"]), 6)

    def test_any_model_has_a_plot_of_a_run_and_of_a_scan(self):
        self.assert_plots("run", "--steps 1000")
        self.assert_plots("scan", "--steps 1000 --alpha 0.1,0.2 --dt 0.1,0.05")

    def test_a_configuration_may_use_all_of_toml(self):
        (self.folder / "a.toml").write_text(
            '"steps" = 0x40\nalpha = 2_5e-2\nintegrator = """\nleap\\\n   frog"""\n')
        self.run_into("file", "--config a.toml")
        self.run_into("flags", "--steps 64 --integrator leapfrog")
        self.assert_same_run("file", "flags")

    def test_a_path_in_a_configuration_keeps_its_bytes(self):
        for name in b"caf\xe9", "café".encode(), "\uf7a9 \U0001f30d".encode():
            (self.folder / "a.toml").write_bytes(b"steps = 1 # caf\xe9\nout = '" + name + b"'\n")
            self.call("--config a.toml")
            self.assertTrue((self.folder / os.fsdecode(name) / "summary.json").exists())

    def test_mistakes_on_the_command_line_are_named(self):
        for flags, cause in (("--alpha --dt 1", "--alpha has no value"),
                             ("--dt", "--dt has no value"),
                             ("--dt 1 --dt 2", "--dt is given twice"),
                             ("--plot=maybe", "one of true, false"),
                             ("leapfrog 1 run more", "'more' is not a flag"),
                             ("leapfrog 1 --steps 2", "--steps is given twice")):
            self.assertIn(cause, self.call(flags, 2))
        self.assertEqual(list(self.folder.iterdir()), [])

    @needs_mpi
    def test_a_model_with_no_communicator_refuses_several_ranks(self):
        self.assertIn("runs on one rank", self.call("--out run", 2, ranks=2))


if __name__ == "__main__":
    unittest.main()
