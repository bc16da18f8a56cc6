#pragma once

#include <ergodyn/analysis/mean.hpp>
#include <ergodyn/run/model.hpp>
#include <ergodyn/run/options.hpp>

#include <memory>

namespace ergodyn {

/// Any model behind one type, so that a program can choose its policies at run time and compile the
/// run loop once. Given an lvalue it refers to it; given an rvalue it owns it.
class AnyModel {
 public:
  template <class M, std::enable_if_t<!std::same_as<std::remove_cvref_t<M>, AnyModel>, int> = 0>
  explicit AnyModel(M&& model) : model_(std::make_unique<Holder<M>>(std::forward<M>(model))) {
    static_assert(Runnable<std::remove_reference_t<M>>,
                  "ergodyn: a model needs `advance`, `serialize`, `observe` and `describe`");
  }

  void advance(Index steps) { model_->advance(steps); }
  void serialize(Archive& archive) { model_->serialize(archive); }
  std::vector<Observable> observe() { return model_->observe(); }
  Description describe() { return model_->describe(); }
  std::vector<Field> fields() { return model_->fields(); }
  std::map<std::string, double> findings() { return model_->findings(); }
  std::map<std::string, Estimate> estimates() { return model_->estimates(); }
  std::string warning() { return model_->warning(); }
  std::optional<Index> ended_at() { return model_->ended_at(); }
  void open(const RunOptions& options) { model_->open(options); }

 private:
  struct Verbs {
    virtual ~Verbs() = default;
    virtual void advance(Index steps) = 0;
    virtual void serialize(Archive& archive) = 0;
    virtual std::vector<Observable> observe() = 0;
    virtual Description describe() = 0;
    virtual std::vector<Field> fields() = 0;
    virtual std::map<std::string, double> findings() = 0;
    virtual std::map<std::string, Estimate> estimates() = 0;
    virtual std::string warning() = 0;
    virtual std::optional<Index> ended_at() = 0;
    virtual void open(const RunOptions& options) = 0;
  };

  template <class M>
  struct Holder final : Verbs {
    M model;

    explicit Holder(M&& held) : model(std::forward<M>(held)) {}
    void advance(Index steps) override { model.advance(steps); }
    void serialize(Archive& archive) override { model.serialize(archive); }
    std::vector<Observable> observe() override { return model.observe(); }
    Description describe() override { return model.describe(); }
    std::vector<Field> fields() override {
      if constexpr (requires { model.fields(); }) {
        return model.fields();
      } else {
        return {};
      }
    }
    std::map<std::string, double> findings() override {
      if constexpr (requires { model.findings(); }) {
        return model.findings();
      } else {
        return {};
      }
    }
    std::map<std::string, Estimate> estimates() override {
      if constexpr (requires { model.estimates(); }) {
        return model.estimates();
      } else {
        return {};
      }
    }
    std::string warning() override {
      if constexpr (requires { model.warning(); }) {
        return model.warning();
      } else {
        return {};
      }
    }
    std::optional<Index> ended_at() override {
      if constexpr (requires { model.ended_at(); }) {
        return model.ended_at();
      } else {
        return {};
      }
    }
    void open([[maybe_unused]] const RunOptions& options) override {
      if constexpr (requires { model.open(options); }) model.open(options);
    }
  };

  std::unique_ptr<Verbs> model_;
};

}  // namespace ergodyn
