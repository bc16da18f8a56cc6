// A checksum of numbered words that does not depend on the order in which they arrive, so ranks
// can each hash their part. It detects accidents; it is not cryptographic.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

namespace ergodyn::detail {

/// SplitMix64's finaliser (Steele, Lea and Flood, "Fast splittable pseudorandom number
/// generators"). It is a bijection, so one changed word always changes the hash.
constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111eb;
  return x ^ (x >> 31U);
}

/// The sum over `count` words of `width` <= 8 bytes, numbered from `first`, in the array `salt`.
inline std::uint64_t hash_words(std::uint64_t salt, std::uint64_t first, const void* words,
                                std::size_t count, std::size_t width) {
  std::uint64_t hash = 0;
  for (std::size_t i = 0; i < count; ++i) {
    std::uint64_t word = 0;
    std::memcpy(&word, static_cast<const char*>(words) + i * width, width);
    hash += scramble(scramble(salt + (first + i + 1) * 0x9e3779b97f4a7c15) ^ word);
  }
  return hash;
}

inline std::uint64_t hash_text(std::string_view text) {
  return hash_words(0, 0, text.data(), text.size(), 1);
}

[[gnu::noinline]] inline std::string hex(std::uint64_t value) {
  std::string digits(16, '0');
  for (std::size_t i = 16; i-- > 0; value >>= 4U) digits[i] = "0123456789abcdef"[value & 15U];
  return digits;
}

/// The hash of an input that is a sequence of lists of numbers.
class Digest {
 public:
  [[gnu::noinline]] void add(std::span<const double> numbers) {
    for (const double number : numbers) {
      const double plain = number + 0.0;  // without the sign of a zero
      hash_ += hash_words(0, words_++, &plain, 1, sizeof(plain));
    }
    ++words_;  // so that it matters where a list ends
  }
  void add(std::initializer_list<double> numbers) {
    add(std::span(numbers.begin(), numbers.size()));
  }

  std::string text() const { return hex(hash_); }

 private:
  std::uint64_t hash_ = 0;
  std::uint64_t words_ = 0;
};

}  // namespace ergodyn::detail
