"""Starts ranks.cpp under MPI."""
import unittest

from harness import DriverTest, needs_mpi


@needs_mpi
class Ranks(DriverTest):
    program = "ergodyn-rank-tests"

    def test_on_two_to_four_ranks(self):
        for ranks in (2, 3, 4):
            with self.subTest(ranks):
                text = self.call("", ranks=ranks, threads=1)
                self.assertEqual(text.count("All tests passed"), ranks, text)


if __name__ == "__main__":
    unittest.main()
