"""Reads the files of ergodyn-md with LAMMPS, ASE and MDAnalysis, and gives it theirs."""
import os
import unittest
import warnings
from pathlib import Path

from md_harness import SMALL, MdTest, needs_lammps, needs_readers

PUBLIC = Path(os.environ.get("ERGODYN_REFERENCE_DATA", "none"), "formats")
# In this thin, hot gas most atoms leave the box within 200 steps.
GAS = "--cells 2 --density 0.2 --temperature 20 --dt 0.004 --steps 200 --quiet"


class Files(MdTest):
    def test_a_saved_state_goes_on(self):
        expected = self.finals(f"{SMALL} --steps 60")
        for name in ("a.data", "a.xyz", "a.lammpstrj"):
            self.finals(f"{SMALL} --steps 20 --save {name}")
            self.assert_close(self.finals(f"--input {name} --steps 40"), expected, 1e-10)

    @needs_readers
    def test_ase_and_mdanalysis_read_every_format(self):
        import ase.io
        import h5py
        import MDAnalysis
        import numpy as np
        warnings.simplefilter("ignore")
        cell = np.array([[6.0, 0, 0], [2, 6, 0], [-1.5, 1, 6]])
        start = ase.Atoms("Ar20Kr7", cell=cell, pbc=True, masses=[1] * 20 + [2] * 7,
                          scaled_positions=(np.indices((3, 3, 3)).reshape(3, -1).T + 0.5) / 3)
        start.set_momenta(np.random.default_rng(1).normal(size=(27, 3)))
        turned = start.copy()
        turned.rotate(40, (1, 2, 3), rotate_cell=True)
        turned.set_momenta(start.get_momenta() @ np.linalg.solve(cell, turned.cell[:]))
        ase.io.write(self.folder / "start.xyz", turned)
        for name in ("a.xyz", "a.lammpstrj", "a.h5md", "a.data"):
            self.finals(f"--input start.xyz --steps 20 --dump-every 10 --dump {name}")

        def same(found, expected):
            np.testing.assert_allclose(found, expected, atol=2e-5)  # some are read in float

        xyz = ase.io.read(self.folder / "a.xyz", ":")
        self.assertEqual([atoms.info["Step"] for atoms in xyz], [0, 10, 20])
        self.assertEqual(xyz[0].get_chemical_symbols(), start.get_chemical_symbols())
        same(xyz[0].positions, start.positions)
        same(xyz[0].get_velocities(), start.get_velocities())
        last = xyz[-1]
        for atoms in (last, ase.io.read(self.folder / "a.lammpstrj", format="lammps-dump-text"),
                      ase.io.read(self.folder / "a.data", format="lammps-data", style="atomic")):
            same(atoms.cell[:], cell)
            same(atoms.get_scaled_positions(), last.get_scaled_positions())

        data = MDAnalysis.Universe(str(self.folder / "a.data"), atom_style="id type x y z")
        same(data.atoms.masses, start.get_masses())
        same(data.atoms.positions, last.get_positions(wrap=True, eps=0))
        for name, form in (("a.lammpstrj", "LAMMPSDUMP"), ("a.h5md", None)):
            data.load_new(str(self.folder / name), format=form)
            self.assertEqual(len(data.trajectory), 3)
            frame = data.trajectory[-1]
            same(frame.positions, last.positions)
            same(frame.dimensions, last.cell.cellpar())
        self.assertEqual(len(MDAnalysis.Universe(str(self.folder / "a.h5md")).atoms), 27)
        same(frame.velocities, last.get_velocities())
        self.assertAlmostEqual(frame.time, 0.1)

        with h5py.File(self.folder / "a.h5md") as file:  # it gives fixed-length strings as bytes
            self.assertEqual(file["h5md/author"].attrs["name"], b"unknown")
            self.assertEqual(file["h5md/creator"].attrs["name"], b"ergodyn")
            self.assertIsInstance(file["h5md/creator"].attrs["version"], bytes)
            self.assertEqual(list(file["particles/trajectory/box"].attrs["boundary"]),
                             [b"periodic"] * 3)
            self.assertEqual(list(file["h5md/modules/units"].attrs["version"]), [1, 0])
            self.assertIsInstance(file["h5md/modules/units"].attrs["system"], bytes)

    @needs_readers
    def test_mdanalysis_finds_the_mean_squared_displacement_with_its_defaults(self):
        import MDAnalysis
        from MDAnalysis.analysis.msd import EinsteinMSD
        warnings.simplefilter("ignore")
        for name in ("a.lammpsdump", "a.xyz", "a.h5md"):
            results = self.run_into("run", f"--overwrite {GAS} --dump {name}")["results"]
            expected = results["final_mean_squared_displacement"]["value"]
            self.assertGreater(expected, 10)
            # Its default, fft=True, needs a further package and gives the same numbers.
            analysis = EinsteinMSD(MDAnalysis.Universe(str(self.folder / name)), fft=False).run()
            self.assertAlmostEqual(analysis.results.timeseries[-1] / expected, 1, delta=1e-5)

    @needs_lammps
    def test_lammps_finds_the_image_flags_in_a_dump(self):
        self.call(f"{GAS} --dump a.dump --save a.data")
        columns = "id x y z ix iy iz vx vy vz modify sort id format float %.15g"
        self.run_lammps(f"""read_data a.data
            write_dump all custom saved.dump {columns}
            read_dump a.dump 100 x y z vx vy vz
            read_dump a.dump 200 x y z vx vy vz
            write_dump all custom read.dump {columns}
            """)
        saved, read = ([float(word) for word in (self.folder / name).read_text().split("vz")[1]
                        .split()] for name in ("saved.dump", "read.dump"))
        self.assertTrue(any(saved[4::10]))
        self.assert_close(read, saved, 1e-12)

    @unittest.skipUnless(PUBLIC.exists(), "ERGODYN_REFERENCE_DATA has no sample files")
    def test_reference_files(self):
        def atoms(flags):
            summary = self.run_into("run", f"--overwrite --steps 0 --input {PUBLIC}/{flags}")
            return summary["parameters"]["atoms"]
        self.assertEqual(atoms("nacl.lammpstrj"), 512)
        self.assertEqual([atoms(f"extended.xyz --frame {k}") for k in (0, 1)], [192, 62])
        last = self.call(f"--input {PUBLIC}/extended.xyz", 2)
        self.assertRegex(last, "(?s)last of the file's 3 frames.*atom 1 .* atom 5 is 0 from it")


if __name__ == "__main__":
    unittest.main()
