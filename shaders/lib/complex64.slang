// The dtype C64: lib/complex for float. A launch that names the dtype imports this.
module complex64;

__exported import lib.dtype;
import lib.math32;

#define Real float
#define Complex ComplexFloat
#include "lib/complex/number.slang"
#include "lib/complex/functions.slang"

public typealias C64 = Plain<Complex, 8>;
