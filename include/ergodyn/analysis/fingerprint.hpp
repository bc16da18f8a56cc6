// Rounding and hashing of computed numbers that go into a model's parameters.
//
// A resume is refused if a parameter has changed. But the last bits of a computed number, such as a
// derived time step or a generated initial condition, depend on the compiler and the CPU. Rounding
// them off lets a run resume on another machine. The cluster and seismic models use this.
#pragma once

#include <ergodyn/core/hash.hpp>
#include <ergodyn/core/text.hpp>

#include <map>

namespace ergodyn::detail {

/// Rounds a number to ten significant digits.
inline double without_last_bits(double number) {
  const std::string text = rounded(number, 10);
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// A hash of many computed numbers that ignores their last bits. It hashes rounded sums with
/// pseudo-random weights. Rounding each number by itself would not do: in a long list, some number
/// would lie on a rounding boundary.
class Fingerprint {
 public:
  /// Adds numbers to the sum named `group`. The numbers of one group should have the same units.
  [[gnu::noinline]] void add(const char* group, std::span<const double> numbers) {
    double& sum = sums_[group];
    for (const double number : numbers) {
      const std::uint64_t weight = scramble(2 * ++count_ + (number < 0 ? 1 : 0)) >> 11U;
      sum += std::abs(number) * (1 + 0x1p-53 * static_cast<double>(weight));
    }
  }
  void add(const char* group, std::initializer_list<double> numbers) {
    add(group, std::span(numbers.begin(), numbers.size()));
  }

  /// The hash, as text.
  std::string text() const {
    Digest digest;
    for (const auto& [group, sum] : sums_) digest.add({without_last_bits(sum)});
    return digest.text();
  }

 private:
  std::map<std::string, double> sums_;
  std::uint64_t count_ = 0;
};

}  // namespace ergodyn::detail
