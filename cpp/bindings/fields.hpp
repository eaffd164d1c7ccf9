// Python uses the core's names for the fields of the public structs.
#pragma once

#include "../src/io/field_structs.hpp"
#include "../src/io/fields.hpp"

namespace driftgp::bindings {

using detail::io::fields, detail::io::names;
using detail::io::Is, detail::io::Named, detail::io::Optional, detail::io::Table,
    detail::io::Vector;

}  // namespace driftgp::bindings
