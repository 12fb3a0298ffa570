// lib/special for double.
module special64;

import lib.math64;

namespace special {

typealias Real = double;
static const bool Double = true;

#include "lib/special/common.slang"
#include "lib/special/bessel.slang"
#include "lib/special/gamma.slang"
#include "lib/special/normal.slang"
#include "lib/special/polynomials.slang"

}
