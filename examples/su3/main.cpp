// ergodyn-su3: SU(3) lattice gauge theory, with the driver in ../gauge.
#include <ergodyn/su3.hpp>

#include "../gauge/models.hpp"

int main(int argc, char** argv) {
  using namespace gauge_driver;
  const GaugeProgram su3{
      .name = "ergodyn-su3",
      .about = "SU(3) lattice gauge theory with the Wilson action, S = beta sum (1 - P).",
      .examples =
          "  ergodyn-su3 --size 8x8x8x4 --beta 5.5:5.9:9 --sweeps 200 --out deconfine --plot\n"
          "  ergodyn-su3 --algorithm hmc --sweeps 100 --plot\n"
          "  ergodyn-su3 --overrelax 3 --save-every 10 --out chain\n"
          "  ergodyn-su3 --load chain/ensemble/*.ildg --flow-time auto --plot\n"
          "  ergodyn-su3 --load field.ildg --sweeps 0 --save field.nersc\n",
      .beta = 5.7,
      .groups = {{"su3", "SU(3)", 3, model_type<Su3Group>}}};
  return gauge_driver::main(su3, argc, argv);
}
