// lib/special for float.
module special32;

import lib.math32;

namespace special {

typealias Real = float;
static const bool Double = false;

#include "lib/special/common.slang"
#include "lib/special/bessel.slang"
#include "lib/special/gamma.slang"
#include "lib/special/normal.slang"
#include "lib/special/polynomials.slang"

}
