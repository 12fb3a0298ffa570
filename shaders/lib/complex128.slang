// The dtype C128: lib/complex for double. A launch that names the dtype imports this.
module complex128;

__exported import lib.dtype;
import lib.math64;

#define Real double
#define Complex ComplexDouble
#include "lib/complex/number.slang"
#include "lib/complex/functions.slang"

public typealias C128 = Plain<Complex, 16>;
