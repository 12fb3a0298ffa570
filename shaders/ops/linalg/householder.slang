// Reflectors H = I - tau v v^H, as LAPACK makes and keeps them: v starts with a 1 that isn't stored.
#include "ops/linalg/matrices.slang"

// H^H (head, tail) = (beta, 0), where beta is real, and v = (1, tail / divisor).
struct Reflector {
  T tau, beta, divisor;

  __init(T head, Real tailSquared) {
    let identity = tailSquared == 0 && im(head) == 0;
    beta = identity ? head : T(-math::copySign(math::sqrt(squared(head) + tailSquared), re(head)));
    tau = identity ? T(0) : math::divide(beta - head, beta);
    divisor = identity ? T(1) : head - beta;
  }
}

// A team multiplies one column of c by the reflector in column k of v. A member has the same rows whatever k is.
// The whole group must call it; a team with no column passes no rows.
void reflect(InputMatrix v, uint k, T tau, Matrix c, uint column, uint rows, uint lane, uint team) {
  let first = k + ((lane - k) & (team - 1));
  var sum = T(0);
  for (uint i = first; i < rows; i += team) sum = fma(i == k ? T(1) : conj(v[i, k]), c[i, column], sum);
  let share = -tau * total(sum, lane, team);
  for (uint i = first; i < rows; i += team) c[i, column] = fma(i == k ? T(1) : v[i, k], share, c[i, column]);
}
