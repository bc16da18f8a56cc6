// The accuracy of the elementary functions of core/math.hpp and core/angle.hpp, against the C
// library.
#include <ergodyn/core/angle.hpp>
#include <ergodyn/primitives/buffer.hpp>

#include "../support/spaces.hpp"

using namespace ergodyn;

namespace {

template <class Real>
struct Functions {
  const double* x;
  Array<double, 4>* out;
  KOKKOS_FUNCTION void operator()(Index i) const {
    const Phase<Real> phase = math::sincos(static_cast<Real>(x[i]));
    out[i] = {phase.cos, phase.sin, math::wrap_angle(static_cast<Real>(x[i])),
              math::log(math::abs(x[i]))};
  }
};

template <class Real, class Space>
std::vector<Array<double, 4>> evaluate(const std::vector<double>& x) {
  const Space space;
  const auto in = to_buffer(space, "x", x);
  const auto out = zeros<Array<double, 4>>(space, "out", std::ssize(x));
  for_each(space, "functions", std::ssize(x), Functions<Real>{in.data(), out.data()});
  return to_vector(space, out);
}

template <class Real, class Space>
void check_functions(double limit) {
  const std::vector<double> x = uniform_numbers(20000, limit, 1);
  const auto found = evaluate<Real, Space>(x);
  const auto on_host = evaluate<Real, Oracle>(x);
  const long double epsilon = std::numeric_limits<Real>::epsilon();
  Array<long double, 4> worst{};
  int different = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const long double q = static_cast<Real>(x[i]);
    const long double wrapped = found[i][2];
    const long double log = std::log(std::abs(static_cast<long double>(x[i])));
    const long double errors[] = {found[i][0] - std::cos(q), found[i][1] - std::sin(q),
                                  std::sin(wrapped) * std::cos(q) - std::cos(wrapped) * std::sin(q),
                                  (found[i][3] - log) / log};
    for (int k = 0; k < 4; ++k) {
      worst[k] = std::max(worst[k], std::abs(errors[k]));
      different += found[i][k] != on_host[i][k] ? 1 : 0;
    }
    REQUIRE(std::abs(wrapped) <= math::pi + 2 * epsilon * (limit + 4));
  }
  CAPTURE(limit, sizeof(Real));
  CHECK(worst[0] <= epsilon);
  CHECK(worst[1] <= epsilon);
  CHECK(worst[2] <= 2 * epsilon);
  CHECK(worst[3] <= 2 * 0x1p-52L);
  CHECK(different == 0);
}

}  // namespace

TEST_CASE("exp is within two ulp, and levels off before it would overflow", "[core]") {
  long double worst = 0;
  for (const double limit : {1e-3, 3.0, 700.0}) {
    for (const double x : uniform_numbers(20000, limit, 2))
      worst = std::max(worst, std::abs(math::exp(x) / std::exp(static_cast<long double>(x)) - 1));
  }
  CHECK(worst <= 2 * 0x1p-52L);
  CHECK(math::exp(0) == 1);
  CHECK(math::exp(-1e300) == math::exp(-700));
  CHECK(math::exp(HUGE_VAL) == math::exp(700));

  worst = 0;
  for (const double limit : {1e-3, 3.0, 86.0}) {
    for (const double x : uniform_numbers(20000, limit, 3)) {
      const auto single = static_cast<float>(x);
      worst = std::max(
          worst,
          std::abs(math::exp_float(single) / std::exp(static_cast<long double>(single)) - 1));
    }
  }
  CHECK(worst <= 2 * 0x1p-23L);
  CHECK(math::exp_float(0.F) == 1);
  CHECK(math::exp_float(-HUGE_VALF) == math::exp_float(-86.F));
  CHECK(math::exp_float(1e30F) == math::exp_float(86.F));
}

TEMPLATE_LIST_TEST_CASE(
    "sincos, wrap_angle and log meet their stated accuracy, with the host's bits", "[core]",
    Spaces) {
  for (const double limit : {1e-3, 4.0, 1e4, 1e12}) check_functions<double, TestType>(limit);
  for (const double limit : {1e-3, 4.0, 1e4}) check_functions<float, TestType>(limit);
}

TEST_CASE("root and the logarithm of a float are within two ulp", "[core]") {
  double worst[3] = {};
  for (const double exponent : uniform_numbers(100000, 70, 5)) {
    const double x = std::exp(exponent * std::abs(exponent) / 70);
    const auto single = static_cast<float>(x);
    worst[0] = std::max(worst[0], std::abs(math::inverse_root(x) * std::sqrt(x) - 1) / 0x1p-52);
    worst[1] =
        std::max(worst[1], std::abs(math::root(single) / std::sqrt(double{single}) - 1) / 0x1p-23);
    if (single != 1)
      worst[2] =
          std::max(worst[2], std::abs(math::log(single) / std::log(double{single}) - 1) / 0x1p-23);
  }
  for (const double ulps : worst) CHECK(ulps <= 2);
  CHECK(math::root(0.0) == 0);
  CHECK(math::root(0.0F) == 0);
}

TEST_CASE("NaN and infinity pass through the angle functions as NaN", "[core]") {
  for (const double bad : {std::numeric_limits<double>::infinity(), std::nan("")}) {
    CHECK_FALSE(math::is_finite(bad));
    CHECK(std::isnan(math::sincos(bad).cos));
    CHECK(std::isnan(math::wrap_angle(bad)));
  }
  CHECK(math::is_finite(std::numeric_limits<float>::max()));
}
