// Benchmarks SU(2) at β = 2.5; gauge.hpp has the cases.
#include <ergodyn/su2.hpp>

#include "gauge.hpp"

int main(int argc, char** argv) {
  using namespace ergodyn;
  using bench::Space;
  constexpr double beta = 2.5;
  const Index side = is_cpu<Space> ? 32 : 48;
  for (const Index l : {Index{16}, Index{24}, side, side * 7 / 4}) {
    bench::add_gauge_model<Su2<Space, Precision<float>>>("float", l, beta);
    bench::add_gauge_model<Su2<Space>>("double", l, beta);
  }
  bench::add_gauge_model<Su2<Space, Precision<float>, Layout<AoS>>>("float_aos", side, beta);
  for (const int count : {1, 40}) bench::add_gauge_batch<Su2<Space>>("double", count, beta);
  return bench::run(argc, argv);
}
