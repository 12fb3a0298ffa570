// Jacobi's method: rotates pairs of columns of a square matrix until they are orthogonal or, if it is Hermitian,
// pairs of columns and of rows until it is diagonal. Rows below it, which start as the identity, collect the rotations.
//
// A team has one pair. A round is one step, or if Hermitian two: columns, then rows. Only a matrix that has one group
// may take several in a launch.
#define SUMS 3
#include "ops/linalg/rotations.slang"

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

// Returns whether that mattered.
bool rotateColumns(Matrix a, Matrix sines, uint pair, uint round, bool busy, uint lane) {
  let member = lane & (args.team - 1);
  let p = columnsOf(pair, round, args.size).x;
  let q = columnsOf(pair, round, args.size).y;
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

  let found = Diagonalisation(left, right, cross, args.size, Hermitian);
  if (Hermitian && busy && member == 0) sines[pair, 0] = found.sine;
  if (!busy || !found.rotates) return false;

  let rotation = Rotation.by(found.sine);
  for (uint first = member; first < args.rows; first += InFlight * args.team) {
    let x = loadRows(a, first, args.rows, p);
    let y = loadRows(a, first, args.rows, q);
    [ForceUnroll]
    for (uint u = 0; u < InFlight; u++) {
      let i = first + u * args.team;
      if (Hermitian && (i == p || i == q)) {
        a[i, i] = T(i == p ? found.left : found.right);
        a[i, p + q - i] = T(0);
      } else if (i < args.rows) {
        a[i, p] = rotation.first(x[u], y[u]);
        a[i, q] = rotation.second(x[u], y[u]);
      }
    }
  }
  return found.matters;
}

// Within the team's own two columns.
void rotateRows(Matrix a, Matrix sines, uint pair, uint round, uint lane) {
  let columns = columnsOf(pair, round, args.size);
  for (uint other = lane & (args.team - 1); other < args.size / 2; other += args.team) {
    if (other == pair) continue;
    let rows = columnsOf(other, round, args.size);
    let rotation = Rotation.by(sines[other, 0]).ofRows;
    [ForceUnroll]
    for (uint side = 0; side < 2; side++) {
      let x = a[rows.x, columns[side]];
      let y = a[rows.y, columns[side]];
      a[rows.x, columns[side]] = rotation.first(x, y);
      a[rows.y, columns[side]] = rotation.second(x, y);
    }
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
