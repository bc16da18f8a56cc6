// Files that a driver writes where the user says, and not in the run's folder.
#pragma once

#include "flags.hpp"

namespace ergodyn::driver {

/// Throws an InputError, before a long run and not after, if the file of the flag `output` cannot
/// be written, or would replace that of `input` or anything else that is not this run's.
void check_output(const Flags& flags, const std::string& output, const std::string& input);

}  // namespace ergodyn::driver
