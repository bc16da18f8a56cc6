// The smallest survey: runs a few water bags, and compares the magnetization at which each settles
// with the prediction of Lynden-Bell's theory.
#include <ergodyn/hmf_study.hpp>

#include <iostream>

using namespace ergodyn;

using Space = Kokkos::DefaultExecutionSpace;

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);

  const BagScan scan{
      .energies = {0.4, 0.55, 0.7}, .magnetizations = {0.3, 0.7}, .particles = {8192}, .time = 400};
  HmfSurvey<Space> survey(Space{}, {.seed = 1}, {scan});
  survey.advance(survey.steps());

  for (const BagRun& run : survey.results()[0].runs) {
    std::cout << "e = " << run.bag.energy << ", M0 = " << run.bag.magnetization
              << ": M = " << run.late_magnetization << ", in theory "
              << lynden_bell(run.bag).magnetization << "; mu2 = " << run.profile.moments[2] << '\n';
  }
}
