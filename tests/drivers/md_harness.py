"""What the tests of ergodyn-md share: running LAMMPS beside it, and reading dumps."""
import importlib.util
import shutil
import subprocess
import unittest

from harness import DriverTest

needs_lammps = unittest.skipUnless(shutil.which("lmp"), "LAMMPS is not installed")
needs_readers = unittest.skipUnless(all(map(importlib.util.find_spec, ("ase", "MDAnalysis"))),
                                    "ASE or MDAnalysis is not installed")
SMALL = "--cells 4 --quiet"
TINY = "--cells 3 --quiet"
ANALYSES = ("--analyse structure,diffusion,viscosity,pressure-tensor --warmup 20 --sample-every 4 "
            "--structure-every 15 --measure-every 10")


def frames(path):
    """Yields the step, the box bounds and the atoms by id of each frame of a dump."""
    for text in path.read_text().split("ITEM: TIMESTEP\n")[1:]:
        lines = [line.split() for line in text.splitlines()]
        rows = {int(row[0]): dict(zip(lines[7][2:], map(float, row))) for row in lines[8:]}
        yield int(lines[0][0]), [float(x) for line in lines[4:7] for x in line], rows


class MdTest(DriverTest):
    program = "ergodyn-md"

    def read(self, name):
        return (self.folder / name).read_bytes()

    def assert_same_files(self, first, second):
        """Two runs have the same state and results, and the same tables and files of atoms."""
        for key in ("state_hash", "results", "step", "complete"):
            self.assertEqual(self.summary(first).get(key), self.summary(second).get(key), key)
        ours, theirs = ({str(path.relative_to(self.folder / name)): data
                         for path, data in self.contents(name).items()
                         if path.suffix in (".csv", ".dump", ".xyz", ".data")
                         and path.name not in ("scan.csv", "scan-row.csv")}  # they hold timings
                        for name in (first, second))
        self.assertEqual(ours.keys(), theirs.keys())
        self.assertEqual([name for name in ours if ours[name] != theirs[name]], [])

    def run_lammps(self, script):
        subprocess.run(["lmp", "-log", "none", "-screen", "none"], cwd=self.folder,
                       env=self.launch_environment(), check=True, text=True, input=script)

    def lammps(self, script, steps):
        """Returns the energy of an atom, the temperature and the pressure."""
        self.run_lammps(f"""{script}
            neigh_modify delay 0 every 1 check yes
            thermo_style custom pe temp press
            thermo_modify norm yes
            run {steps}
            print "$(pe:%.15g) $(temp:%.15g) $(press:%.15g)" file thermo.txt
            write_dump all custom theirs.dump id type xu yu zu vx modify format float %.15g
            """)
        return [float(word) for word in (self.folder / "thermo.txt").read_text().split()]

    def finals(self, flags):
        results = self.run_into("run", f"--overwrite {flags}")["results"]
        return [results["final_" + name]["value"]
                for name in ("potential_energy", "temperature", "pressure")]

    def assert_close(self, found, expected, error):
        self.assertEqual(len(found), len(expected))
        self.assertLess(max(abs(a - b) for a, b in zip(found, expected)), error, (found, expected))

    def follow(self, system, pairs, flags, fix="nve", write="nocoeff", error=1e-7):
        script = f"{system}{pairs}write_data start.data {write}\nfix 1 all {fix}"
        expected = self.lammps(script, 100)
        self.assert_close(self.finals(f"--input start.data --steps 100 {flags}"), expected, error)
