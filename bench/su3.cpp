// Benchmarks SU(3) at β = 6; gauge.hpp has the cases.
#include <ergodyn/su3.hpp>

#include "gauge.hpp"

int main(int argc, char** argv) {
  using namespace ergodyn;
  using bench::Space;
  constexpr double beta = 6;
  const Index side = is_cpu<Space> ? 16 : 48;
  for (const Index l : {side / 2, side, side * 7 / 4}) {
    bench::add_gauge_model<Su3<Space, Precision<float>>>("float", l, beta);
    bench::add_gauge_model<Su3<Space>>("double", l, beta);
  }
  for (const int count : {1, 40}) bench::add_gauge_batch<Su3<Space>>("double", count, beta);
  return bench::run(argc, argv);
}
