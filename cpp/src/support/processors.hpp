// How many processors the system lets this process keep busy.
#pragma once

#include <optional>
#include <string>

namespace driftgp::detail {

/// The tightest quota on the Linux control groups (version 1 or 2) that hold this process, in
/// processors, rounded up. `root` is the folder that holds `proc` and `sys`.
std::optional<int> processor_quota(const std::string& root);

}  // namespace driftgp::detail
