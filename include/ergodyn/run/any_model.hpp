// AnyModel hides a model's type behind virtual functions, so that the run loop is compiled once and
// not for every model and policy.
#pragma once

#include <ergodyn/run/model_wrapper.hpp>

#include <memory>

namespace ergodyn {
namespace detail {

/// Can be called only with two members of the same class. A class that redefines `observe` must not
/// be measured by the `observe_later` that it inherits.
template <class Class, class First, class Second>
void of_one_class(First Class::*, Second Class::*);

}  // namespace detail

/// A type-erased Runnable model, which lets a program choose its model and policies at run time.
///
/// Each member function forwards to the model's; Runnable describes them. Where the model lacks an
/// optional one, it does nothing, or returns an empty value.
class AnyModel {
 public:
  /// Refers to an lvalue model, which must outlive the AnyModel; takes ownership of an rvalue.
  template <class M, std::enable_if_t<!std::same_as<std::remove_cvref_t<M>, AnyModel>, int> = 0>
  explicit AnyModel(M&& model) : model_(std::make_unique<Holder<M>>(std::forward<M>(model))) {
    static_assert(Runnable<std::remove_reference_t<M>>,
                  "ergodyn: a model needs `advance`, `serialize`, `observe` and `describe`");
  }

  /// Takes `steps` steps.
  void advance(Index steps) { model_->advance(steps); }
  /// Saves, loads or hashes the state.
  void serialize(Archive& archive) { model_->serialize(archive); }
  /// Measures the current state.
  std::vector<Observable> observe() { return model_->observe(); }
  /// Queues a measurement of the current state, or returns an empty function if the model cannot.
  PendingObservation observe_later() { return model_->observe_later(); }
  /// Lets the next observations leave out what is costly to measure, or stops that.
  void skip_costly_measurements(bool skip) { model_->skip_costly_measurements(skip); }
  /// The model's name, parameters and so on.
  Description describe() { return model_->describe(); }
  /// The arrays for fields.h5.
  std::vector<Field> fields() { return model_->fields(); }
  /// Whether the model has a `fields()` function.
  bool has_fields() const { return model_->has_fields(); }
  /// The results that are not computed from a series.
  std::vector<Result> findings() { return model_->findings(); }
  /// Why the results are in doubt, or "".
  std::string warning() { return model_->warning(); }
  /// The model's last step, once it will take no more.
  std::optional<Index> ended_at() { return model_->ended_at(); }
  /// Lets the model open its own files in the run's folder.
  void open(const RunOptions& options) { model_->open(options); }

 private:
  struct Interface {
    virtual ~Interface() = default;
    virtual void advance(Index steps) = 0;
    virtual void serialize(Archive& archive) = 0;
    virtual std::vector<Observable> observe() = 0;
    virtual PendingObservation observe_later() = 0;
    virtual void skip_costly_measurements(bool skip) = 0;
    virtual Description describe() = 0;
    virtual std::vector<Field> fields() = 0;
    virtual bool has_fields() const = 0;
    virtual std::vector<Result> findings() = 0;
    virtual std::string warning() = 0;
    virtual std::optional<Index> ended_at() = 0;
    virtual void open(const RunOptions& options) = 0;
  };

  template <class M>
  struct Holder final : Interface {
    using Model = std::remove_reference_t<M>;
    struct Wrapper : ModelWrapper<M> {
      using ModelWrapper<M>::ModelWrapper;
      using ModelWrapper<M>::model;
    };
    Wrapper model;

    explicit Holder(M&& held) : model(std::forward<M>(held)) {}
    PendingObservation observe_later() override {
      if constexpr (requires { detail::of_one_class(&Model::observe, &Model::observe_later); }) {
        return model.model().observe_later();
      } else {
        return {};
      }
    }
    void advance(Index steps) override { model.advance(steps); }
    void serialize(Archive& archive) override { model.serialize(archive); }
    std::vector<Observable> observe() override { return model.observe(); }
    void skip_costly_measurements(bool skip) override { model.skip_costly_measurements(skip); }
    Description describe() override { return model.describe(); }
    std::vector<Field> fields() override {
      std::vector<Field> all;
      if constexpr (detail::HasFields<M>) all = model.fields();
      return all;
    }
    bool has_fields() const override { return detail::HasFields<M>; }
    std::vector<Result> findings() override { return model.findings(); }
    std::string warning() override { return model.warning(); }
    std::optional<Index> ended_at() override { return model.ended_at(); }
    void open(const RunOptions& options) override { model.open(options); }
  };

  std::unique_ptr<Interface> model_;
};

}  // namespace ergodyn
