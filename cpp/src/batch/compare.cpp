// Two groups of fits, with the recording as the unit.
//
// Any number y that a member's curves give is its group's mean, plus the member's own departure of
// variance τ², plus the error of its fit, of variance v. τ² comes from the scatter within the
// groups (DerSimonian and Laird, 1986). Means are weighted by 1 / (τ² + v), and their variances
// scaled to the scatter that is left, which makes the difference Student's t (Knapp and Hartung,
// 2003).
#include <algorithm>
#include <array>
#include <cmath>

#include "batch/indicators.hpp"
#include "batch/student.hpp"
#include "support/message.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"

namespace driftgp {

using namespace detail;

namespace {

constexpr std::size_t point_count = 41, draw_count = 256;
/// A member's range leaves out this share of its time at either end.
constexpr double sparse_share = 0.025;

/// The coefficient of a Legendre polynomial in a or in log b, over the shared range.
struct Aspect {
  const char* name;
  bool of_drift;
  unsigned degree;
};
constexpr std::array aspects{
    Aspect{"drift_level", true, 0},      Aspect{"drift_slope", true, 1},
    Aspect{"drift_curvature", true, 2},  Aspect{"drift_cubic", true, 3},
    Aspect{"diffusion_level", false, 0}, Aspect{"diffusion_slope", false, 1}};

double legendre(unsigned degree, double u) {
  return std::array{1., u, (3 * u * u - 1) / 2, (5 * u * u - 3) * u / 2}[degree];
}

/// Where the typical member of a group has data.
Interval typical_range(std::span<const Fit> group) {
  std::vector<double> lows, highs;
  for (const Fit& fit : group) {
    std::vector<double> shares{0}, edges{fit.support.low};
    for (const Bin& bin : fit.bins)
      shares.push_back(shares.back() + bin.time), edges.push_back(bin.high);
    const auto quantile = [&](double share) {
      return locate(shares, share * shares.back()).of(edges.data());
    };
    lows.push_back(quantile(sparse_share)), highs.push_back(quantile(1 - sparse_share));
  }
  return {median(lows), median(highs)};
}

/// The numbers of one member: a at each point, b at each point, and then the aspects.
std::vector<Estimate> numbers_of(const Fit& fit, std::span<const double> x) {
  std::vector<double> a((1 + draw_count) * point_count), b(a.size());
  for (const auto& [curve, rows] :
       {std::pair{&fit.drift, std::span(a)}, {&fit.diffusion, std::span(b)}}) {
    curve->value(x, rows.first(point_count), alone);
    curve->sample(x, draw_count, 0, rows.subspan(point_count), alone);
  }
  std::vector<Estimate> numbers;
  const auto add = [&](auto&& of_row) {
    const double centre = of_row(0);
    double variance = 0;
    for (std::size_t row = point_count; row < a.size(); row += point_count)
      variance += std::pow(of_row(row) - centre, 2) / draw_count;
    numbers.push_back({centre, std::sqrt(variance)});
  };
  for (const std::vector<double>* curve : {&a, &b})
    for (std::size_t i = 0; i < point_count; ++i)
      add([&](std::size_t row) { return (*curve)[row + i]; });
  std::ranges::transform(b, b.begin(), [](double value) { return std::log(value); });
  for (const Aspect& aspect : aspects) {
    add([&](std::size_t row) {
      double sum = 0;
      for (std::size_t i = 0; i < point_count; ++i)
        sum += legendre(aspect.degree, (2. * i + 1) / point_count - 1) *
               (aspect.of_drift ? a : b)[row + i];
      return sum;
    });
  }
  return numbers;
}

using Groups = std::array<std::vector<Estimate>, 2>;

struct WeightedMeans {
  WeightedMeans(const Groups& groups, double between) {
    for (std::size_t g = 0; g < groups.size(); ++g) {
      const auto weight = [&](Estimate y) { return 1 / (between + y.error * y.error); };
      double total = 0, squares = 0, sum = 0;
      for (const Estimate y : groups[g])
        total += weight(y), squares += weight(y) * weight(y), sum += weight(y) * y.value;
      means[g] = {sum / total, 1 / std::sqrt(total)};
      for (const Estimate y : groups[g])
        chi_square += weight(y) * std::pow(y.value - means[g].value, 2);
      sensitivity += total - squares / total;
    }
  }

  std::array<Estimate, 2> means;
  double chi_square = 0;
  double sensitivity = 0;  ///< What a unit of τ² that the weights leave out adds to χ².
};

/// The mean of each group, and their difference. `freedom` is the number of members less two.
std::array<Estimate, 3> contrast_of(const Groups& groups, double freedom) {
  // A b that was given has no error. This floor is far below any that is measured.
  double scale = 0;
  for (const auto& group : groups)
    for (const Estimate y : group) scale = std::max(scale, std::hypot(y.value, y.error));
  const double floor = std::pow(1e-12 * (scale > 0 ? scale : 1), 2);

  WeightedMeans found(groups, floor);
  if (freedom > 0) {
    found = {groups, floor + std::max(found.chi_square - freedom, 0.) / found.sensitivity};
    for (Estimate& mean : found.means)
      mean.error = std::max(mean.error * std::sqrt(found.chi_square / freedom), std::sqrt(floor));
  }
  const auto [first, second] = found.means;
  return {first, second, {second.value - first.value, std::hypot(first.error, second.error)}};
}

/// Each member's numbers, with those of the first group first.
struct Members {
  std::vector<const std::vector<Estimate>*> numbers;
  std::size_t first_size;

  std::array<Estimate, 3> contrast(std::size_t number) const {
    Groups groups;
    for (std::size_t k = 0; k < numbers.size(); ++k)
      groups[k >= first_size].push_back((*numbers[k])[number]);
    return contrast_of(groups, numbers.size() - 2.);
  }

  double t(std::size_t aspect) const {
    const Estimate difference = contrast(2 * point_count + aspect).back();
    return std::abs(difference.value) / difference.error;
  }

  double largest_t() const {
    double largest = 0;
    for (std::size_t aspect = 0; aspect < aspects.size(); ++aspect)
      largest = std::max(largest, t(aspect));
    return largest;
  }
};

/// How often groups drawn by lot from the members differ as much in some aspect.
double permutation_p_value(Members members) {
  constexpr int lots = 999;
  const double observed =
      members.largest_t() * (1 - 1e-9);  // The same split, summed in another order, counts.
  Random random(0, Stream::picks);
  double as_large = 1;
  for (int lot = 0; lot < lots; ++lot) {
    auto& order = members.numbers;
    for (std::size_t k = 0; k < members.first_size; ++k)
      std::swap(order[k], order[k + random.bits() % (order.size() - k)]);
    as_large += members.largest_t() >= observed;
  }
  return as_large / (lots + 1);
}

}  // namespace

GroupComparison compare(std::span<const Fit> first, std::span<const Fit> second, double level,
                        const Execution& execution) {
  if (first.empty() || second.empty()) refuse("each group needs at least one fit");
  const std::size_t members = first.size() + second.size();
  const auto member = [&](std::size_t k) -> const Fit& {
    return k < first.size() ? first[k] : second[k - first.size()];
  };
  for (std::size_t k = 0; k < members; ++k) {
    validate(member(k));
    if (member(k).period != first.front().period) refuse("the fits must have one period, or none");
  }
  const double freedom = members - 2., student_freedom = freedom > 0 ? freedom : infinity;
  const double half_width = student_half_width(level, student_freedom);
  const Interval one = typical_range(first), other = typical_range(second);
  const Interval shared{std::max(one.low, other.low), std::min(one.high, other.high)};
  if (!(width(shared) > 0))
    refuse("the groups share no range of x in which to compare their curves: one lies from ",
           one.low, " to ", one.high, ", and the other from ", other.low, " to ", other.high);

  GroupComparison result;
  for (std::size_t i = 0; i < point_count; ++i)
    result.x.push_back(std::lerp(shared.low, shared.high, i / (point_count - 1.)));
  std::vector<std::vector<Estimate>> numbers(members);
  parallel_for(members, execution,
               [&](std::size_t k) { numbers[k] = numbers_of(member(k), result.x); });

  Members all{.numbers = {}, .first_size = first.size()};
  for (const std::vector<Estimate>& own : numbers) all.numbers.push_back(&own);

  std::size_t next = 0;
  const auto band = [&](Estimate y) {
    return Band{y.value, y.value - half_width * y.error, y.value + half_width * y.error};
  };
  for (Contrast* curve : {&result.drift, &result.diffusion}) {
    for (std::size_t i = 0; i < point_count; ++i) {
      const auto [of_first, of_second, difference] = all.contrast(next++);
      curve->first.push_back(band(of_first)), curve->second.push_back(band(of_second));
      curve->difference.push_back(band(difference));
    }
  }
  for (std::size_t k = 0; k < aspects.size(); ++k)
    result.aspects[aspects[k].name] = student_tail(all.t(k), student_freedom);
  // Šidák's allowance for taking the clearest aspect is too large where they go together. Drawing
  // lots allows for that, but gives no small p-value for small groups.
  const double least = student_tail(all.largest_t(), student_freedom);
  result.p_value =
      std::min(-std::expm1(aspects.size() * std::log1p(-least)), permutation_p_value(all));
  return result;
}

}  // namespace driftgp
