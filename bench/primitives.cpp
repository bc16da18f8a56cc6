// Times each primitive through its public interface, beside raw CUB and beside plain Kokkos or
// standard-library code where those exist. A benchmark's name is CASE/FORM, in which FORM is
// ergodyn, cub or plain.
#include "primitives/grids.hpp"
#include "primitives/loops.hpp"
#include "primitives/neighbours.hpp"
#include "primitives/sorting.hpp"
#include "primitives/sums.hpp"
#include "primitives/table.hpp"

int main(int argc, char** argv) {
  using namespace ergodyn;
  bench::add_loops();
  bench::add_sums();
  bench::add_sorting();
  bench::add_neighbours();
  bench::add_grids();
  bench::TableReporter table;
  return bench::run(argc, argv, &table);
}
