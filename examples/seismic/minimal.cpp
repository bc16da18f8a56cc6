// A strike-slip earthquake under a soft layer, recorded 10 km away.
#include <ergodyn/seismic.hpp>

#include <iostream>

using namespace ergodyn;

using Space = Kokkos::DefaultExecutionSpace;

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);

  const Earth earth = Earth::layered({{.top = 0, .rock = {.vp = 4000, .vs = 2000, .density = 2600}},
                                      {.top = 1000, .rock = {6000, 3464, 2700}}});
  const Sources quake{{{.at = {2000, 2000, 2000}, .moment = double_couple(1e18, 0, 90, 0)}},
                      {Pulse::gaussian(0.5)}};

  Seismic<Space> model(Space{}, {.size = {10000, 12000, 5000}, .spacing = 250}, earth, quake,
                       {{8000, 10000, 0}});
  model.advance(model.steps_for(10));
  const Seismograms recorded = model.take_seismograms();

  for (Index k = 0; k < recorded.samples; k += 20)
    std::cout << recorded.time(k) << " s: " << recorded(k, 0, 0) << " m/s to the north\n";
}
