// A 64-bit checksum of arrays, used for state hashes and to detect damaged files.
//
// Each word is mixed with its position in the array, and the results are added modulo 2^64. The
// order of the additions does not matter, so MPI ranks can each hash their part of an array and
// add the results. The checksum detects accidents; it is not cryptographic.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

namespace ergodyn {

/// Formats a hash as 16 lower-case hexadecimal digits, as `state_hash` is printed.
[[gnu::noinline]] inline std::string hex(std::uint64_t value) {
  std::string digits(16, '0');
  for (std::size_t i = 16; i-- > 0; value >>= 4U) digits[i] = "0123456789abcdef"[value & 15U];
  return digits;
}

namespace detail {

/// Mixes the bits of a word with SplitMix64's finaliser (Steele, Lea and Flood, "Fast splittable
/// pseudorandom number generators"). It is a bijection, so one changed word always changes a hash.
constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111eb;
  return x ^ (x >> 31U);
}

/// Hashes `count` words of `width` bytes each (at most 8), which are the elements from position
/// `first` on of some array. `salt` tells different arrays apart.
inline std::uint64_t hash_words(std::uint64_t salt, std::uint64_t first, const void* words,
                                std::size_t count, std::size_t width) {
  constexpr std::uint64_t golden_gamma = 0x9e3779b97f4a7c15;  // SplitMix64's increment
  std::uint64_t hash = 0;
  for (std::size_t i = 0; i < count; ++i) {
    std::uint64_t word = 0;
    std::memcpy(&word, static_cast<const char*>(words) + i * width, width);
    hash += scramble(scramble(salt + (first + i + 1) * golden_gamma) ^ word);
  }
  return hash;
}

/// Hashes a string, with each character as one word.
inline std::uint64_t hash_text(std::string_view text) {
  return hash_words(0, 0, text.data(), text.size(), 1);
}

/// Hashes a sequence of lists of numbers, one list per call of `add`. A model uses it to record a
/// large input, such as a table, among its parameters.
class Digest {
 public:
  [[gnu::noinline]] void add(std::span<const double> numbers) {
    for (const double number : numbers) {
      const double canonical = number + 0.0;  // turns −0 into +0
      hash_ += hash_words(0, position_++, &canonical, 1, sizeof(canonical));
    }
    ++position_;  // leaves a gap, so that the hash depends on where each list ends
  }
  void add(std::initializer_list<double> numbers) {
    add(std::span(numbers.begin(), numbers.size()));
  }

  std::string text() const { return hex(hash_); }

 private:
  std::uint64_t hash_ = 0;
  std::uint64_t position_ = 0;
};

}  // namespace detail

/// Returns a 64-bit hash of the bits and the order of `values`, which are in host memory.
inline std::uint64_t hash_values(std::span<const double> values) {
  return detail::hash_words(0, 0, values.data(), values.size(), sizeof(double));
}

}  // namespace ergodyn
