#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "driftgp/execution.hpp"
#include "driftgp/recording.hpp"

namespace driftgp {

/// All that a Summary knows, as plain numbers to store or send.
struct SummaryState {
  Sampling sampling{};
  std::optional<double> dt{};  ///< Unset where samples come with times.
  std::uint64_t samples = 0;   ///< Gaps included.
  /// What has been pooled, in the layout of docs/saved-files.md.
  std::map<std::string, std::vector<double>> arrays{};
};

class Summary;

namespace detail {
struct State;
const State& state_of(const Summary&);
}  // namespace detail

/// Pools independent recordings of one system.
Summary summarize(std::span<const Recording> recordings, const Sampling& = {},
                  const Execution& = {});
Summary summarize(const Recording& recording, const Sampling& = {}, const Execution& = {});

/// A recording of any length, pooled in one pass into a fixed size. A value type: const calls
/// are safe from several threads. A call that throws leaves it unchanged.
///
/// Two summaries combine if they have one period and one lag. An unset lag also combines with a
/// lag of 1, which the result then has.
class Summary {
 public:
  /// An empty summary of samples `dt` apart or, without `dt`, of samples with times. Pieces of one
  /// recording that are each told the index of their `first_sample` join into a summary of the very
  /// increments that the whole would have, at every lag.
  explicit Summary(std::optional<double> dt, const Sampling& sampling = {},
                   std::uint64_t first_sample = 0);
  /// Throws InputError if the state is not one that `state()` could have returned.
  explicit Summary(const SummaryState& state);

  Summary(const Summary&);
  Summary(Summary&&) noexcept;  ///< What is moved from may only be assigned to or destroyed.
  Summary& operator=(Summary) noexcept;
  ~Summary();

  /// Continues the recording. `t` is required if, and only if, there is no `dt`. `force` is as in
  /// a Recording, and is given for every chunk or for none.
  void extend(const Samples& x, std::span<const double> t = {}, const Execution& = {},
              const Samples& force = {});
  /// This piece of a recording followed at once by the next.
  Summary concat(const Summary& next) const;
  /// Independent recordings of one system. `extend` on the sum continues the second.
  friend Summary operator+(const Summary& first, const Summary& second);

  std::optional<double> dt() const;
  const Sampling& sampling() const;
  std::uint64_t samples() const;
  SummaryState state() const;

 private:
  explicit Summary(std::unique_ptr<detail::State> state);
  friend const detail::State& detail::state_of(const Summary&);
  friend Summary summarize(std::span<const Recording>, const Sampling&, const Execution&);

  std::unique_ptr<detail::State> state_;
};

}  // namespace driftgp
