// Computed numbers in a model's parameters. Their last bits depend on the compiler and the CPU, and
// must not keep a run from being resumed on another machine.
#pragma once

#include <ergodyn/core/detail/hash.hpp>
#include <ergodyn/core/text.hpp>

#include <map>

namespace ergodyn::detail {

/// To ten digits.
inline double without_last_bits(double number) {
  const std::string text = rounded(number, 10);
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// A hash of many such numbers. It is of sums with arbitrary weights, so that it is rounded a few
/// times in all, and not once for each number.
class Fingerprint {
 public:
  /// Those of one `kind` share a sum, so they should share their units.
  [[gnu::noinline]] void add(const char* kind, std::span<const double> numbers) {
    double& sum = sums_[kind];
    for (const double number : numbers) {
      const std::uint64_t weight = scramble(2 * ++count_ + (number < 0 ? 1 : 0)) >> 11U;
      sum += std::abs(number) * (1 + 0x1p-53 * static_cast<double>(weight));
    }
  }
  void add(const char* kind, std::initializer_list<double> numbers) {
    add(kind, std::span(numbers.begin(), numbers.size()));
  }

  std::string text() const {
    Digest digest;
    for (const auto& [kind, sum] : sums_) digest.add({without_last_bits(sum)});
    return digest.text();
  }

 private:
  std::map<std::string, double> sums_;
  std::uint64_t count_ = 0;
};

}  // namespace ergodyn::detail
