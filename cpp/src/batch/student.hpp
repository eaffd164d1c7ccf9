// Student's t, for tests whose variance is itself estimated. The degrees of freedom are at least 1,
// and may be infinite.
#pragma once

namespace driftgp::detail {

/// P(|T| > |t|)
double student_tail(double t, double freedom);

/// The t with P(|T| < t) = level. Checks the level.
double student_half_width(double level, double freedom);

}  // namespace driftgp::detail
