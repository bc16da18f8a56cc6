// The exceptions that ergodyn throws, and the functions that check input.
#pragma once

#include <ergodyn/core/text.hpp>

#include <stdexcept>

namespace ergodyn {

/// A parameter or an input file is invalid. It is thrown before any work is done, and a driver then
/// exits with status 2.
class InputError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// The input was valid, but the run could not continue. A driver then exits with status 1.
class RunError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A RunError caused by the simulation itself, such as a NaN or a drifting energy. Under MPI, every
/// rank throws it.
class UnstableRun : public RunError {
 public:
  using RunError::RunError;
};

namespace detail {

/// Throws the InputError of `require`. It is out of line, so each check compiles to little code.
[[noreturn, gnu::noinline, gnu::cold]] inline void refuse_with(
    std::initializer_list<TextPiece> message) {
  throw InputError(concat_pieces(message));
}

}  // namespace detail

/// Throws an InputError unless `condition` holds. The message is the `message` pieces, strings or
/// numbers, joined as by `concat`.
template <class... Pieces>
void require(bool condition, const Pieces&... message) {
  if (!condition) detail::refuse_with({detail::TextPiece(message)...});
}

/// Throws an InputError that mentions `name`, unless `low <= value <= high`. NaN always fails.
template <class T>
[[gnu::noinline]] void require_within(std::string_view name, T value, std::type_identity_t<T> low,
                                      std::type_identity_t<T> high) {
  require(value >= low && value <= high, name, " is ", value, "; it must be from ", low, " to ",
          high);
}

/// Throws an InputError that mentions `name`, unless `value` is finite and above zero.
[[gnu::noinline]] inline void require_positive(std::string_view name, double value) {
  require(std::isfinite(value) && value > 0, name, " is ", value,
          "; it must be finite and above 0");
}

}  // namespace ergodyn
