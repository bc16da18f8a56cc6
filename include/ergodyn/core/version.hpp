// The version of the library.
#pragma once

/// @mainpage
/// The reference of every public name, from the comments in the headers. Start at the namespace
/// ergodyn, or at the list of classes; ergodyn::driver holds the framework for command-line
/// programs. The manual, with its tutorials, is the folder docs/ of the source.

/// Everything that the library offers. Names in a namespace `detail` are private.
namespace ergodyn {

/// The library's version. CMake reads it from this line.
inline constexpr const char* version = "0.1.0";

}  // namespace ergodyn
