"""Runs ergodyn-md under MPI, where every result must have the bits that it has on one rank.

A prime number of ranks cuts the box into that many slabs, across its longest axis. Here that is z.
"""
import math
import random
import shutil
import unittest

from harness import needs_mpi
from md_harness import ANALYSES, TINY, MdTest, frames
from test_md_terms import POTENTIALS, chains, needs_potentials

LONG = "--cells 3x3x4 --quiet"
CUTOFF = 2.5


def data_file(lengths, positions, tilt="0 0 0", bonds=(), angles=()):
    """A LAMMPS data file with one type of everything. Bonds and angles count atoms from 0."""
    def section(name, rows):
        lines = (" ".join(map(str, (k + 1, *row))) for k, row in enumerate(rows))
        return ["", name, "", *lines] if rows else []
    counts = [f"{len(rows)} {name}s\n1 {name} types" for name, rows in
              (("atom", positions), ("bond", bonds), ("angle", angles)) if rows]
    return "\n".join([
        "test", "", *counts, *(f"0 {side} {a}lo {a}hi" for a, side in zip("xyz", lengths)),
        f"{tilt} xy xz yz", *section("Masses", [(1,)]),
        *section("Atoms # angle", [(1, 1, *position) for position in positions]),
        *section("Bonds", [(1, *(i + 1 for i in bond)) for bond in bonds]),
        *section("Angles", [(1, *(i + 1 for i in angle)) for angle in angles]), ""])


def lattice(counts, spacings):
    """The sites of a simple lattice, slightly displaced, with z varying fastest."""
    dice = random.Random(1)
    return [[(k + 0.5) * spacing + dice.uniform(-0.03, 0.03)
             for k, spacing in zip((x, y, z), spacings)]
            for x in range(counts[0]) for y in range(counts[1]) for z in range(counts[2])]


@needs_mpi
class Ranks(MdTest):
    def start(self, flags, threads=1, **options):
        return super().start(flags, threads=threads, **options)

    def assert_same_on(self, ranks, flags, steps=60):
        """Compares runs on one rank and on several, which stay in the folders `one` and `many`."""
        for name, count in ("one", 1), ("many", ranks):
            shutil.rmtree(self.folder / name, ignore_errors=True)
            self.run_into(name, f"{flags} --steps {steps} --dump {name}/a.dump --dump-every 20 "
                          f"--save {name}/b.data", ranks=count)
        self.assert_same_files("one", "many")

    def assert_resumes_on(self, ranks, flags, trajectory):
        """Compares a run on one rank with one of four legs, each on its own number of ranks."""
        run = f"{flags} {ANALYSES} --dump-every 20"
        self.run_into("whole", f"{run} --steps 120 --dump whole/{trajectory}")
        self.run_into("cut", f"{run} --steps 30 --dump cut/{trajectory}", ranks=ranks[0])
        for steps, count in zip((50, 90, 120), ranks[1:]):
            self.call(f"--out cut --resume --steps {steps}", ranks=count)
        self.assert_same_files("whole", "cut")

    def slabs(self, ranks):
        """For each frame of the last comparison, the slab of each atom by its id. Slabs are
        counted on through the periodic boundary."""
        found = []
        for _, bounds, atoms in frames(self.folder / "many/a.dump"):
            *others, (low, high) = (bounds[k * len(bounds) // 3:][:2] for k in range(3))
            self.assertGreater(high - low, max(b - a for a, b in others))
            found.append({i: math.floor(ranks * (atom["zu"] - low) / (high - low))
                          for i, atom in atoms.items()})
        return found


class Domains(Ranks):
    def test_every_ensemble(self):
        for ranks, flags in ((2, "nve --integrator pefrl"), (3, "langevin"), (2, "nvt"),
                             (3, "npt --pressure 2 --barostat-axes xy,z")):
            with self.subTest(flags):
                self.assert_same_on(ranks, f"{LONG} {ANALYSES} --ensemble {flags}")
                first, *_, last = self.slabs(ranks)
                self.assertNotEqual(first, last)  # so atoms have migrated

    def test_other_policies_and_a_plane(self):
        for flags in (f"{LONG} --precision mixed --mixture kob-andersen --ensemble nvt",
                      f"{LONG} --neighbours cells --layout aos --reducer exact",
                      "--cells 8x5 --dimensions 2 --ensemble npt --pressure 2"):
            with self.subTest(flags):
                self.assert_same_on(2, flags)

    def test_a_triclinic_box_that_is_cut_along_two_axes(self):
        # Four ranks cut the two long axes in half.
        (self.folder / "a.data").write_text(
            data_file((5.5, 8.8, 8.8), lattice((5, 8, 8), 3 * [1.1]), "2.2 -1.1 3.3"))
        self.assert_same_on(4, "--input a.data --ensemble npt --temperature 2 --pressure 3 "
                            + ANALYSES)

    def test_a_minimisation(self):
        self.assert_same_on(2, f"{LONG} --mixture kob-andersen --minimize --minimize-tolerance 0.1 "
                            "--temperature 1", steps=20)

    @needs_potentials
    def test_an_alloy(self):
        self.assert_same_on(3, f"{LONG} --potential {POTENTIALS}/CuNi.eam.alloy --elements Ni,Cu "
                            "--ensemble npt --temperature 2000")

    def test_bonds_and_angles(self):
        (self.folder / "a.data").write_text(chains())
        self.assert_same_on(2, "--input a.data --bond-style fene --angle-style cosine "
                            "--bond-coeffs 30,1.5,1,1;30,1.5,1,1 --angle-coeffs 1 "
                            "--special-bonds 0,0.5,1 --ensemble langevin --temperature 1")

    def test_atoms_that_leave_through_an_open_side(self):
        self.assert_same_on(3, f"{LONG} --open z --temperature 4 --interface-axis z", steps=100)
        self.assertLessEqual({-1, 3}, set(self.slabs(3)[-1].values()))

    def test_ranks_that_are_empty_and_then_get_atoms(self):
        (self.folder / "a.data").write_text(
            data_file((5.5, 5.5, 30), lattice((5, 5, 4), 3 * [1.1])))
        self.assert_same_on(5, f"--input a.data --ensemble nvt --temperature 3 {ANALYSES}",
                            steps=200)
        occupied = [{slab % 5 for slab in frame.values()} for frame in self.slabs(5)]
        self.assertEqual(occupied[0], {0})
        self.assertLessEqual({0, 1, 4}, occupied[-1])
        self.assertNotIn(2, set.union(*occupied))

    def test_domains_thinner_than_the_cutoff(self):
        self.assert_same_on(5, f"{TINY} --ensemble nvt {ANALYSES}")
        _, bounds, _ = next(frames(self.folder / "many/a.dump"))
        self.assertLess((bounds[1] - bounds[0]) / 5, CUTOFF / 2)  # pairs skip two whole domains

    def test_bonds_across_three_domains(self):
        # Chains of four atoms lie along z. Their bonds are longer than a domain is thick.
        positions = lattice((4, 4, 4), (1.5, 1.5, 2))
        bonds = [(i - 1, i) for i in range(64) if i % 4 > 0]
        angles = [(i - 2, i - 1, i) for i in range(64) if i % 4 > 1]
        (self.folder / "a.data").write_text(
            data_file((6, 6, 8), positions, bonds=bonds, angles=angles))
        self.assert_same_on(5, "--input a.data --bond-style harmonic --bond-coeffs 100,2 "
                            "--angle-style cosine --angle-coeffs 5 --ensemble nvt --temperature 1")
        for slab in self.slabs(5):
            self.assertEqual(max(abs(slab[i + 1] - slab[j + 1]) for i, j in bonds), 2)

    def test_a_checkpoint_resumes_on_any_number_of_ranks(self):
        self.assert_resumes_on((3, 2, 1, 2), f"{LONG} --ensemble npt --pressure 2", "a.xyz")

    def test_a_scan_resumes_on_another_number_of_ranks(self):
        run = f"{TINY} --ensemble nvt --density 0.6,0.8 --dump a.dump --dump-every 20"
        self.run_into("whole", f"{run} --steps 60")
        self.run_into("cut", f"{run} --steps 30", ranks=2)
        self.call("--out cut --resume --steps 60", ranks=3)
        self.assert_same_files("whole", "cut")

    def test_a_scan_goes_on_after_an_unstable_point(self):
        for replicas in 1, 2:
            run = f"{TINY} --steps 50 --dt 0.005,0.1 --replicas {replicas} --dump a.dump"
            for ranks in 1, 2:
                self.assertRegex(self.call(f"--out {replicas}-{ranks} {run}", 1, ranks=ranks),
                                 r"dt=0.1: .*at step \d+")
                self.assertEqual([row["dt"] for row in self.table(f"{replicas}-{ranks}/scan.csv")],
                                 ["0.005"])
            self.assert_same_files(f"{replicas}-1", f"{replicas}-2")


class Replicas(Ranks):
    def test_ranks_share_the_replicas(self):
        self.assert_same_on(2, f"{TINY} --replicas 3 --ensemble npt --pressure 2 {ANALYSES}")

    def test_ranks_pool_their_doubts_about_a_result(self):
        self.assert_same_on(2, f"{TINY} --replicas 3 --ensemble nvt --density 1.2 "
                            "--temperature 0.3 --warmup 200 --analyse diffusion,viscosity",
                            steps=800)
        self.assertIn("no fluid", self.summary("many")["results"]["viscosity"]["reason"])

    def test_fewer_replicas_than_ranks(self):
        self.assert_same_on(3, f"{TINY} --replicas 2 --ensemble langevin {ANALYSES}")

    def test_a_checkpoint_resumes_however_the_work_is_shared(self):
        self.assert_resumes_on((2, 3, 2, 1), f"{TINY} --replicas 2 --ensemble nvt", "a.dump")


class Failures(Ranks):
    def assert_fails(self, flags, pattern, status=1, ranks=2):
        """All ranks end, and one of them says why."""
        text = self.call(flags, status, ranks=ranks)
        self.assertRegex(text, pattern)
        self.assertEqual(text.count("ergodyn-md: "), 1, text)
        self.assertNotIn("MPI_ABORT", text)

    def test_a_blow_up(self):
        self.assert_fails(f"{LONG} --dt 0.1", r"at step \d+ .* atom \d+", ranks=3)

    def test_a_blow_up_on_the_second_rank_alone(self):
        (self.folder / "a.data").write_text(data_file(
            (6, 6, 30), [(3, 3, 25), (3, 3, 25.4), (3, 3, 5), (3, 3, 6.1)]))
        self.assert_fails("--input a.data --quiet --max-drift inf",
                          r"at step \d+ atom [12] blows up.* atom [12] is")

    def test_a_trajectory_that_cannot_be_written(self):
        # With replicas, the file is that of the second rank.
        for flags, name in ("", "a.dump"), ("--replicas 2", "a-1.dump"):
            with self.subTest(flags):
                run = f"{TINY} {flags} --dump-every 10 --overwrite"
                self.run_into("run", f"{run} --steps 20 --dump a.dump")
                checkpoint = self.read("run/checkpoint.h5")
                (self.folder / name).unlink()
                (self.folder / name).symlink_to(self.folder / "missing/a.dump")
                self.assert_fails("--out run --resume --steps 40", name)
                self.assertEqual(self.read("run/checkpoint.h5"), checkpoint)
                (self.folder / name).unlink()

    def test_a_trajectory_that_outgrows_the_disk(self):
        limit = "prlimit --fsize=5000000"  # MPI's own files of shared memory fit
        for flags in "", "--replicas 2":
            with self.subTest(flags):
                text = self.call(f"{TINY} {flags} --steps 2000 --dump a.dump --dump-every 1", 1,
                                 ranks=2, wrapper=limit)
                self.assertRegex(text, r"\.dump.*File too large")

    def test_bad_input(self):
        (self.folder / "a-1.xyz").write_text("mine")
        self.assert_fails(f"{TINY} --replicas 2 --dump a.xyz", "a-1.xyz exists", status=2)
        self.assert_fails("--input none.data", "No such file", status=2)


if __name__ == "__main__":
    unittest.main()
