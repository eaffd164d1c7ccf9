// The names of the fields of answers, diagnoses, forms and batches, as in fields.hpp.
#pragma once

#include "fields.hpp"

namespace driftgp::detail::io {

void fields(Is<Uncertainty> auto& self, auto&& visit) {
  auto& [level, draws, seed] = self;
  visit("level", level), visit("draws", draws), visit("seed", seed);
}

void fields(Is<Equilibrium> auto& self, auto&& visit) {
  auto& [x, interval, slope, slope_interval, stable, probability, warnings] = self;
  visit("x", x), visit("interval", interval), visit("slope", slope);
  visit("slope_interval", slope_interval), visit("stable", stable);
  visit("probability", probability), visit("warnings", warnings);
}

void fields(Is<Profile> auto& self, auto&& visit) {
  auto& [value, low, high, warnings] = self;
  visit("value", value), visit("low", low), visit("high", high), visit("warnings", warnings);
}

void fields(Is<Well> auto& self, auto&& visit) {
  auto& [x, interval, mass, mass_interval, probability] = self;
  visit("x", x), visit("interval", interval), visit("mass", mass);
  visit("mass_interval", mass_interval), visit("probability", probability);
}

void fields(Is<Wells> auto& self, auto&& visit) {
  auto& [wells, warnings] = self;
  visit("wells", wells), visit("warnings", warnings);
}

void fields(Is<Forecast> auto& self, auto&& visit) {
  auto& [mean, std, edges, probability, period, warnings] = self;
  visit("mean", mean), visit("std", std), visit("edges", edges);
  visit("probability", probability), visit("period", period), visit("warnings", warnings);
}

void fields(Is<Answer> auto& self, auto&& visit) {
  auto& [value, interval, warnings] = self;
  visit("value", value), visit("interval", interval), visit("warnings", warnings);
}

constexpr auto names(Fault) {
  return std::array{"range",  "wrapped",         "smoothed", "oscillation", "jumps",
                    "change", "autocorrelation", "memory",   "misfit"};
}

constexpr auto names(Trust) { return std::array{"holds", "roughly", "fails", "cannot tell"}; }

void fields(Is<Finding> auto& self, auto&& visit) {
  auto& [fault, message, advice, allowed_for] = self;
  visit("kind", fault), visit("message", message), visit("advice", advice);
  visit("allowed_for", allowed_for);
}

void fields(Is<Verdict> auto& self, auto&& visit) {
  auto& [trust, off_by, reason] = self;
  visit("trust", trust), visit("off_by", off_by), visit("reason", reason);
}

void fields(Is<Crossings> auto& self, auto&& visit) {
  auto& [low, high, counted, expected, error] = self;
  visit("low", low), visit("high", high), visit("counted", counted);
  visit("expected", expected), visit("error", error);
}

void fields(Is<Comparison> auto& self, auto&& visit) {
  auto& [at, observed, expected, error] = self;
  visit("at", at), visit("observed", observed), visit("expected", expected), visit("error", error);
}

void fields(Is<Diagnosis> auto& self, auto&& visit) {
  auto& [landscape, time_scale, forecasts, findings, increments, density, crossings,
         autocorrelation, horizons, tails, periods, noise] = self;
  visit("landscape", landscape), visit("time_scale", time_scale), visit("forecasts", forecasts);
  visit("findings", findings), visit("increments", increments);
  visit("density", density), visit("crossings", crossings);
  visit("autocorrelation", autocorrelation), visit("horizons", horizons), visit("tails", tails);
  visit("periods", periods), visit("noise", noise);
}

void fields(Is<Band> auto& self, auto&& visit) {
  auto& [value, low, high] = self;
  visit("value", value), visit("low", low), visit("high", high);
}

void fields(Is<Features> auto& self, auto&& visit) {
  auto& [mean, restoring_rate, diffusion] = self;
  visit("mean", mean), visit("restoring_rate", restoring_rate), visit("diffusion", diffusion);
}

void fields(Is<Trend> auto& self, auto&& visit) {
  auto& [slope, p_value] = self;
  visit("slope", slope), visit("p_value", p_value);
}

void fields(Is<Contrast> auto& self, auto&& visit) {
  auto& [first, second, difference] = self;
  visit("first", first), visit("second", second), visit("difference", difference);
}

void fields(Is<GroupComparison> auto& self, auto&& visit) {
  auto& [p_value, aspects, x, drift, diffusion] = self;
  visit("p_value", p_value), visit("aspects", aspects), visit("x", x);
  visit("drift", drift), visit("diffusion", diffusion);
}

constexpr auto names(NamedForm) {
  return std::array{"zero", "constant", "linear", "quadratic", "cubic", "power"};
}

void fields(Is<CurveTest> auto& self, auto&& visit) {
  auto& [p_value, coefficients, intervals] = self;
  visit("p_value", p_value), visit("coefficients", coefficients), visit("intervals", intervals);
}

void fields(Is<FormTest> auto& self, auto&& visit) {
  auto& [p_value, drift, diffusion] = self;
  visit("p_value", p_value), visit("drift", drift), visit("diffusion", diffusion);
}

void fields(Is<Formula> auto& self, auto&& visit) {
  auto& [drift, variance] = self;
  visit("drift", drift), visit("variance", variance);
}

void fields(Is<Window> auto& self, auto&& visit) {
  auto& [start, time, outcome, mean, trend, restoring_rate, diffusion, own_sensor, doubts] = self;
  visit("start", start), visit("time", time), visit("error", outcome), visit("mean", mean);
  visit("trend", trend), visit("restoring_rate", restoring_rate), visit("diffusion", diffusion);
  visit("own_sensor", own_sensor), visit("doubts", doubts);
}

}  // namespace driftgp::detail::io
