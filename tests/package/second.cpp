#include "second.hpp"

std::string run_ising(const SecondSpace& space, const ergodyn::Communicator& ranks, int rounds,
                      const std::function<void()>& between) {
  ergodyn::Ising<SecondSpace> ising(
      space, {.size = {64, 64}, .temperatures = {2.5}, .seed = 7, .ranks = ranks});
  for (int round = 0; round < rounds; ++round) {
    ising.advance(5);
    between();
  }
  return ergodyn::state_hash(ising);
}

// Links only if ergodyn::hdf5 brings all that the run loop calls.
ergodyn::Report run_any(ergodyn::AnyModel& model) { return ergodyn::run(model, {}); }
