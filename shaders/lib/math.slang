// The `math::` functions, which give the CPU's answers where a target's own may not: on NaN, infinity, signed
// zero and large arguments, and to a few units in the last place elsewhere. Each is written once, in lib/real,
// for float and for double.
module math;

__exported import lib.integer;
__exported import lib.math32;
__exported import lib.math64;
