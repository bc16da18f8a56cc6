// Links only if every function in these headers is inline.
#include <ergodyn/hmf.hpp>
#include <ergodyn/primitives.hpp>
#include <ergodyn/run.hpp>

ergodyn::Report run_any(ergodyn::AnyModel& model) { return ergodyn::run(model, {}); }
