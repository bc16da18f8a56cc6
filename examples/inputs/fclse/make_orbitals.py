"""Writes the Molden files beside it, with PySCF 2.14: python3 make_orbitals.py [BASIS NAME...]

Each holds the occupied restricted Hartree-Fock orbitals in Dunning's cc-pVTZ, at a geometry near
the experimental one. Given a basis and names, it only prints their Hartree-Fock energies.
"""
import math
import sys
from pathlib import Path

from pyscf import gto, scf
from pyscf.tools import molden

Atoms = list[tuple[str, tuple[float, float, float]]]
BOHR = 0.529177210903


def planar(*atoms: tuple[str, float, float]) -> Atoms:
    """From y and z in angstrom. An atom off the z axis has a mirror image."""
    return [(element, (0, side, z)) for element, y, z in atoms for side in ((y, -y) if y else (0,))]


def ring(element: str, radius: float) -> Atoms:
    return [(element, (0, radius * math.sin(k * math.pi / 3), radius * math.cos(k * math.pi / 3)))
            for k in range(6)]


MOLECULES = {
    "ch": planar(("C", 0, 0), ("H", 0, 2.1163 * BOHR)),
    "h2o": planar(("O", 0, 0), ("H", 0.75695, 0.58588)),
    "c2": planar(("C", 0, 0), ("C", 0, 2.3481 * BOHR)),
    "n2": planar(("N", 0, 0), ("N", 0, 2.068 * BOHR)),
    "c2h2": planar(("C", 0, 0.6015), ("C", 0, -0.6015), ("H", 0, 1.6635), ("H", 0, -1.6635)),
    "c2h4": planar(("C", 0, 0.6655), ("C", 0, -0.6655), ("H", 0.922, 1.229), ("H", 0.922, -1.229)),
    "h2co": planar(("O", 0, 1.205), ("C", 0, 0), ("H", 0.936, -0.581)),
    "furan": planar(("O", 0, 1.163), ("C", 1.092, 0.349), ("C", 0.716, -0.960),
                    ("H", 2.047, 0.844), ("H", 1.351, -1.829)),
    "pyrrole": planar(("N", 0, 1.119), ("C", 1.121, 0.331), ("C", 0.709, -0.988), ("H", 0, 2.115),
                      ("H", 2.105, 0.764), ("H", 1.357, -1.848)),
    "benzene": ring("C", 1.391) + ring("H", 2.471),
    "pyridine": planar(("N", 0, 1.395), ("C", 1.142, 0.693), ("C", 1.197, -0.700), ("C", 0, -1.410),
                       ("H", 2.056, 1.276), ("H", 2.153, -1.206), ("H", 0, -2.492)),
}


def main(words: list[str]) -> None:
    for name in words[1:] or MOLECULES:
        molecule = gto.M(atom=MOLECULES[name], basis=words[0] if words else "cc-pvtz", spin=None,
                         symmetry=name != "ch", verbose=0)
        field = scf.RHF(molecule).run(conv_tol=1e-10)
        if not field.converged:
            sys.exit(f"{name} has not converged")
        print(name, f"{field.e_tot:.5f}", flush=True)
        filled = field.mo_occ > 0
        if not words:
            molden.from_mo(molecule, str(Path(__file__).with_name(name + ".molden")),
                           field.mo_coeff[:, filled].round(9) + 0.0,
                           ene=field.mo_energy[filled], occ=field.mo_occ[filled])


if __name__ == "__main__":
    main(sys.argv[1:])
