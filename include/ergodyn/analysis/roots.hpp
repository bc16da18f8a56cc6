#pragma once

namespace ergodyn {

/// The least x in (low, high], to the last bit, at which `reached(x)` holds. It must be false up to
/// some point and true from there on.
template <class Predicate>
double bisect(double low, double high, const Predicate& reached) {
  for (double middle = (low + high) / 2; low < middle && middle < high; middle = (low + high) / 2) {
    (reached(middle) ? high : low) = middle;
  }
  return high;
}

}  // namespace ergodyn
