// The C interface to answers and batches.
#include "c/columns.hpp"

using namespace driftgp;
using namespace detail::c;
using detail::refuse;

namespace {

template <class Item>
const std::vector<Item>& column(const std::map<std::string, std::vector<Item>>& columns,
                                const std::string& name, const char* kind) {
  if (const auto found = columns.find(name); found != columns.end()) return found->second;
  std::string known;
  for (const auto& each : columns) known += ' ' + each.first;
  refuse("the answer has no ", kind, " named '", name, "'; it has:", known);
}

/// An empty column is not NULL, which stands for an error.
template <class Item>
const Item* read_column(const std::vector<Item>& (Columns::*get)(const std::string&) const,
                        const driftgp_answer* answer, const char* name, size_t* count) {
  static constexpr Item nothing{};
  std::span<const Item> items;
  const driftgp_status status = guarded(
      [&] { items = (required(answer, "the answer").columns.*get)(&required(name, "the name")); });
  if (count) *count = items.size();
  return status != DRIFTGP_OK ? nullptr : items.empty() ? &nothing : items.data();
}

Uncertainty to_uncertainty(const driftgp_uncertainty* given, Uncertainty usual = {}) {
  if (!given) return usual;
  return {given->level == 0 ? usual.level : given->level,
          given->draws == 0 ? usual.draws : given->draws, given->seed};
}

/// Asks for `question(fit, values..., uncertainty, execution)`.
driftgp_status with_interval(auto question, const driftgp_fit* handle,
                             const driftgp_uncertainty* uncertainty, driftgp_answer** answer,
                             auto... values) {
  return ask(handle, answer, [&](const Fit& fit, const Execution& execution) {
    return question(fit, values..., to_uncertainty(uncertainty), execution);
  });
}

driftgp_status profile(decltype(density) question, const driftgp_fit* handle, const double* x,
                       size_t n, int band, const driftgp_uncertainty* uncertainty,
                       driftgp_answer** answer) {
  return ask(handle, answer, [&](const Fit& fit, const Execution& execution) {
    const auto wanted = band ? std::optional(to_uncertainty(uncertainty)) : std::nullopt;
    return question(fit, array(x, n, "x"), wanted, execution);
  });
}

std::optional<Form> to_form(const driftgp_form* given) {
  static_assert(DRIFTGP_FORM_POWER == static_cast<int>(NamedForm::power));
  if (!given) return {};
  if (!given->term) {
    if (given->name < 0 || given->name > DRIFTGP_FORM_POWER)
      refuse("there is no form ", given->name);
    return static_cast<NamedForm>(given->name);
  }
  std::vector<std::function<double(double)>> terms;
  for (std::size_t k = 0; k < given->terms; ++k)
    terms.emplace_back([given, k](double x) { return given->term(x, k, given->data); });
  return terms;
}

const Batch& batch_of(const driftgp_answer* answer) {
  if (!required(answer, "the batch").batch) refuse("this answer is not a batch of fits");
  return *answer->batch;
}

std::vector<Fit> group_of(driftgp_fit* const* handles, size_t count) {
  std::vector<Fit> fits;
  for (const driftgp_fit* handle : array(handles, count, "a group"))
    fits.push_back(required(handle, "a fit of a group").fit);
  return fits;
}

}  // namespace

const std::vector<double>& Columns::numbers(const std::string& name) const {
  return column(numbers_, name, "numbers");
}

const std::vector<const char*>& Columns::texts(const std::string& name) const {
  return column(texts_, name, "texts");
}

std::string Columns::within(const std::string& outer, const char* inner) {
  return outer.empty() ? inner : outer + '.' + inner;
}

void Columns::add_number(const std::string& name, double number, bool present) {
  auto& rows = numbers_[name];
  if (present) rows.push_back(number);
}

void Columns::add_text(const std::string& name, std::string text, bool present) {
  auto& rows = texts_[name];
  if (present) rows.push_back(kept_.emplace_front(std::move(text)).c_str());
}

const double* driftgp_numbers(const driftgp_answer* answer, const char* name, size_t* count) {
  return read_column(&Columns::numbers, answer, name, count);
}

const char* const* driftgp_texts(const driftgp_answer* answer, const char* name, size_t* count) {
  return read_column(&Columns::texts, answer, name, count);
}

void driftgp_answer_free(driftgp_answer* answer) { delete answer; }

driftgp_status driftgp_fit_describe(const driftgp_fit* fit, driftgp_answer** answer) {
  return create(answer, [&] {
    driftgp_answer described = answer_of(required(fit, "the fit").fit);
    described.columns.add("time_unit", fit->labels.time_unit.value_or(""));
    return described;
  });
}

driftgp_status driftgp_fit_equilibria(const driftgp_fit* fit, double min_probability,
                                      const driftgp_uncertainty* uncertainty,
                                      driftgp_answer** answer) {
  return with_interval(equilibria, fit, uncertainty, answer, min_probability);
}

driftgp_status driftgp_fit_wells(const driftgp_fit* fit, double min_probability,
                                 const driftgp_uncertainty* uncertainty, driftgp_answer** answer) {
  return with_interval(wells, fit, uncertainty, answer, min_probability);
}

driftgp_status driftgp_fit_density(const driftgp_fit* fit, const double* x, size_t n, int band,
                                   const driftgp_uncertainty* uncertainty,
                                   driftgp_answer** answer) {
  return profile(density, fit, x, n, band, uncertainty, answer);
}

driftgp_status driftgp_fit_potential(const driftgp_fit* fit, const double* x, size_t n, int band,
                                     const driftgp_uncertainty* uncertainty,
                                     driftgp_answer** answer) {
  return profile(potential, fit, x, n, band, uncertainty, answer);
}

driftgp_status driftgp_fit_barrier(const driftgp_fit* fit, double start, double target,
                                   const driftgp_uncertainty* uncertainty,
                                   driftgp_answer** answer) {
  return with_interval(barrier, fit, uncertainty, answer, start, target);
}

driftgp_status driftgp_fit_passage_time(const driftgp_fit* fit, double start, double target,
                                        const driftgp_uncertainty* uncertainty,
                                        driftgp_answer** answer) {
  return with_interval(passage_time, fit, uncertainty, answer, start, target);
}

driftgp_status driftgp_fit_restoring_rate(const driftgp_fit* fit,
                                          const driftgp_uncertainty* uncertainty,
                                          driftgp_answer** answer) {
  return with_interval(restoring_rate, fit, uncertainty, answer);
}

driftgp_status driftgp_fit_relaxation_time(const driftgp_fit* fit,
                                           const driftgp_uncertainty* uncertainty,
                                           driftgp_answer** answer) {
  return with_interval(relaxation_time, fit, uncertainty, answer);
}

driftgp_status driftgp_fit_test(const driftgp_fit* handle, const driftgp_form* drift,
                                const driftgp_form* diffusion, double level,
                                driftgp_answer** answer) {
  return ask(handle, answer, [&](const Fit& fit, const Execution&) {
    return test(fit, {to_form(drift), to_form(diffusion), level});
  });
}

driftgp_status driftgp_fit_formula(const driftgp_fit* handle, driftgp_answer** answer) {
  return ask(handle, answer, [](const Fit& fit, const Execution&) { return formula(fit); });
}

driftgp_status driftgp_fit_forecast(const driftgp_fit* fit, double x0, double horizon,
                                    const double* q, size_t n,
                                    const driftgp_uncertainty* uncertainty,
                                    driftgp_answer** answer) {
  return create(answer, [&] {
    const driftgp_fit& asked = required(fit, "the fit");
    const Forecast law = forecast(asked.fit, x0, horizon,
                                  to_uncertainty(uncertainty, {.draws = 200}), {asked.threads});
    std::vector<double> quantiles;
    for (const double share : array(q, n, "q")) quantiles.push_back(law.quantile(share));
    driftgp_answer result = answer_of(law);
    result.columns.add("quantiles", quantiles);
    return result;
  });
}

driftgp_status driftgp_fit_score(const driftgp_fit* handle, const driftgp_recording* recordings,
                                 size_t count, driftgp_answer** answer) {
  const auto question = [&](const Fit& fit, const Execution&) {
    return score(fit, to_recordings(recordings, count), handle->labels.missing);
  };
  return ask(handle, answer, question, "value");
}

driftgp_status driftgp_fit_simulate(const driftgp_fit* handle, size_t n, double dt, double x0,
                                    uint64_t seed, size_t count, double* paths,
                                    driftgp_answer** answer) {
  const auto question = [&](const Fit& fit, const Execution& execution) {
    const auto out = array(paths, count * n, "the paths");
    return simulate(fit, dt, if_set(x0), seed, count, out, execution);
  };
  return ask(handle, answer, question, "warnings");
}

driftgp_status driftgp_fit_diagnose(const driftgp_fit* handle, const driftgp_recording* recordings,
                                    size_t count, driftgp_answer** answer) {
  return ask(handle, answer, [&](const Fit& fit, const Execution& execution) {
    return diagnose(fit, to_recordings(recordings, count), handle->labels.missing, execution);
  });
}

driftgp_status driftgp_fit_many(const driftgp_recording* recordings, size_t count, double level,
                                const driftgp_options* given, driftgp_answer** batch) {
  return create(batch, [&] {
    Batch fits{{}, {}, to_settings(given)};
    const auto& [options, sampling, threads] = fits.settings;
    std::vector<Outcome> outcomes =
        fit_many(to_recordings(recordings, count), options, sampling, {threads});
    driftgp_answer answer = answer_of(outcomes, "error");
    std::vector<Features> rows;
    for (Outcome& outcome : outcomes) {
      const Fit* fit = std::get_if<Fit>(&outcome);
      rows.push_back(fit ? features(*fit, level) : Features{});
      fits.members.push_back({.outcome = std::move(outcome)});
    }
    answer.columns.add("", rows);
    answer.batch = std::move(fits);
    return answer;
  });
}

driftgp_status driftgp_fit_windows(const driftgp_recording* recording, size_t size, size_t step,
                                   double level, const driftgp_options* given,
                                   driftgp_answer** batch) {
  return create(batch, [&] {
    Batch fits{{}, Windowing{size, step, level}, to_settings(given)};
    const auto& [options, sampling, threads] = fits.settings;
    fits.members =
        fit_windows(to_recordings(recording, 1)[0], *fits.windowing, options, sampling, {threads});
    driftgp_answer answer = answer_of(fits.members);
    answer.batch = std::move(fits);
    return answer;
  });
}

driftgp_status driftgp_batch_fit(const driftgp_answer* batch, size_t index, driftgp_fit** fit) {
  return create(fit, [&] {
    const auto& [members, windowing, settings] = batch_of(batch);
    if (index >= members.size()) refuse("a batch of ", members.size(), " has no member ", index);
    const Outcome& outcome = members[index].outcome;
    if (const InputError* error = std::get_if<InputError>(&outcome)) throw *error;
    return driftgp_fit{
        std::get<Fit>(outcome), settings.threads, {.missing = settings.sampling.missing}};
  });
}

driftgp_status driftgp_batch_trend(const driftgp_answer* batch, driftgp_answer** answer) {
  return create(answer, [&] {
    const Batch& windows = batch_of(batch);
    if (!windows.windowing) refuse("a trend needs the batch that driftgp_fit_windows gives");
    return answer_of(trend(windows.members, *windows.windowing));
  });
}

driftgp_status driftgp_compare(driftgp_fit* const* first, size_t first_count,
                               driftgp_fit* const* second, size_t second_count, double level,
                               driftgp_answer** answer) {
  return create(answer, [&] {
    const auto one = group_of(first, first_count), other = group_of(second, second_count);
    return answer_of(compare(one, other, level, {one.empty() ? 1 : first[0]->threads}));
  });
}
