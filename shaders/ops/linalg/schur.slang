// Francis's double-shift QR iteration, on a Hessenberg matrix whose largest element is near 1. Rows below it collect
// the reflectors. A complex matrix ends triangular; a real one keeps blocks of 2 x 2 on its diagonal.
//
// A launch takes a bounded number of steps, and leaves its Progress for the next.
#include "ops/linalg/householder.slang"

struct Args {
  Matrix work;
  Output<U32> progress;
  uint size;
  uint rows;
  uint steps;
}

// All zeros at the start.
struct Progress {
  uint finished;  // rows at the bottom
  uint next;      // where the bulge is, or 0 between sweeps
  uint sweeps;    // since an eigenvalue was found
}

// After this many sweeps in vain, a subdiagonal element may be small against the matrix, not only its neighbours.
static const uint Patience = 30;

// The first row of the block that ends at `last` and has no negligible element on its subdiagonal.
uint blockStart(Matrix h, uint last, uint sweeps, uint lane) {
  Largest own = { 0, 0 };
  for (uint i = 1 + lane; i <= last; i += GroupSize) {
    let beside = max(taxicab(h[i - 1, i - 1]) + taxicab(h[i, i]), sweeps < Patience ? epsilon() : Real(1));
    if (taxicab(h[i, i - 1]) <= 0.5 * epsilon() * beside) own.offer(Real(i), i);
  }
  return largest(own, lane).index;
}

// The first column of (H - s)(H - t), where s and t are the eigenvalues of the block's last 2 x 2 corner.
T[3] shiftedColumn(Matrix h, uint first, uint last, uint sweeps) {
  var upper = h[last - 1, last - 1];
  var lower = h[last, last];
  var product = h[last - 1, last] * h[last, last - 1];
  if (sweeps % 10 == 0) {  // EISPACK's shifts for breaking a cycle
    let size = taxicab(h[last, last - 1]) + taxicab(h[last - 1, last - 2]);
    lower = lower + T(0.75 * size);
    upper = lower;
    product = T(-0.4375 * size * size);
  }
  let corner = h[first, first];
  let below = h[first + 1, first];
  return { (corner - upper) * (corner - lower) - product + h[first, first + 1] * below,
           below * ((corner - upper) + (h[first + 1, first + 1] - lower)), below * h[first + 2, first + 1] };
}

// An eigenvector of the 2 x 2 block at k. Real elements give real eigenvalues, or a pair with the upper one first.
T[3] blockEigenvector(Matrix h, uint k, out T values[2]) {
  let lower = h[k + 1, k + 1];
  let half = times(h[k, k] - lower, 0.5);
  let product = h[k, k + 1] * h[k + 1, k];
  var root = math::sqrt(half * half + product);
  if (re(root) == 0 && im(root) < 0) root = -root;
  if (re(conj(half) * root) < 0) root = -root;
  values[0] = lower + (half + root);
  values[1] = re(root) == 0 ? lower + (half - root) : lower - math::divide(product, half + root);
  return { half + root, h[k + 1, k], T(0) };
}

// (x, y, z) -= share v, for three elements `step` apart, or two.
void reflectThree(Matrix h, uint2 at, uint2 step, bool three, T tau, T v1, T v2) {
  let second = at + step;
  let third = three ? second + step : second;
  let x = h[at.x, at.y];
  let y = h[second.x, second.y];
  let z = h[third.x, third.y];
  let share = -tau * fma(conj(v2), z, fma(conj(v1), y, x));
  h[at.x, at.y] = x + share;
  h[second.x, second.y] = fma(v1, share, y);
  if (three) h[third.x, third.y] = fma(v2, share, z);
}

// The similarity that turns `column`, in rows k to k + 2, into (beta, 0, 0). Returns beta.
T transform(Matrix h, T column[3], uint k, uint last, uint lane) {
  let unit = unitFor(taxicab(column[0]) + taxicab(column[1]) + taxicab(column[2]));
  let reflector = Reflector(times(column[0], unit), squared(times(column[1], unit)) + squared(times(column[2], unit)));
  let v1 = math::divide(times(column[1], unit), reflector.divisor);
  let v2 = math::divide(times(column[2], unit), reflector.divisor);
  let three = k + 2 <= last;
  for (uint j = k + lane; j < args.size; j += GroupSize) {
    reflectThree(h, uint2(k, j), uint2(1, 0), three, conj(reflector.tau), v1, v2);
  }
  groupBarrier();
  for (uint i = lane; i < args.rows; i += GroupSize) {
    if (i > min(k + 3, last) && i < args.size) continue;
    reflectThree(h, uint2(i, k), uint2(0, 1), three, reflector.tau, conj(v1), conj(v2));
  }
  groupBarrier();
  return math::divide(reflector.beta, T(unit));
}

void kernel(uint group, uint lane) {
  let h = args.work.of(group);
  let saved = args.progress.from(3 * group);
  Progress progress = { saved.load(0), saved.load(1), saved.load(2) };

  for (uint step = 0; step < args.steps && progress.finished < args.size; step++) {
    let last = args.size - 1 - progress.finished;
    let chasing = progress.next > 0;
    var k = progress.next;
    if (!chasing) k = blockStart(h, last, progress.sweeps, lane);
    let before = max(k, 1) - 1;
    let ends = !chasing && last - k < 2;
    let splits = ends && last > k && Element.size > Part.size;

    T column[3] = { T(0), T(0), T(0) };
    T values[2] = { T(0), T(0) };
    if (chasing) {
      column = { h[k, before], h[k + 1, before], k + 2 <= last ? h[min(k + 2, last), before] : T(0) };
    } else if (splits) {
      column = blockEigenvector(h, k, values);
    } else if (!ends) {
      column = shiftedColumn(h, k, last, ++progress.sweeps);
    }
    groupBarrier();
    var beta = T(0);
    if (splits || !ends) beta = transform(h, column, k, last, lane);
    if (k > 0 && lane < 3 && k + lane <= last) h[k + lane, before] = chasing && lane == 0 ? beta : T(0);
    if (splits && lane == 0) {
      h[k, k] = values[0];
      h[last, k] = T(0);
      h[last, last] = values[1];
    }
    groupBarrier();
    if (ends) progress = { args.size - k, 0, 0 };
    progress.next = ends || k + 1 == last ? 0 : k + 1;
  }
  groupBarrier();
  if (lane < 3) saved.store(lane, lane == 0 ? progress.finished : lane == 1 ? progress.next : progress.sweeps);
}
