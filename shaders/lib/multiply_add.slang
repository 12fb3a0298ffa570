// A step of a sum of products, which is one instruction only where it says `fma`. Include it.

float multiplyAdd(float a, float b, float c) { return fma(a, b, c); }
double multiplyAdd(double a, double b, double c) { return fma(a, b, c); }
T multiplyAdd<T : __BuiltinIntegerType>(T a, T b, T c) { return a * b + c; }
