// Each primitive through its public interface, beside raw CUB and its plain Kokkos or std form
// where it has those. Names are CASE/FORM.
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
