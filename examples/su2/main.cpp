// ergodyn-su2: SU(2) or U(1) lattice gauge theory, with the driver in ../gauge.
#include <ergodyn/su2.hpp>

#include "../gauge/models.hpp"

int main(int argc, char** argv) {
  using namespace gauge_driver;
  const GaugeProgram su2{
      .name = "ergodyn-su2",
      .about = "SU(2) and U(1) lattice gauge theory with the Wilson action, S = beta sum (1 - P).",
      .examples =
          "  ergodyn-su2 --size 8x8x8x8 --beta 0.2:4:20 --sweeps 200 --out curve --plot\n"
          "  ergodyn-su2 --beta 2.3 --start both --sweeps 100 --plot\n"
          "  ergodyn-su2 --size 12x12x12x12 --overrelax 3 --wilson-loops 5 --smear 10 --multihit "
          "--plot\n"
          "  ergodyn-su2 --overrelax 3 --save-every 10 --out chain\n"
          "  ergodyn-su2 --load chain/ensemble/*.ildg --flow-time auto --plot\n"
          "  ergodyn-su2 --load field.ildg --sweeps 0 --save field.nersc\n",
      .beta = 2.3,
      .groups = {{"su2", "SU(2)", 2, model_type<Su2Group>},
                 {"u1", "U(1)", 0, model_type<U1Group>}}};
  return gauge_driver::main(su2, argc, argv);
}
