// Fits to detailed stellar models at the landmarks of a star's life, as functions of its mass m.
//
// The zero-age main sequence is from Tout, Pols, Eggleton and Han, "Zero-age main-sequence radii
// and luminosities as analytic functions of mass and metallicity" (1996). The rest is from Hurley,
// Pols and Tout, "Comprehensive analytic formulae for stellar evolution as a function of mass and
// metallicity" (2000), whose numbers the equations and the coefficients a and b have here. The
// models behind the fits end at 100 and at 50 solar masses; heavier stars are extrapolated.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

namespace ergodyn::detail::stellar {

inline constexpr double solar_metallicity = 0.02;
inline constexpr double solar_temperature = 5772;  ///< effective, in K

/// A coefficient of a fit, as a polynomial in ζ = log10(Z / 0.02).
struct Coefficient {
  std::size_t number;
  std::array<double, 6> terms;  ///< from the constant up
};

/// Tout and others' tables 1 (the luminosity: 1 to 7) and 2 (the radius: 8 to 16).
inline constexpr Coefficient zero_age_coefficients[] = {
    {1, {0.39704170, -0.32913574, 0.34776688, 0.37470851, 0.09011915}},
    {2, {8.52762600, -24.41225973, 56.43597107, 37.06152575, 5.45624060}},
    {3, {0.00025546, -0.00123461, -0.00023246, 0.00045519, 0.00016176}},
    {4, {5.43288900, -8.62157806, 13.44202049, 14.51584135, 3.39793084}},
    {5, {5.56357900, -10.32345224, 19.44322980, 18.97361347, 4.16903097}},
    {6, {0.78866060, -2.90870942, 6.54713531, 4.05606657, 0.53287322}},
    {7, {0.00586685, -0.01704237, 0.03872348, 0.02570041, 0.00383376}},
    {8, {1.71535900, 0.62246212, -0.92557761, -1.16996966, -0.30631491}},
    {9, {6.59778800, -0.42450044, -12.13339427, -10.73509484, -2.51487077}},
    {10, {10.08855000, -7.11727086, -31.67119479, -24.24848322, -5.33608972}},
    {11, {1.01249500, 0.32699690, -0.00923418, -0.03876858, -0.00412750}},
    {12, {0.07490166, 0.02410413, 0.07233664, 0.03040467, 0.00197741}},
    {13, {0.01077422}},
    {14, {3.08223400, 0.94472050, -2.15200882, -2.49219496, -0.63848738}},
    {15, {17.84778000, -7.45345690, -48.96066856, -40.05386135, -9.09331816}},
    {16, {0.00022582, -0.00186899, 0.00388783, 0.00142402, -0.00007671}}};

/// From the appendix of Hurley, Pols and Tout.
inline constexpr Coefficient a_coefficients[] = {
    {1, {1593.890, 2053.038, 1231.226, 232.7785}},
    {2, {2706.708, 1483.131, 577.2723, 74.11230}},
    {3, {146.6143, -104.8442, -67.95374, -13.91127}},
    {4, {0.04141960, 0.04564888, 0.02958542, 0.005571483}},
    {5, {0.3426349}},
    {6, {19.49814, 1.758178, -6.008212, -4.470533}},
    {7, {4.903830}},
    {8, {0.05212154, 0.03166411, -0.002750074, -0.002271549}},
    {9, {1.312179, -0.3294936, 0.09231860, 0.02610989}},
    {10, {0.8073972}},
    {11, {1.031538, -0.2434480, 7.732821, 6.460705, 1.374484}},
    {12, {1.043715, -1.577474, -5.168234, -5.596506, -1.299394}},
    {13, {785.9573, -8.542048, -26.42511, -9.585707}},
    {14, {3858.911, 2459.681, -76.30093, -348.6057, -48.61703}},
    {15, {288.8720, 295.2979, 185.0341, 37.97254}},
    {16, {7.196580, 0.5613746, 0.3805871, 0.08398728}},
    {18, {0.2187715, -2.154437, -3.768678, -1.975518, -0.3021475}},
    {19, {1.466440, 1.839725, 6.442199, 4.023635, 0.6957529}},
    {20, {26.52091, 81.78458, 115.6058, 76.33811, 19.50698}},
    {21, {1.472103, -2.947609, -3.312828, -0.9945065}},
    {22, {3.071048, -5.679941, -9.745523, -3.594543}},
    {23, {2.617890, 1.019135, -0.03292551, -0.07445123}},
    {24, {0.01075567, 0.01773287, 0.009610479, 0.001732469}},
    {25, {1.476246, 1.899331, 1.195010, 0.3035051}},
    {26, {5.502535, -0.06601663, 0.09968707, 0.03599801}},
    {27, {95.11033, 68.19618, -10.45625, -14.74939}},
    {28, {31.13458, 10.12033, -4.650511, -2.463185}},
    {29, {1.413057, 0.4578814, -0.06850581, -0.05588658}},
    {30, {39.10862, 51.96646, 22.64970, 2.873680}},
    {31, {4.597479, -0.2855179, 0.2709724}},
    {32, {6.682518, 0.2827718, -0.07294429}}};

/// From the same appendix.
inline constexpr Coefficient b_coefficients[] = {
    {1, {0.397, 0.28826, 0.5293}},
    {4, {0.9960283, 0.8164393, 2.383830, 2.223436, 0.8638115, 0.1231572}},
    {5, {0.2561062, 0.07072646, -0.05444596, -0.05798167, -0.01349129}},
    {6, {1.157338, 1.467883, 4.299661, 3.130500, 0.6992080, 0.01640687}},
    {7, {0.4022765, 0.3050010, 0.9962137, 0.7914079, 0.1728098}},
    {9, {2751.631, 355.7098}},
    {10, {-0.03820831, 0.05872664}},
    {11, {107.1738, -89.70339, -39.49739}},
    {12, {734.8793, -153.1020, -37.93700}},
    {13, {9.219293, -2.005865, -0.5561309}},
    {24, {16.09901, 7.391573, 22.77010, 8.334227}},
    {25, {0.1747500, 0.06271202, -0.02324229, -0.01844559}},
    {27, {2.752869, 0.02729201, 0.4996927, 0.2496551}},
    {28, {3.518506, 1.112440, -0.4556216, -0.2179426}},
    {29, {162.6062, -11.68838, -5.498343}},
    {30, {0.3336833, -0.1458043, -0.02011751}},
    {31, {74.25137, 17.90236, 30.33910, 10.18259}},
    {32, {926.8325, -97.39859, -77.02152, -31.58268}},
    {33, {2.474401, 0.3892972}},
    {34, {11.27018, 1.622158, -1.443664, -0.9474699}},
    {36, {0.1445216, -0.06180219, 0.03093878, 0.01567090}},
    {37, {1.304129, 0.1395919, 0.004142455, -0.009732503}},
    {38, {0.5114149, -0.01160850}},
    {39, {131.4955, 20.09258, -0.5143082, -1.379140}},
    {41, {2.327037, 2.403445, 1.208407, 0.2087263}},
    {42, {1.997378, -0.8126205}},
    {43, {0.1079113, 0.01762409, 0.01096601, 0.003058818}},
    {44, {2.327409, 0.6901582, -0.2158431, -0.1084117}},
    {48, {5.072525, 11.46189, 6.961724, 1.316965}},
    {49, {5.139740}},
    {51, {1.125124, 1.306486, 3.622359, 2.601976, 0.3031270, -0.1343798}},
    {52, {0.3349489, 0.004531269, 0.1131793, 0.2300156, 0.07632745}},
    {53, {1.467794, 2.798142, 9.455580, 8.963904, 3.339719, 0.4426929}},
    {54, {0.4658512, 0.2597451, 0.9048179, 0.7394505, 0.1607092}},
    {55, {1.0422, 0.13156, 0.045}},
    {56, {1.110866, 0.9623856, 2.735487, 2.445602, 0.8826352, 0.1140142}},
    {57, {-0.1584333, -0.1728865, -0.4461431, -0.3925259, -0.1276203, -0.01308728}}};

/// A giant's luminosity as a function of its core's mass: min(B core^q, D core^p), equation 37.
struct CoreLuminosityLaw {
  double b, q, d, p;

  double luminosity(double core) const {
    return std::min(b * std::pow(core, q), d * std::pow(core, p));
  }
  double core(double luminosity) const {
    return std::max(std::pow(luminosity / b, 1 / q), std::pow(luminosity / d, 1 / p));
  }
};

/// The fits at one metallicity. Times are in Myr, and all else is in solar units.
class Landmarks {
 public:
  explicit Landmarks(double metallicity)
      : z_(metallicity),
        zeta_(std::log10(z_ / solar_metallicity)),
        flash_mass_(1.995 + 0.25 * zeta_ + 0.087 * zeta_ * zeta_) {
    for (const Coefficient& row : zero_age_coefficients) c_[row.number] = value_of(row);
    for (const Coefficient& row : a_coefficients) a_[row.number] = value_of(row);
    for (const Coefficient& row : b_coefficients) b_[row.number] = value_of(row);
    const double sigma = std::log10(z_);
    a_[17] = pow(10, std::max({0.097 - 0.1072 * (sigma + 3), 0.097,
                               std::min(0.1461, 0.1461 + 0.1237 * (sigma + 2))}));
    b_[1] = std::min(0.54, b_[1]);
    b_[2] = std::min(std::max(pow(10, -4.6739 - 0.9394 * sigma), -0.04167 + 55.67 * z_),
                     0.4771 - 9329.21 * pow(z_, 2.94));
    b_[3] = pow(10, std::max(-0.1451, -2.2794 - 1.5175 * sigma - 0.254 * sigma * sigma));
    if (z_ > 0.004) b_[3] = std::max(b_[3], 0.7307 + 14265.1 * pow(z_, 3.395));
    b_[26] = 5 - 0.09138012 * pow(z_, -0.3671407);
    const double rho = zeta_ + 1;
    b_[47] = rho * (1.127733 + rho * (0.2344416 - 0.3793726 * rho));
    b_[50] = b_[3] * std::min(0.99164 - 743.123 * pow(z_, 2.83), b_[55]);
  }

  double metallicity() const { return z_; }
  /// Lighter stars ignite helium in a flash, in a degenerate core: equation 2.
  double flash_mass() const { return flash_mass_; }
  /// Heavier stars ignite helium before they reach the giant branch: equation 3.
  double max_giant_branch_mass() const {
    return 13.048 * pow(z_ / solar_metallicity, 0.06) /
           (1 + 0.0012 * pow(solar_metallicity / z_, 1.27));
  }

  double zero_age_luminosity(double m) const {
    return (c_[1] * pow(m, 5.5) + c_[2] * pow(m, 11)) /
           (c_[3] + pow(m, 3) + c_[4] * pow(m, 5) + c_[5] * pow(m, 7) + c_[6] * pow(m, 8) +
            c_[7] * pow(m, 9.5));
  }
  double zero_age_radius(double m) const {
    return (c_[8] * pow(m, 2.5) + c_[9] * pow(m, 6.5) + c_[10] * pow(m, 11) + c_[11] * pow(m, 19) +
            c_[12] * pow(m, 19.5)) /
           (c_[13] + c_[14] * m * m + c_[15] * pow(m, 8.5) + pow(m, 18.5) + c_[16] * pow(m, 19.5));
  }

  /// The age at the base of the giant branch: equation 4.
  double giant_age(double m) const {
    return (a_[1] + a_[2] * pow(m, 4) + a_[3] * pow(m, 5.5) + pow(m, 7)) /
           (a_[4] * m * m + a_[5] * pow(m, 7));
  }
  /// The age at the end of the main sequence: equations 5 to 7.
  double turnoff_age(double m) const {
    const double hook = 1 - 0.01 * std::max(a_[6] / pow(m, a_[7]), a_[8] + a_[9] / pow(m, a_[10]));
    return giant_age(m) * std::max(hook, std::clamp(0.95 - 0.03 * (zeta_ + 0.30103), 0.95, 0.99));
  }
  /// Equation 8.
  double turnoff_luminosity(double m) const {
    return (a_[14] * (a_[11] + a_[12] * m) * pow(m, 3) + a_[13] * pow(m, a_[16] + 1.8)) /
           (a_[14] + a_[15] * pow(m, 5) + pow(m, a_[16]));
  }
  /// Equation 9, whose two branches are joined by a straight line. Outside 0.5 to 100 solar masses,
  /// where it fails, we scale it with the zero-age radius.
  double turnoff_radius(double m) const {
    const double fitted = std::clamp(m, 0.5, 100.0);
    const double low = std::min(fitted, a_[17]);
    const double high = std::max(fitted, a_[17] + 0.1);
    const double radius = std::lerp(
        a_[20] * (a_[18] + a_[19] * pow(low, a_[21])) / (a_[20] + pow(low, a_[22])),
        (-0.08672073 * pow(high, 3) + (a_[23] + a_[24] * pow(high, 1.5)) * pow(high, a_[26])) /
            (a_[25] + pow(high, 5)),
        (fitted - low) / (high - low));
    return zero_age_radius(m) * std::max(radius / zero_age_radius(fitted), 1.5);
  }

  /// The luminosity at the base of the giant branch: equation 10.
  double giant_luminosity(double m) const {
    return (a_[27] * pow(m, a_[31]) + a_[28] * pow(m, 9.301992)) /
           (pow(a_[29], a_[32]) + a_[30] * pow(m, 4.637345) + pow(m, a_[32]));
  }
  /// The radius on the giant branch: equation 46.
  double giant_radius(double m, double luminosity) const {
    return std::min(b_[4] * pow(m, -b_[5]), b_[6] * pow(m, -b_[7])) *
           (pow(luminosity, b_[1]) + b_[2] * pow(luminosity, b_[3]));
  }
  /// The coefficients of equation 37.
  CoreLuminosityLaw core_luminosity_law(double m) const {
    const double heavy = std::clamp((m - flash_mass_) / (2.5 - flash_mass_), 0.0, 1.0);
    const double d0 = 5.37 + 0.135 * zeta_;
    const double above = std::max(m, 2.5);
    const double d1 = std::max({-1.0, 0.975 * d0 - 0.18 * above, 0.5 * d0 - 0.06 * above});
    return {std::max(3e4, 500 + 1.75e4 * pow(m, 0.6)), 3 - heavy, pow(10, std::lerp(d0, d1, heavy)),
            6 - heavy};
  }

  /// The luminosity when helium ignites: equation 49.
  double ignition_luminosity(double m) const {
    return joined(
        m, [&](double x) { return b_[9] * pow(x, b_[10]); },
        [&](double x) {
          return (b_[11] * b_[11] + b_[12] * pow(x, 3.8)) / (b_[13] * b_[13] + x * x);
        });
  }
  /// The helium core when helium ignites: equation 44.
  double ignition_core(double m) const {
    const double light = std::min(m, flash_mass_);
    const double core = core_luminosity_law(light).core(ignition_luminosity(light));
    const double growth = 9.20925e-5 * (pow(m, 5.402216) - pow(light, 5.402216));
    return m < flash_mass_ ? core : std::min(0.95 * agb_core(m), pow(pow(core, 4) + growth, 0.25));
  }
  /// How long helium burns in the core: equation 57, without a light star's dependence on its
  /// envelope.
  double helium_burning_time(double m) const {
    return joined(
        m, [&](double) { return b_[39]; },
        [&](double x) {
          return giant_age(x) * (pow(b_[41] * x, b_[42]) + b_[43] * pow(x, 5)) /
                 (pow(b_[44], 5) + pow(x, 5));
        });
  }
  /// The radius of a massive star that starts to burn helium as a blue supergiant: equation 55.
  double blue_radius(double m) const {
    return (pow(b_[24], b_[28]) * m + pow(b_[25] * m, b_[26]) * pow(m, b_[28])) /
           (pow(b_[27], 2 * b_[28]) + pow(m, b_[28]));
  }
  /// The share of its helium burning that a massive star spends on the way to the red: equation 58.
  double blue_share(double m) const {
    const auto f = [&](double x) {
      const double gap = 1 - blue_radius(x) / agb_radius(x, ignition_luminosity(x));
      return pow(x, b_[48]) * pow(std::max(gap, 1e-12), b_[49]);
    };
    return std::clamp((1 - b_[47]) * f(m) / f(max_giant_branch_mass()), 0.0, 1.0);
  }

  /// The luminosity at the base of the asymptotic giant branch: equation 56.
  double agb_luminosity(double m) const {
    return joined(
        m, [&](double x) { return b_[29] * pow(x, b_[30]); },
        [&](double x) {
          return (pow(b_[31], b_[33]) + b_[32] * pow(x, b_[33] + 1.8)) /
                 (pow(b_[34], b_[33]) + pow(x, b_[33]));
        });
  }
  /// The radius of a red supergiant, or on the asymptotic giant branch: equation 74. We allow no
  /// star to be cooler than 2300 K.
  double agb_radius(double m, double luminosity) const {
    const auto shape = [&](double power) {
      return pow(luminosity, b_[1]) + b_[2] * pow(luminosity, power);
    };
    const double low = std::min(m, flash_mass_ - 0.2);
    const double high = std::max(m, flash_mass_);
    const double radius = std::lerp(
        (b_[56] + b_[57] * low) * shape(b_[3]),
        std::min(b_[51] * pow(high, -b_[52]), b_[53] * pow(high, -b_[54])) * shape(b_[50]),
        (m - low) / (high - low));
    return std::min(radius, std::sqrt(luminosity) * pow(solar_temperature / 2300, 2));
  }
  /// The helium core at the base of the asymptotic giant branch: equation 66.
  double agb_core(double m) const {
    return pow(pow(b_[36], 4) * pow(m, 4 * b_[37]) + pow(b_[38], 4), 0.25);
  }

 private:
  static double pow(double x, double exponent) { return std::pow(x, exponent); }

  double value_of(const Coefficient& coefficient) const {
    double sum = 0;
    for (std::size_t k = coefficient.terms.size(); k-- > 0;)
      sum = sum * zeta_ + coefficient.terms[k];
    return sum;
  }

  /// `heavy(m)` from the flash mass up. Below it `light(m)`, bent to meet `heavy` there.
  template <class Light, class Heavy>
  double joined(double m, const Light& light, const Heavy& heavy) const {
    if (m >= flash_mass_) return heavy(m);
    const double mismatch = light(flash_mass_) / heavy(flash_mass_) - 1;
    return light(m) / (1 + mismatch * std::exp(15 * (m - flash_mass_)));
  }

  double z_;
  double zeta_;
  double flash_mass_;
  std::array<double, 33> a_{};
  std::array<double, 58> b_{};
  std::array<double, 17> c_{};  ///< of the zero-age main sequence
};

}  // namespace ergodyn::detail::stellar
