// Compares SU(3)'s arithmetic with plain complex matrices, and its averages with exact and
// published values.
#include <ergodyn/su3.hpp>

#include "../support/averages.hpp"
#include "../support/gauge_field.hpp"
#include "../support/listener.hpp"
#include "../support/user_policies.hpp"

using namespace ergodyn;

namespace {

using Link = Su3Element<double>;
using Matrix = Su3Matrix<double>;

template <class T>
T normal(Index item, double width = 1) {
  Draws<> draws(random_key(3), item);
  return detail::gauge::normal_components<T>(draws).times(width);
}
Link haar(Index item) { return normal<Matrix>(item).reunitarised().reunitarised(); }

double distance(const Matrix& a, const Matrix& b) {
  return std::sqrt(a.plus(-1, b).dot(a.plus(-1, b)));
}

Matrix plain_product(const Matrix& a, const Matrix& b) {
  Matrix product{};
  for (int n = 0; n < 27; ++n) {
    const int i = 6 * (n / 9) + 2 * (n % 3);
    const int j = 6 * (n % 3) + 2 * (n / 3 % 3);
    const auto term = std::complex(a.x[i], a.x[i + 1]) * std::complex(b.x[j], b.x[j + 1]);
    product.x[2 * (n / 3)] += term.real();
    product.x[2 * (n / 3) + 1] += term.imag();
  }
  return product;
}

/// The mean of ⅓ Re Tr U under exp(β × that), by Weyl's integral over the eigenvalues' angles.
double weyl_plaquette(double beta) {
  constexpr int points = 200;
  double sum = 0;
  double weights = 0;
  for (int i = 0; i < points; ++i) {
    for (int j = 0; j < points; ++j) {
      const double a = 2 * math::pi * i / points;
      const double b = 2 * math::pi * j / points;
      const double trace = (std::cos(a) + std::cos(b) + std::cos(a + b)) / 3;
      const double vandermonde = std::sin((a - b) / 2) * std::sin(a + b / 2) * std::sin(b + a / 2);
      const double weight = vandermonde * vandermonde * std::exp(beta * (trace - 1));
      sum += weight * trace;
      weights += weight;
    }
  }
  return sum / weights;
}

template <class Real = double>
Report su3_averages(const GaugeParameters& parameters, Index steps, Index warmup, Index every = 1) {
  Su3<Fastest, Precision<Real>> model({}, parameters);
  return run_model(model, {.steps = warmup + steps, .measure_every = every, .warmup = warmup});
}

}  // namespace

TEST_CASE("SU(3) links multiply, invert and exponentiate as matrices do", "[su3]") {
  const Matrix one = Link::one().staple();
  for (Index i = 0; i < 200; ++i) {
    const Link a = haar(3 * i);
    const Link b = haar(3 * i + 1);
    CHECK(distance((a * b).staple(), plain_product(a.staple(), b.staple())) < 1e-14);
    CHECK(distance(plain_product(a.dagger().staple(), a.staple()), one) < 1e-14);
    CHECK(distance((a.times_dagger(b) * b).staple(), a.staple()) < 1e-14);

    const auto x = normal<Link::Algebra>(3 * i + 2, std::pow(10.0, -0.02 * static_cast<double>(i)));
    const Matrix generator = Matrix::of(x);
    CHECK(std::abs(generator.dot(generator) / x.dot(x) - 1) < 1e-14);
    CHECK(distance(Matrix::of(generator.plus(2, one).algebra()), generator) < 1e-14);
    Matrix series = one;
    for (int n = 60; n > 0; --n) series = one.plus(1.0 / n, plain_product(generator, series));
    CHECK(distance(Link::exp(x).staple(), series) < 1e-12);  // the series loses digits at |x| = 4
  }
}

TEST_CASE("the projection onto SU(3) is the polar one, and gauge covariant", "[su3]") {
  for (Index i = 0; i < 200; ++i) {
    const Link u = haar(4 * i);
    const auto m = normal<Matrix>(4 * i + 1);
    CHECK(distance((m.times_dagger(m) * u.staple()).unit().staple(), u.staple()) < 1e-9);
    const Link left = haar(4 * i + 2);
    const Link right = haar(4 * i + 3);
    CHECK(distance((left.staple() * m * right.staple()).unit().staple(),
                   (left * m.unit() * right).staple()) < 1e-12);
  }
  CHECK(Matrix{}.unit().trace()[0] == 1);
}

TEST_CASE("the mean of an SU(3) link is that of direct integration", "[su3]") {
  CHECK(std::abs(weyl_plaquette(2) - 0.1286277853) < 1e-10);
  CHECK(std::abs(weyl_plaquette(6) - 0.4225317396) < 1e-10);
  const Matrix one = Link::one().staple();
  for (const double beta : {0.0, 1e-3, 2.0, 6.0, 30.0, 120.0, 590.0}) {
    INFO("beta " << beta);
    CHECK(distance(one.mean_link(beta), one.times(weyl_plaquette(beta))) < 1e-11);
  }
  CHECK(std::isnan(one.mean_link(1e6).x[0]));

  // For a general matrix, by reweighting links from the Haar measure.
  constexpr Index samples = 200000;
  const auto w = normal<Matrix>(samples);
  Matrix sum{};
  double weights = 0;
  double squares = 0;
  for (Index i = 0; i < samples; ++i) {
    const Matrix u = haar(i).staple();
    const double weight = std::exp(2 * u.dot(w));
    sum = sum.plus(weight, u);
    weights += weight;
    squares += weight * weight;
  }
  const double error = std::sqrt(squares) / weights;  // of a mean of matrices of norm 1
  CHECK(error < 0.01);
  CHECK(distance(w.mean_link(2), sum.times(1 / weights)) < 2 * error);
}

TEST_CASE("a hot start of SU(3) has the moments of the Haar measure", "[su3]") {
  const PlainField<Link> field(Su3<Fastest>({}, {.size = {200, 200}, .start = GaugeStart::hot}));
  const auto count = static_cast<double>(field.links.size());
  double square = 0;
  double cube = 0;
  for (const Link& link : field.links) {
    const auto trace = 3.0 * std::complex(link.trace()[0], link.trace()[1]);
    square += std::norm(trace) / count;
    cube += (trace * trace * trace).real() / count;
  }
  // Their variances are 1 and 4.5.
  CHECK(std::abs(square - 1) < 4 * std::sqrt(1 / count));
  CHECK(std::abs(cube - 1) < 4 * std::sqrt(4.5 / count));
}

TEST_CASE("SU(3) in two dimensions has the exact plaquette and area law", "[su3][long]") {
  for (const double beta : {0.0, 2.0, 6.0}) {
    const double exact = weyl_plaquette(beta);
    const GaugeParameters parameters{
        .size = {18, 14}, .beta = beta, .overrelax = 1, .loops = {.size = 2, .multihit = beta > 3}};
    for (const Report& report :
         {su3_averages(parameters, 800, 20), su3_averages<float>(parameters, 800, 20)}) {
      INFO("beta " << beta);
      CHECK(std::abs(report.description.exact.at("plaquette") - exact) < 1e-12);
      check_result(report, "plaquette", exact, 0.001);
      check_result(report, "wilson_2_1", std::pow(exact, 2), 0.001);
      check_result(report, "wilson_2_2", std::pow(exact, 4), 0.001);
    }
  }
}

// The published value is that of large lattices.
TEST_CASE("SU(3) on 8^4 has the published plaquette", "[su3][long]") {
  const GaugeParameters parameters{.size = {8, 8, 8, 8}, .beta = 5.7, .overrelax = 1};
  check_result(su3_averages<float>(parameters, 250, 80), "plaquette", 0.54920, 1e-3, 3e-5);
}

TEST_CASE("each SU(3) observable is that of a walk on the host, in any gauge", "[su3]") {
  check_observables_in_any_gauge<Su3Group>();
  check_float_against_double<Su3Group>();
}

TEST_CASE("a constant flux in SU(3) has its known topological charge", "[su3]") {
  check_constant_flux<Su3Group>(2, 1, [](double angle) {  // T = diag(1, 0, −1)
    return Link{{std::cos(angle), std::sin(angle), 0, 0, 0, 0, 0, 0, 1}};
  });
}

TEST_CASE("a weak SU(3) wave flows as the heat equation says, to third order", "[su3]") {
  Su3<Fastest> model({}, {.size = {8, 2, 2, 2}});
  PlainField<Link> field(model);
  const double k = 2 * math::pi / 8;
  const auto polarisation = normal<Link::Algebra>(0, 1e-4);
  for (Index i = 0; i < field.sites.cells(); ++i)
    field.link(field.sites.at(i), 2) =
        Link::exp(polarisation.times(std::cos(k * field.sites.at(i)[0])));
  field.put(model);
  // E = −Tr F², and the clover takes the central difference.
  const double expected = 3 * polarisation.dot(polarisation) * std::pow(std::sin(k), 2) / 2 *
                          std::exp(-2 * (2 - 2 * std::cos(k)) * 0.5);
  CHECK(std::abs(model.flow({0.5, 0.01}).back() / expected - 1) < 1e-5);

  Su3<Fastest> rough({}, {.size = {4, 4, 4, 4}, .beta = 5.7, .start = GaugeStart::hot});
  rough.advance(5);
  const auto energy = [&](double step) { return rough.flow({0.2, step}).back(); };
  CHECK(std::abs(std::log2((energy(0.01) - energy(0.005)) / (energy(0.005) - energy(0.0025))) - 3) <
        0.2);
}

TEMPLATE_LIST_TEST_CASE("no SU(3) result depends on the backend, the layout or a pause",
                        "[su3][bits]", Spaces) {
  for (const std::vector<Index>& size : {std::vector<Index>{34, 6}, {6, 10, 4}, {6, 4, 14, 4}}) {
    for (const GaugeAlgorithm algorithm : {GaugeAlgorithm::heat_bath, GaugeAlgorithm::hmc}) {
      const GaugeParameters parameters{.size = size,
                                       .beta = 4,
                                       .overrelax = 1,
                                       .start = GaugeStart::hot,
                                       .loops = {2, 1, 0.5, true},
                                       .flow = {0.02},
                                       .algorithm = algorithm};
      Su3<TestType, Layout<Padded>> model({}, parameters);
      Su3<Oracle> oracle({}, parameters);
      model.advance(1);
      const std::vector<Observable> found = model.observe();
      oracle.advance(1);
      const std::vector<Observable> expected = oracle.observe();
      for (std::size_t k = 0; k < found.size(); ++k) {
        INFO(found[k].name);
        CHECK(found[k].values == expected[k].values);
      }
      model.advance(1);
      model.advance(1);
      oracle.advance(2);
      CHECK(state_hash(model) == state_hash(oracle));
    }
  }
}

TEST_CASE("each SU(3) field of a batch has the bits that it has alone", "[su3][bits]") {
  check_batch<Su3<Fastest>>();
}

TEST_CASE("SU(3) links stay in the group in float, and others are refused", "[su3]") {
  Su3<Fastest, Precision<float>> model({}, {.size = {2, 2}, .start = GaugeStart::hot});
  for (int sweep = 0; sweep < 20000; ++sweep) model.overrelax();
  auto links = model.layer(0);
  for (const auto& link : links) CHECK(link.deviation() < 5e-7F);
  links[1].x[7] += 0.01F;
  CHECK_ERROR(InputError, "it must be unitary", model.set_layer(0, links));
}

#ifdef KOKKOS_ENABLE_CUDA
TEST_CASE("both colours of SU(3) in one launch give the bits of the host", "[su3][large]") {
  // Only a field that outgrows the cache goes that way. In float, a site has 192 bytes.
  const int cache = detail::cuda::attribute(Kokkos::Cuda{}, cudaDevAttrL2CacheSize);
  const GaugeParameters parameters{.size = {34, 30, 26, 2 * (cache / (2 * 34 * 30 * 26 * 192) + 2)},
                                   .beta = 6,
                                   .overrelax = 1,
                                   .start = GaugeStart::hot};
  Su3<Kokkos::Cuda, Precision<float>> gpu({}, parameters);
  Su3<Oracle, Precision<float>> host({}, parameters);
  const Listener listener;
  gpu.advance(1);
  CHECK(events.labels.at(0).ends_with("both_colours"));
  host.advance(1);
  CHECK(state_hash(gpu) == state_hash(host));
}

TEST_CASE("SU(3) on 32^4 has the published plaquette, in both precisions", "[su3][large]") {
  const GaugeParameters parameters{.size = {32, 32, 32, 32}, .beta = 6, .overrelax = 1};
  check_result(su3_averages(parameters, 600, 200), "plaquette", 0.59368, 2e-5, 2e-5);
  check_result(su3_averages<float>(parameters, 600, 200), "plaquette", 0.59368, 2e-5, 2e-5);
}
#endif
