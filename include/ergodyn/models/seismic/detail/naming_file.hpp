// Adds a file's name to the errors of code that knows only the file's contents.
#pragma once

#include <ergodyn/core/error.hpp>

namespace ergodyn::detail::seismic {

/// Returns make(). If that throws an InputError, throws it again with `file` before its message.
template <class Make>
auto naming_file(const std::string& file, const Make& make) {
  try {
    return make();
  } catch (const InputError& error) {
    throw InputError(concat(file, ": ", error.what()));
  }
}

}  // namespace ergodyn::detail::seismic
