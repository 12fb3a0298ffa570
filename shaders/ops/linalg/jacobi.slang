// Jacobi's method: rotates pairs of columns of a square matrix until they are orthogonal or, if it is Hermitian,
// pairs of columns and of rows until it is diagonal. Its size is even and its largest element near 1. Rows below it,
// which start as the identity, collect the rotations.
//
// A team has one pair. In a sweep of size - 1 rounds every two columns meet, as in a round-robin tournament. A round
// is one step, or if Hermitian two: columns, then rows. Only a matrix that has one group may take several in a launch.
#define SUMS 3
#include "ops/linalg/matrices.slang"

static const bool Hermitian = given::Hermitian;

struct Args {
  Matrix work;
  Matrix sines;       // one column: this round's rotations, if Hermitian
  Output<I32> moved;  // set if the last sweep made a rotation that matters
  uint size;
  uint rows;
  uint team;
  Divisor tiles;  // groups for one matrix
  uint firstStep;
  uint steps;
}

static const uint StepsInRound = Hermitian ? 2 : 1;
// The rows that a member loads together.
static const uint InFlight = 16 / Element.size;

uint2 columnsOf(uint pair, uint round) {
  let circle = args.size - 1;
  return uint2((round + pair) % circle, pair == 0 ? circle : (round + circle - pair) % circle);
}

// It adds a correction, since a cosine that is rounded to 1 would let the norms drift.
struct Rotation {
  T sine;
  Real versine;  // 1 - cosine

  __init(T sine) {
    this.sine = sine;
    versine = math::divide(squared(sine), 1 + math::sqrt(1 - squared(sine)));
  }

  T first(T x, T y) { return x - fma(conj(sine), y, times(x, versine)); }
  T second(T x, T y) { return y + fma(sine, x, times(y, -versine)); }

  void apply(Matrix a, uint2 one, uint2 other) {
    let x = a[one.x, one.y];
    let y = a[other.x, other.y];
    a[one.x, one.y] = first(x, y);
    a[other.x, other.y] = second(x, y);
  }
}

// A member's next rows of one column, with zeros from `end` on.
[ForceInline]
T[InFlight] loadRows(Matrix a, uint first, uint end, uint column) {
  T elements[InFlight];
  [ForceUnroll]
  for (uint u = 0; u < InFlight; u++) {
    let element = a[min(first + u * args.team, end - 1), column];
    elements[u] = first + u * args.team < end ? element : T(0);
  }
  return elements;
}

// Diagonalises [[left, cross], [conj(cross), right]]. Returns whether that mattered.
bool rotateColumns(Matrix a, Matrix sines, uint pair, uint round, bool busy, uint lane) {
  let member = lane & (args.team - 1);
  let p = columnsOf(pair, round).x;
  let q = columnsOf(pair, round).y;
  Real left = 0;
  Real right = 0;
  var cross = T(0);
  if (Hermitian) {
    left = re(a[p, p]);
    right = re(a[q, q]);
    cross = a[p, q];
    groupBarrier();
  } else {
    for (uint i = member; i < args.size; i += InFlight * args.team) {
      let x = loadRows(a, i, args.size, p);
      let y = loadRows(a, i, args.size, q);
      [ForceUnroll]
      for (uint u = 0; u < InFlight; u++) {
        left += squared(x[u]);
        right += squared(y[u]);
        cross = fma(conj(x[u]), y[u], cross);
      }
    }
    let sums = mergeTeam(Sums({ T(left), T(right), cross }), lane, args.team).values;
    left = re(sums[0]);
    right = re(sums[1]);
    cross = sums[2];
  }

  // What is far below the rounding of the largest element is left alone: it might shrink for ever.
  let tiny = epsilon() / Real(4 * args.size);
  let size = math::abs(cross);
  let noise = max(epsilon() * math::sqrt(math::abs(left)) * math::sqrt(math::abs(right)), Hermitian ? tiny : Real(0));
  let rotates = busy && size > 0.25 * noise && (Hermitian || min(left, right) > tiny * tiny);
  let cotangent = math::divide(right - left, 2 * size);
  let tangent = math::divide(math::copySign(Real(1), cotangent), math::abs(cotangent) + math::hypot(cotangent, Real(1)));
  let sine = rotates ? times(cross, math::divide(tangent, size * math::sqrt(fma(tangent, tangent, Real(1))))) : T(0);
  if (Hermitian && busy && member == 0) sines[pair, 0] = sine;
  if (!rotates) return false;

  let rotation = Rotation(sine);
  for (uint first = member; first < args.rows; first += InFlight * args.team) {
    let x = loadRows(a, first, args.rows, p);
    let y = loadRows(a, first, args.rows, q);
    [ForceUnroll]
    for (uint u = 0; u < InFlight; u++) {
      let i = first + u * args.team;
      if (Hermitian && (i == p || i == q)) {
        a[i, i] = T(i == p ? fma(-tangent, size, left) : fma(tangent, size, right));
        a[i, p + q - i] = T(0);
      } else if (i < args.rows) {
        a[i, p] = rotation.first(x[u], y[u]);
        a[i, q] = rotation.second(x[u], y[u]);
      }
    }
  }
  return size > 4 * noise;
}

// Within the team's own two columns.
void rotateRows(Matrix a, Matrix sines, uint pair, uint round, uint lane) {
  let columns = columnsOf(pair, round);
  for (uint other = lane & (args.team - 1); other < args.size / 2; other += args.team) {
    if (other == pair) continue;
    let rows = columnsOf(other, round);
    let rotation = Rotation(conj(sines[other, 0]));
    rotation.apply(a, uint2(rows.x, columns.x), uint2(rows.y, columns.x));
    rotation.apply(a, uint2(rows.x, columns.y), uint2(rows.y, columns.y));
  }
}

void kernel(uint group, uint lane) {
  var batch = group;
  let item = (args.tiles.split(batch) * GroupSize + lane) / args.team;
  let busy = item < args.size / 2;
  let pair = busy ? item : 0;
  let a = args.work.of(batch);
  let sines = args.sines.of(batch);
  let stepsInSweep = StepsInRound * (args.size - 1);

  var moved = false;
  for (uint step = args.firstStep; step < args.firstStep + args.steps; step++) {
    if (step > args.firstStep && step % stepsInSweep == 0) {
      if (total(T(moved), lane) == 0) return;
      moved = false;
    }
    let round = step % stepsInSweep / StepsInRound;
    if (step % StepsInRound == 0) {
      if (rotateColumns(a, sines, pair, round, busy, lane)) moved = true;
    } else if (busy) {
      rotateRows(a, sines, pair, round, lane);
    }
    groupBarrier();
  }
  if (moved) args.moved.store(batch, 1);
}
