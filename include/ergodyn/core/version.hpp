// The version of the library.
#pragma once

/// Everything that the library offers. Names in a namespace `detail` are private.
namespace ergodyn {

/// The library's version. CMake reads it from this line.
inline constexpr const char* version = "0.1.0";

}  // namespace ergodyn
