#include "io/labels.hpp"

#include "support/message.hpp"

namespace driftgp::detail::io {
namespace {

void check_names(const FieldSampling& sampling, Labels& labels) {
  const std::size_t columns = sampling.variables + sampling.inputs;
  if (labels.names.empty()) labels.names.resize(columns);
  if (labels.names.size() != columns) refuse("names must have an entry for each column");
}

void check(const Fit& fit, Labels&) { validate(fit); }

void check(const Summary& summary, Labels& labels) {
  if (labels.ends.empty() && !summary.dt()) {
    SummaryState state = summary.state();
    const auto &head = state.arrays["head_t"], &tail = state.arrays["tail_t"];
    if (tail.empty()) return;
    for (const double time : {(head.empty() ? tail : head).front(), tail.back()})
      labels.ends.push_back({.number = time, .time = time});
  }
  if (!labels.ends.empty() && labels.ends.size() != 2)
    refuse("ends must hold the first and the last sample, or nothing");
}

void check(const FieldFit& field, Labels& labels) {
  validate(field);
  check_names(field.sampling, labels);
}

void check(const FieldSummary& summary, Labels& labels) {
  check_names(summary.state().sampling, labels);
}

}  // namespace

Labels checked_labels(const Saveable& result, Labels labels) {
  std::visit([&](const auto& each) { check(each, labels); }, result);
  return labels;
}

}  // namespace driftgp::detail::io
