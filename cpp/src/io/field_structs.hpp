// The names of the fields of the structs in field.hpp and field_answers.hpp, as in fields.hpp.
#pragma once

#include "fields.hpp"

namespace driftgp::detail::io {

constexpr auto names(Quantity) {
  return std::array{"drift", "drift_std", "jacobian", "diffusion", "diffusion_std", "covariance"};
}
constexpr auto names(EquilibriumKind) { return std::array{"node", "focus", "saddle"}; }

void fields(Is<FieldSampling> auto& self, auto&& visit) {
  auto& [dt, variables, inputs, time_input, order, periods, lag, missing, outliers] = self;
  visit("dt", dt), visit("variables", variables), visit("inputs", inputs);
  visit("time_input", time_input), visit("order", order), visit("periods", periods);
  visit("lag", lag), visit("missing", missing), visit("outliers", outliers);
}

void fields(Is<FieldOptions> auto& self, auto&& visit) {
  auto& [noise, exposure] = self;
  visit("measurement_noise", noise), visit("exposure", exposure);
}

void fields(Is<FieldCells> auto& self, auto&& visit) {
  auto& [lag, dropped, moments] = self;
  visit("lag", lag), visit("dropped", dropped), visit("moments", moments);
}

void fields(Is<FieldSummaryState> auto& self, auto&& visit) {
  auto& [sampling, samples, elapsed, ladder, head, tail, pooled_rows] = self;
  visit("sampling", sampling), visit("samples", samples), visit("elapsed", elapsed);
  visit("ladder", ladder), visit("head", head), visit("tail", tail);
  visit("pooled_rows", pooled_rows);
}

void fields(Is<Bumps> auto& self, auto&& visit) {
  auto& [widths, centres] = self;
  visit("widths", widths), visit("centres", centres);
}

void fields(Is<FieldBasis> auto& self, auto&& visit) {
  auto& [centre, scale, period, bumps] = self;
  visit("centre", centre), visit("scale", scale), visit("period", period), visit("bumps", bumps);
}

void fields(Is<Surface> auto& self, auto&& visit) {
  auto& [mean, root, range] = self;
  visit("mean", mean), visit("root", root), visit("range", range);
}

void fields(Is<TermEvidence> auto& self, auto&& visit) {
  auto& [information, score, attainable, spread, relative_error] = self;
  visit("information", information), visit("score", score), visit("attainable", attainable);
  visit("spread", spread), visit("relative_error", relative_error);
}

void fields(Is<Occupancy> auto& self, auto&& visit) {
  auto& [count, mean, spread] = self;
  visit("count", count), visit("mean", mean), visit("spread", spread);
}

void fields(Is<FieldFit> auto& self, auto&& visit) {
  auto& [sampling, basis, drift, log_variance, correlation, drift_terms, variance_terms, lag, noise,
         exposure, coarseness, support, occupancy, report] = self;
  visit("sampling", sampling), visit("basis", basis), visit("drift", drift);
  visit("log_variance", log_variance), visit("correlation", correlation);
  visit("drift_terms", drift_terms), visit("variance_terms", variance_terms), visit("lag", lag);
  visit("measurement_noise", noise), visit("exposure", exposure), visit("coarseness", coarseness);
  visit("support", support), visit("occupancy", occupancy), visit("report", report);
}

void fields(Is<FieldEquilibrium> auto& self, auto&& visit) {
  auto& [x, deviation, real, imaginary, kind, stable, probability] = self;
  visit("x", x), visit("std", deviation), visit("real", real), visit("imaginary", imaginary);
  visit("kind", kind), visit("stable", stable), visit("probability", probability);
}

void fields(Is<FormulaTerm> auto& self, auto&& visit) {
  auto& [powers, waves, sine, coefficient, deviation] = self;
  visit("powers", powers), visit("waves", waves), visit("sine", sine);
  visit("coefficient", coefficient), visit("std", deviation);
}

void fields(Is<TermSum> auto& self, auto&& visit) {
  auto& [terms, accepted] = self;
  visit("terms", terms), visit("accepted", accepted);
}

void fields(Is<FieldFormula> auto& self, auto&& visit) {
  auto& [drift, variance] = self;
  visit("drift", drift), visit("variance", variance);
}

}  // namespace driftgp::detail::io
