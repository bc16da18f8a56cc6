// A gauge field on the host, and the checks that hold for every gauge group.
#pragma once

#include <ergodyn/engines/gauge/batch.hpp>
#include <ergodyn/run/state_hash.hpp>

#include "spaces.hpp"

namespace ergodyn {

/// A field on the host, where paths are walked link by link.
template <class E>
struct PlainField {
  Box sites{{}, {1, 1, 1, 1}};
  int dimensions;
  std::vector<E> links;

  template <class Model>
  explicit PlainField(const Model& model) : dimensions(static_cast<int>(model.size().size())) {
    for (int axis = 0; axis < dimensions; ++axis)
      sites.size[axis] = static_cast<int>(model.size()[to_size(axis)]);
    for (Index t = 0; t < model.size().back(); ++t) {
      for (const E& link : model.layer(t)) links.push_back(link);
    }
  }

  template <class Model>
  void put(Model& model) const {
    const Index each = std::ssize(links) / model.size().back();
    for (Index t = 0; t < model.size().back(); ++t)
      model.set_layer(t, {links.begin() + t * each, links.begin() + (t + 1) * each});
  }

  Coordinates moved(Coordinates x, int axis, int steps) const {
    x[axis] = detail::wrapped(x[axis] + steps, sites.size[axis]);
    return x;
  }
  E& link(const Coordinates& x, int axis) {
    return links[to_size(dimensions * sites.number_of(x) + axis)];
  }

  /// Each leg is an axis and a number of steps, which may be negative.
  E walk(Coordinates x, std::initializer_list<std::pair<int, int>> legs) {
    E product = E::one();
    for (const auto& [axis, steps] : legs) {
      for (int i = 0; i < std::abs(steps); ++i) {
        const Coordinates next = moved(x, axis, steps > 0 ? 1 : -1);
        product = product * (steps > 0 ? link(x, axis) : link(next, axis).dagger());
        x = next;
      }
    }
    return product;
  }

  template <class Term>
  double mean(const Term& term) {
    double sum = 0;
    for (Index i = 0; i < sites.cells(); ++i) sum += term(sites.at(i));
    return sum / static_cast<double>(sites.cells());
  }
};

/// Each observable is that of a walk on the host, and is gauge invariant.
template <class Group>
void check_observables_in_any_gauge() {
  using Model = GaugeTheory<Fastest, Group>;
  using E = typename Model::Element;
  for (const std::vector<Index>& size : {std::vector<Index>{6, 8}, {8, 6, 6}, {6, 8, 6, 6}}) {
    Model model({}, {.size = size,
                     .beta = 2,
                     .start = GaugeStart::hot,
                     .loops = {3, 2, 0.5, true},
                     .correlator = 3,
                     .flow = {0.1, 0.05}});
    model.advance(3);
    PlainField<E> field(model);
    const int time = field.dimensions - 1;

    const WilsonLoops loops = model.wilson_loops({3});
    for (int r = 1; r <= 3; ++r) {
      for (int t = 1; t <= 3; ++t) {
        double sum = 0;
        for (int axis = 0; axis < time; ++axis)
          sum += field.mean([&](const Coordinates& x) {
            return field.walk(x, {{axis, r}, {time, t}, {axis, -r}, {time, -t}}).trace()[0];
          });
        CHECK(std::abs(loops(r, t) - sum / time) < 1e-13);
      }
    }
    CHECK(std::abs(model.plaquette().time - loops(1, 1)) < 1e-14);
    const auto line = [&](const Coordinates& x) {
      const auto trace = field.walk(x, {{time, field.sites.size[time]}}).trace();
      return std::complex(trace[0], trace[1]);
    };
    const Polyakov polyakov = model.polyakov(2);
    CHECK(std::abs(polyakov.mean.real() -
                   field.mean([&](const Coordinates& x) { return line(x).real(); })) < 1e-13);
    CHECK(std::abs(polyakov.mean.imag() -
                   field.mean([&](const Coordinates& x) { return line(x).imag(); })) < 1e-13);
    double correlation = 0;
    for (int axis = 0; axis < time; ++axis)
      correlation += field.mean([&](const Coordinates& x) {
        return (line(x) * std::conj(line(field.moved(x, axis, 2)))).real();
      });
    CHECK(std::abs(polyakov.correlator[1] - correlation / time) < 1e-13);

    const std::vector<Observable> before = model.observe();
    const double trace = model.plaquette().link_trace;
    PlainField<E> gauge(Model({}, {.size = size, .start = GaugeStart::hot, .seed = 2}));
    for (Index i = 0; i < field.sites.cells(); ++i) {
      const Coordinates x = field.sites.at(i);
      for (int axis = 0; axis <= time; ++axis)
        field.link(x, axis) = gauge.link(x, 0) * field.link(x, axis) *
                              gauge.link(field.moved(x, axis, 1), 0).dagger();
    }
    field.put(model);
    CHECK(std::abs(model.plaquette().link_trace - trace) > 1e-6);
    const std::vector<Observable> after = model.observe();
    for (std::size_t k = 0; k < before.size(); ++k) {
      INFO(before[k].name);
      CHECK(std::abs(after[k].values[0] - before[k].values[0]) < 1e-12);
    }

    const double action = model.plaquette().mean;
    model.overrelax();
    CHECK(std::abs(model.plaquette().mean - action) < 1e-14);
    CHECK(std::abs(model.wilson_loops({2})(2, 2) - loops(2, 2)) > 1e-6);
  }
}

/// A field in float has the observables of the same links in double.
template <class Group>
void check_float_against_double() {
  const GaugeParameters parameters{.size = {6, 4, 4, 4},
                                   .beta = 2,
                                   .overrelax = 1,
                                   .loops = {2, 1, 0.5, true},
                                   .correlator = 1,
                                   .flow = {0.05, 0.05}};
  GaugeTheory<Fastest, Group, Precision<float>> narrow({}, parameters);
  narrow.advance(2);
  GaugeTheory<Fastest, Group> wide({}, parameters);
  const PlainField<typename decltype(narrow)::Element> given(narrow);
  PlainField<typename decltype(wide)::Element> field(wide);
  for (std::size_t i = 0; i < field.links.size(); ++i) {
    for (int n = 0; n < decltype(wide)::Element::reals; ++n)
      field.links[i].x[n] = given.links[i].x[n];
  }
  field.put(wide);

  const std::vector<Observable> found = narrow.observe();
  const std::vector<Observable> expected = wide.observe();
  REQUIRE(found.size() == expected.size());
  CHECK(wide.plaquette().mean < 0.95);  // it has left the cold start
  for (std::size_t k = 0; k < found.size(); ++k) {
    INFO(found[k].name);
    CHECK(std::abs(found[k].values[0] - expected[k].values[0]) < 1e-5);
  }
}

/// Checks the clover on fields of constant flux, with n12 and n34 quanta in the xy and zt planes.
/// `rotation(angle)` is exp(i angle T) for a diagonal generator T, and `trace` is Tr T².
///
/// Such a field has the charge n12 n34 Tr T², and does not flow. The clover takes the sine of each
/// plaquette's angle, for which the expected values allow.
template <class Group, class Rotation>
void check_constant_flux(double trace, double energy_per_trace, const Rotation& rotation) {
  GaugeTheory<Fastest, Group> model({}, {.size = {8, 6, 4, 10}});
  PlainField<typename decltype(model)::Element> field(model);
  const Coordinates& size = field.sites.size;
  for (const auto& [n12, n34] : {std::pair{1, 1}, {2, -1}}) {
    const double flux[] = {2 * math::pi * n12 / (size[0] * size[1]),
                           2 * math::pi * n34 / (size[2] * size[3])};
    for (Index i = 0; i < field.sites.cells(); ++i) {
      const Coordinates x = field.sites.at(i);
      for (const int mu : {0, 2}) {
        field.link(x, mu + 1) = rotation(flux[mu / 2] * x[mu]);
        field.link(x, mu) =
            rotation(x[mu] == size[mu] - 1 ? -flux[mu / 2] * size[mu] * x[mu + 1] : 0);
      }
    }
    field.put(model);
    const FlowPoint end = model.flow_curve({0.04}).back();
    const double sines[] = {std::sin(flux[0]), std::sin(flux[1])};
    CHECK(std::abs(end.charge - trace * n12 * n34 * sines[0] * sines[1] / (flux[0] * flux[1])) <
          1e-11);
    CHECK(std::round(end.charge) == trace * n12 * n34);
    CHECK(std::abs(end.energy -
                   energy_per_trace * trace * (sines[0] * sines[0] + sines[1] * sines[1])) < 1e-13);
  }
}

/// The models of a batch have the links and the observables that they have alone.
template <class Model>
void check_batch() {
  const auto parameters = [](int member) {
    return GaugeParameters{.size = {6, 4, 4, 2},
                           .beta = 1.5 + member,
                           .overrelax = 1,
                           .start = GaugeStart::hot,
                           .loops = {1},
                           .correlator = 1};
  };
  std::vector<std::shared_ptr<Model>> models(3);
  for (int i = 0; i < 3; ++i)
    models[to_size(i)] = std::make_shared<Model>(Fastest{}, parameters(i));
  std::vector<AnyModel> batch = batch_gauge_models(models);
  for (const Index steps : {2, 1}) {
    for (AnyModel& member : batch) {
      member.advance(steps);
      member.observe();
    }
  }
  for (int i = 0; i < 3; ++i) {
    Model alone({}, parameters(i));
    alone.advance(3);
    CHECK(state_hash(batch[to_size(i)]) == state_hash(alone));
    const std::vector<Observable> found = batch[to_size(i)].observe();
    const std::vector<Observable> expected = alone.observe();
    REQUIRE(found.size() == expected.size());
    for (std::size_t k = 0; k < found.size(); ++k) CHECK(found[k].values == expected[k].values);
  }
  models[1]->set_layer(0, models[0]->layer(0));
  CHECK(batch[1].observe()[0].values[0] == models[1]->plaquette().mean);
  batch[0].advance(1);
  CHECK_ERROR(RunError, "must take the same steps", batch[1].observe());
  models[1] = std::make_shared<Model>(Fastest{}, GaugeParameters{.size = {4, 4}});
  CHECK_ERROR(InputError, "the same size", batch_gauge_models(models));
}

}  // namespace ergodyn
