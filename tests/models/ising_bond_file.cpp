// Tests the reader of an Ising glass's bond files.
#include <ergodyn/ising_glass.hpp>

#include "../support/catch.hpp"
#include "../support/folder.hpp"

using namespace ergodyn;

TEST_CASE("a bond file is read as people write it, or refused by its line", "[ising]") {
  const TemporaryFolder folder;
  const auto read = [&](const std::string& text,
                        const IsingParameters<>& lattice = {.size = {4, 2}}) {
    return read_ising_bonds(folder.write("bonds.txt", text), lattice);
  };
  std::vector<double> expected(16);
  expected[0] = 0.5;
  expected[6] = -2;
  for (const char* text :
       {"0 1 0.5\n3 0 -2\n", "\xef\xbb\xbfi,j,J\r\n1,0,.5\r\n\r\n0,3,-2e0\r\n",
        "Sample 7 of the study\n# J i j\n0.5 0 1 # strong\n-2 0 3", "I;J;J\n0;1;0,5\n0;3;-2\n",
        ",i,j,J\n0,0.0,1.0,0.5\n1,3.0,0.0,-2.0\n", "weight\tsource\ttarget\n0.5\t0\t1\n-2\t0\t3\n"})
    CHECK(read(text) == expected);
  const std::vector<double> twice = read("0 4 1\n4 0 3\n");
  CHECK(twice[1] + twice[9] == 4);
  CHECK(read("0 5 3\n", {.size = {4, 4}, .geometry = IsingGeometry::triangular})[2] == 3);

  for (const auto& refusal : std::map<std::string, std::string>{
           {"0 1 1\n# more\n0 5 1\n", "line 3: the pair 0 and 5 is no bond"},
           {"2 2 1\n", "line 1: the pair 2 and 2"},
           {"0 1 1\n1 0 1\n", "line 2: the bond between 1 and 0 is already on line 1"},
           {"0 4 1\n0 4 1\n0 4 1\n", "line 3: the bond"},
           {"7 8 1\n", "from 0 to 7"},
           {"0.5 1 1\n", "i is 0.5"},
           {"0 1 nan\n", "not a finite number"},
           {"O 1 1\n1 2 1\n", "line 1: i is 'O'"},
           {"8 2\n0 1 1\n", "line 1: it has 2 values"},
           {"i j J\n", "no rows"}})
    CHECK_ERROR(InputError, refusal.second, read(refusal.first));
  CHECK_ERROR(InputError, "no bond of the open lattice",
              read("0 3 1\n", {.size = {4, 2}, .boundary = IsingBoundary::open}));
}
