// The names of the public structs' fields and enumerators, in saved files, Python and C.
//
// Each struct is taken apart whole, so a field that is added to it but not here fails to compile.
#pragma once

#include <array>
#include <concepts>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "driftgp/driftgp.hpp"

namespace driftgp::detail::io {

constexpr auto names(Scheme) { return std::array{"kolmogorov", "euler", "ito15"}; }
constexpr auto names(Method) { return method_names; }
constexpr auto names(Diffusion) { return std::array{"constant", "function"}; }
constexpr auto names(Outliers) { return std::array{"drop", "keep"}; }
constexpr auto names(Link) { return std::array{"identity", "log_variance"}; }
constexpr auto names(InstructionSet) { return std::array{"baseline", "avx2", "avx512"}; }

template <class T, class Struct>
concept Is = std::same_as<std::remove_const_t<T>, Struct>;
template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;
template <class T>
concept Vector = std::same_as<T, std::vector<typename T::value_type>>;
template <class T>
concept Table = std::same_as<T, std::vector<Bin>>;
template <class T>
concept Named = std::same_as<T, std::map<std::string, typename T::mapped_type>>;

void fields(Is<Matern> auto& self, auto&& visit) {
  auto& [nu, lengthscale, sigma] = self;
  visit("nu", nu), visit("lengthscale", lengthscale), visit("sigma", sigma);
}

void fields(Is<Options> auto& self, auto&& visit) {
  auto& [scheme, method, kernel, diffusion, diffusion_kernel, noise, outliers, exposure] = self;
  visit("scheme", scheme), visit("method", method), visit("kernel", kernel);
  visit("diffusion", diffusion), visit("diffusion_kernel", diffusion_kernel);
  visit("measurement_noise", noise), visit("outliers", outliers), visit("exposure", exposure);
}

void fields(Is<Sampling> auto& self, auto&& visit) {
  auto& [lag, missing, period] = self;
  visit("lag", lag), visit("missing", missing), visit("period", period);
}

void fields(Is<Windowing> auto& self, auto&& visit) {
  auto& [size, step, level] = self;
  visit("window", size), visit("step", step), visit("level", level);
}

void fields(Is<Interval> auto& self, auto&& visit) {
  auto& [low, high] = self;
  visit("low", low), visit("high", high);
}

void fields(Is<Warp> auto& self, auto&& visit) {
  auto& [centre, width, unit] = self;
  visit("centre", centre), visit("width", width), visit("unit", unit);
}

void fields(Is<Posterior> auto& self, auto&& visit) {
  auto& [nu, lengthscale, sigma, warp, link, offset, offset_std, knots, mean, covariance, cross,
         factor, period] = self;
  visit("nu", nu), visit("lengthscale", lengthscale), visit("sigma", sigma), visit("warp", warp);
  visit("link", link), visit("offset", offset), visit("offset_std", offset_std);
  visit("knots", knots), visit("mean", mean), visit("covariance", covariance);
  visit("cross", cross), visit("factor", factor), visit("period", period);
}

void fields(Is<Report> auto& self, auto&& visit) {
  auto& [increments, dropped, converged, iterations, warnings, notes] = self;
  visit("increments", increments), visit("dropped", dropped), visit("converged", converged);
  visit("iterations", iterations), visit("warnings", warnings), visit("notes", notes);
}

void fields(Is<Remark> auto& self, auto&& visit) {
  using Text = std::conditional_t<std::is_const_v<std::remove_reference_t<decltype(self)>>,
                                  const std::string, std::string>;
  visit("text", static_cast<Text&>(self)), visit("code", self.code), visit("values", self.values);
}

void fields(Is<Bin> auto& self, auto&& visit) {
  auto& [low, high, x, count, time, drift, diffusion] = self;
  visit("low", low), visit("high", high), visit("x", x), visit("count", count);
  visit("time", time), visit("drift", drift), visit("diffusion", diffusion);
}

void fields(Is<LagEstimate> auto& self, auto&& visit) {
  auto& [lag, b, low, high] = self;
  visit("lag", lag), visit("b", b), visit("low", low), visit("high", high);
}

void fields(Is<Evidence> auto& self, auto&& visit) {
  auto& [x, drift, diffusion] = self;
  visit("x", x), visit("drift", drift), visit("diffusion", diffusion);
}

void fields(Is<Fit> auto& self, auto&& visit) {
  auto& [drift, diffusion, scheme, method, kernel, diffusion_kernel, noise, log_likelihood, support,
         domain, low_wall, high_wall, lag, step, longest_step, inliers, bins, report, period,
         exposure, lags, frozen_run, forced, evidence] = self;
  visit("drift", drift), visit("diffusion", diffusion), visit("scheme", scheme);
  visit("method", method), visit("kernel", kernel), visit("diffusion_kernel", diffusion_kernel);
  visit("measurement_noise", noise), visit("log_likelihood", log_likelihood);
  visit("support", support), visit("domain", domain);
  visit("low_wall", low_wall), visit("high_wall", high_wall), visit("lag", lag),
      visit("step", step);
  visit("longest_step", longest_step), visit("inliers", inliers);
  visit("bins", bins), visit("report", report), visit("period", period);
  visit("exposure", exposure), visit("lags", lags), visit("frozen_run", frozen_run);
  visit("forced", forced), visit("evidence", evidence);
}

void fields(Is<SummaryState> auto& self, auto&& visit) {
  auto& [sampling, dt, samples, arrays] = self;
  visit("sampling", sampling), visit("dt", dt), visit("samples", samples), visit("arrays", arrays);
}

}  // namespace driftgp::detail::io
