#pragma once

#include <functional>

namespace driftgp {

/// How work is run. Nothing here changes a bit of the result.
struct Execution {
  /// 0 uses `granted_processors()`. 1 starts no thread. None outlives the call.
  int threads = 0;
  /// Called on the calling thread, many times a second, with the finished share of the current
  /// stage. Throw from it to cancel: the exception reaches the caller.
  std::function<void(double)> progress{};
};

/// How many processors this process may keep busy. On Linux that heeds its affinity, and the CPU
/// quota of its container or job as it stood at the first call, rounded up.
int granted_processors();

/// The SIMD code paths. They agree to rounding.
enum class InstructionSet { baseline, avx2, avx512 };

/// The set in use: the widest that this processor has, unless another was forced.
InstructionSet instruction_set();

/// Forces a set for the whole process. Throws InputError if the processor lacks it.
void use_instruction_set(InstructionSet set);

}  // namespace driftgp
