// Declares a model's parameters once. A struct of parameters lists its fields in a function
// `declare()`, each with its name, help, unit and valid range; the default is the field's own
// initialiser. The range check, the entries of summary.json, the comparison on resuming and a
// driver's flags all follow from that list.
#pragma once

#include <ergodyn/core/vector.hpp>
#include <ergodyn/io/text.hpp>
#include <ergodyn/policies/integrator.hpp>
#include <ergodyn/run/model.hpp>

#include <algorithm>
#include <limits>
#include <optional>
#include <span>

namespace ergodyn {

/// The kinds of value that a parameter may have.
enum class ParameterKind {
  boolean,  ///< true or false; its flag is a switch
  integer,  ///< a whole number, which may be written 1e6
  real,     ///< a finite number
  shape,    ///< whole numbers with an x between them, as in 300x200
  word,     ///< any text, or one of a list of names
};

/// Converts a field of type `T` to and from the text that a user types. It is defined for `bool`,
/// numbers, enumerations, `std::string`, `std::vector<Index>` (a shape), `Vector3`, `Scheme`, and
/// `std::optional` of those. Specialise it, with the same three members, for a type of your own.
template <class T>
struct ParameterText {
  /// The kind of value that the text holds.
  static constexpr ParameterKind kind = std::same_as<T, bool>    ? ParameterKind::boolean
                                        : std::integral<T>       ? ParameterKind::integer
                                        : std::floating_point<T> ? ParameterKind::real
                                        : std::same_as<T, std::vector<Index>> ? ParameterKind::shape
                                                                              : ParameterKind::word;

  /// Returns the value as text, or an empty text if the field is not set.
  static std::string format(const T& value) {
    if constexpr (std::same_as<T, bool>) {
      return value ? "true" : "false";
    } else if constexpr (std::is_enum_v<T>) {
      return concat(static_cast<int>(value));
    } else if constexpr (kind == ParameterKind::shape) {
      return join(value, "x");
    } else if constexpr (std::same_as<T, Scheme>) {
      return value.identity();
    } else {
      return concat(value);
    }
  }

  /// Returns the value that `text` spells. Throws an InputError, which starts with the parameter's
  /// `name`, if it spells none.
  static T parse([[maybe_unused]] std::string_view name, std::string_view text) {
    if constexpr (std::same_as<T, bool>) {
      return text == "true";
    } else if constexpr (std::same_as<T, std::uint64_t>) {
      T value = 0;  // all 64 bits of a seed count, and a double would lose some
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
      if (error == std::errc{} && end == text.data() + text.size()) return value;
      const double number = parse_number(text).value_or(-1);
      require(number >= 0 && number < 0x1p53 && number == std::floor(number), name, " is '", text,
              "'; it must be a whole number from 0 to 2^64 - 1");
      return static_cast<T>(number);
    } else if constexpr (std::integral<T>) {
      const Index count = parse_count(name, text);
      require_within<Index>(name, count, std::numeric_limits<T>::min(),
                            std::numeric_limits<T>::max());
      return static_cast<T>(count);
    } else if constexpr (std::is_enum_v<T>) {
      return static_cast<T>(parse_count(name, text));
    } else if constexpr (std::floating_point<T>) {
      const std::optional<double> number = parse_number(text);
      require(number.has_value(), name, " is '", text, "'; it must be one number");
      return static_cast<T>(*number);
    } else if constexpr (kind == ParameterKind::shape) {
      T sides;
      const std::string lower = lower_case(text);
      for (const std::string_view side : split(lower, 'x'))
        sides.push_back(parse_count(concat("a side of ", name), side));
      return sides;
    } else if constexpr (std::same_as<T, Scheme>) {
      return Scheme::named(std::string(text));
    } else {
      return T(text);
    }
  }
};

/// An optional field has no default of its own: the model derives one if the field is not set.
template <class T>
struct ParameterText<std::optional<T>> {
  /// The kind of `T`.
  static constexpr ParameterKind kind = ParameterText<T>::kind;

  /// Returns the value as text, or an empty text if there is none.
  static std::string format(const std::optional<T>& value) {
    return value ? ParameterText<T>::format(*value) : std::string();
  }

  /// Returns the value that `text` spells, as for `T`.
  static std::optional<T> parse(std::string_view name, std::string_view text) {
    return ParameterText<T>::parse(name, text);
  }
};

/// A parameter of three numbers, such as a position, is written "x,y,z".
template <>
struct ParameterText<Vector3> {
  /// The summary holds it as text.
  static constexpr ParameterKind kind = ParameterKind::word;

  /// Returns the three numbers, with commas between them.
  static std::string format(const Vector3& value) { return join(value.values, ","); }

  /// Throws an InputError unless `text` is three finite numbers, with commas between them.
  static Vector3 parse(std::string_view name, std::string_view text) {
    const auto parts = split(text, ',');
    require(parts.size() == 3, name, " takes 3 numbers, with commas between them");
    return {parse_finite(name, trimmed(parts[0])), parse_finite(name, trimmed(parts[1])),
            parse_finite(name, trimmed(parts[2]))};
  }
};

/// One parameter of a model: a reference to its field, with its name, help, unit and valid range.
///
/// ~~~
/// struct Parameters {
///   double dt = 0.1;
///   std::vector<Parameter> declare() {
///     return {Parameter("dt", dt, "the time step").unit("seconds").above(0).scanned()};
///   }
/// };
/// ~~~
///
/// The texts and the list of names must outlive it, as string literals do.
class Parameter {
 public:
  /// Declares `field`. The `name`, in snake_case, is its key in summary.json and in checkpoints;
  /// the flag has the same name with dashes.
  template <class T>
  Parameter(const char* name, T& field, const char* help)
      : name_(name),
        help_(help),
        field_(static_cast<void*>(&field)),
        kind_(ParameterText<T>::kind),
        holds_text_(std::is_convertible_v<std::string, T>),
        format_(format_field<T>),
        parse_(parse_field<T>) {}

  /// Names the unit, for the help.
  Parameter& unit(const char* text) { return with(unit_, text); }

  /// Allows values from `low` to `high`, both included. A shape's range applies to each side.
  Parameter& between(double low, double high) { return at_least(low).with(high_, high); }
  /// Allows `low` and greater values.
  Parameter& at_least(double low) { return with(low_, low); }
  /// Allows only values greater than `low`.
  Parameter& above(double low) { return at_least(low).with(excludes_low_, true); }
  /// Allows only values less than `high`.
  Parameter& below(double high) { return with(high_, high).with(excludes_high_, true); }
  /// Names the values of an enumeration, in the order of its enumerators, which count from 0;
  /// or lists the values that a string may have.
  Parameter& one_of(std::span<const char* const> names) { return with(names_, names); }
  /// Lets a real number also be given as `word`, such as "auto", which the field holds as infinity.
  Parameter& or_infinite(const char* word) { return with(infinite_, word); }

  /// Lets the flag of a number or a shape take a list or a range, which makes the run a scan.
  Parameter& scanned() { return with(scanned_, true); }
  /// Marks a setting: it is in the summary, but a resumed run may change it.
  Parameter& setting() { return with(setting_, true); }
  /// Leaves the parameter out of the summary and of the comparison on resuming, for a model that
  /// records it in another form.
  Parameter& unrecorded() { return with(recorded_, false); }
  /// Gives the parameter no flag, for a driver that sets it by other means.
  Parameter& without_flag() { return with(has_flag_, false); }
  /// Unless `condition` holds, the run does not use the parameter, so it is not checked, recorded
  /// or scanned. It keeps its flag. Declare it after the parameters that the condition reads.
  Parameter& used_if(bool condition) { return with(used_, condition); }

  /// The key in summary.json, and the name of the scan axis.
  const char* name() const { return name_; }
  /// The flag's name, without its leading dashes. Error messages use it too.
  std::string flag_name() const {
    std::string text = name_;
    std::replace(text.begin(), text.end(), '_', '-');
    return text;
  }
  /// The kind of the field's value.
  ParameterKind kind() const { return kind_; }
  /// The names that `one_of` gave, or none.
  std::span<const char* const> names() const { return names_; }
  /// Whether a driver gives the parameter a flag.
  bool has_flag() const { return has_flag_; }
  /// Whether that flag takes several values.
  bool is_scanned() const { return scanned_; }
  /// Whether the run uses the parameter; see `used_if`.
  bool is_used() const { return used_; }

  /// The help, followed by the unit and the range.
  std::string help() const {
    return concat(help_, *unit_ != '\0' ? ", in " : "", unit_, is_bounded() ? "; " : "",
                  is_bounded() ? range_text() : "");
  }

  /// The field's value as a user would type it; empty for an optional field that is not set.
  std::string text() const {
    std::string value = format_(field_);
    if (infinite_ != nullptr && parse_number(value) == HUGE_VAL) return infinite_;
    if (names_.empty() || value.empty() || holds_text_) return value;
    const Index number = parse_count(flag_name(), value);
    require_within<Index>(flag_name(), number, 0, std::ssize(names_) - 1);
    return names_[to_size(number)];
  }

  /// Sets the field from text. Throws an InputError if the text is no value of the field's type;
  /// the range is left to `check`.
  void assign(std::string_view text) const {
    if (is_infinite(text)) return parse_(field_, flag_name(), "inf");
    require(infinite_ == nullptr || std::isfinite(parse_number(text).value_or(NAN)), flag_name(),
            " is '", text, "'; it must be a finite number, or ",
            infinite_ != nullptr ? infinite_ : "");
    // So that the message gives the declared range, and not that of the field's type.
    if (kind_ == ParameterKind::integer && std::abs(parse_number(text).value_or(0)) >= 0x1p31)
      require_in_range(text);
    if (names_.empty()) return parse_(field_, flag_name(), text);
    const auto found = std::find(names_.begin(), names_.end(), text);
    require(found != names_.end(), flag_name(), " is '", text, "'; it must be one of ",
            join(names_, ", "));
    parse_(field_, flag_name(), holds_text_ ? std::string(text) : concat(found - names_.begin()));
  }

  /// Throws an InputError that gives the value and the range, unless the value is in range.
  [[gnu::noinline]] void check() const {
    const std::string value = used_ ? text() : "";
    if (value.empty() || kind_ == ParameterKind::boolean || kind_ == ParameterKind::word) return;
    if (is_infinite(value)) return;
    for (const std::string_view side : split(value, 'x')) require_in_range(side);
  }

  /// Adds the value to the description's parameters, or to its settings, unless it is there
  /// already.
  [[gnu::noinline]] void record(Description& description) const {
    const std::string value = used_ && recorded_ ? text() : "";
    Json::Members& members = setting_ ? description.settings : description.parameters;
    const auto is_this = [&](const auto& member) { return member.first == name_; };
    if (value.empty() || std::any_of(members.begin(), members.end(), is_this)) return;
    const bool quoted =
        kind_ == ParameterKind::shape || kind_ == ParameterKind::word || is_infinite(value);
    members.emplace_back(name_, quoted ? Json(value) : Json::from_text(value));
  }

 private:
  template <class T>
  static std::string format_field(const void* field) {
    return ParameterText<T>::format(*static_cast<const T*>(field));
  }
  template <class T>
  static void parse_field(void* field, std::string_view name, std::string_view text) {
    *static_cast<T*>(field) = ParameterText<T>::parse(name, text);
  }

  template <class T>
  Parameter& with(T& member, T value) {
    member = value;
    return *this;
  }

  void require_in_range(std::string_view text) const {
    const double number = parse_number(text).value_or(NAN);
    require(std::isfinite(number) && (excludes_low_ ? number > low_ : number >= low_) &&
                (excludes_high_ ? number < high_ : number <= high_),
            kind_ == ParameterKind::shape ? "a side of " : "", flag_name(), " is ", text,
            "; it must be ", range_text());
  }

  bool is_infinite(std::string_view text) const {
    return infinite_ != nullptr && text == infinite_;
  }
  bool is_bounded() const { return std::isfinite(low_) || std::isfinite(high_); }

  std::string range_text() const {
    const bool has_low = std::isfinite(low_);
    const bool has_high = std::isfinite(high_);
    if (has_low && has_high && !excludes_low_ && !excludes_high_)
      return concat("from ", low_, " to ", high_);
    std::vector<std::string> limits;
    if (kind_ == ParameterKind::real && !(has_low && has_high)) limits.emplace_back("finite");
    if (has_low) limits.push_back(concat(excludes_low_ ? "above " : "at least ", low_));
    if (has_high) limits.push_back(concat(excludes_high_ ? "below " : "at most ", high_));
    return join(limits, " and ");
  }

  const char* name_;
  const char* help_;
  const char* unit_ = "";
  const char* infinite_ = nullptr;  ///< the word of `or_infinite`
  void* field_;
  ParameterKind kind_;
  bool holds_text_;  ///< so the field stores one of `names_` itself, and not its number
  std::string (*format_)(const void*);
  void (*parse_)(void*, std::string_view, std::string_view);
  std::span<const char* const> names_{};
  double low_ = -HUGE_VAL;
  double high_ = HUGE_VAL;
  bool excludes_low_ = false;
  bool excludes_high_ = false;
  bool scanned_ = false;
  bool setting_ = false;
  bool recorded_ = true;
  bool has_flag_ = true;
  bool used_ = true;
};

/// A struct whose function `declare()` lists its fields as Parameter objects.
template <class T>
concept DeclaredParameters = requires(T parameters) {
  { parameters.declare() } -> std::same_as<std::vector<Parameter>>;
};

/// Throws an InputError that names the first of the `parameters` that is out of its range.
template <DeclaredParameters T>
void check_parameters(const T& parameters) {
  // `declare` is not const because a driver assigns through its list. Here the list is only read.
  for (const Parameter& parameter : const_cast<T&>(parameters).declare()) parameter.check();
}

/// Returns `description` with the `parameters` added, so that the summary lists them and a resumed
/// run must keep them.
template <DeclaredParameters T>
Description with_parameters(Description description, const T& parameters) {
  for (const Parameter& parameter : const_cast<T&>(parameters).declare())
    parameter.record(description);
  return description;
}

}  // namespace ergodyn
