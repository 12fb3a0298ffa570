// One round of Jacobi's method on a large Hermitian matrix, from one copy of it to another. A thread rotates blocks of
// 2 x 2 from both sides, and those of the rows below the matrix from the right. Each group works out the rotations that
// it needs.
#include "ops/linalg/rotations.slang"

// A group's pairs.
static const uint TileRows = given::TileRows;
static const uint TileColumns = given::TileColumns;
static const uint Blocks = TileRows * TileColumns / GroupSize;

struct Args {
  Matrix output;
  InputMatrix input;
  Output<I32> moved;  // set by a rotation that matters
  uint size;
  uint rows;
  uint round;
  Divisor tilesDown;
  Divisor tilesAcross;
}

groupshared Rotation rotations[TileRows + TileColumns];

// Pairs past the matrix are of neighbouring rows, and those past the end repeat the last.
uint2 rowsOf(uint pair) {
  let first = min(2 * pair, args.rows - 2);
  return first < args.size ? columnsOf(first / 2, args.round, args.size) : uint2(first, first + 1);
}

void kernel(uint group, uint lane) {
  var batch = group;
  let firstRowPair = args.tilesDown.split(batch) * TileRows;
  let firstColumnPair = args.tilesAcross.split(batch) * TileColumns;
  let input = args.input.of(batch);
  let output = args.output.of(batch);
  let pairs = args.size / 2;
  let rowPair = firstRowPair + lane % TileRows;
  let rows = rowsOf(rowPair);
  T blocks[Blocks][4];
  [ForceUnroll]
  for (uint b = 0; b < Blocks; b++) {
    let columns = rowsOf(min(firstColumnPair + lane / TileRows * Blocks + b, pairs - 1));
    blocks[b] = { input[rows.x, columns.x], input[rows.x, columns.y], input[rows.y, columns.x], input[rows.y, columns.y] };
  }

  if (lane < TileRows + TileColumns) {
    let pair = lane < TileRows ? rowPair : firstColumnPair + lane - TileRows;
    let own = rowsOf(min(pair, pairs - 1));
    let cross = input[own.x, own.y];
    let found = Diagonalisation(re(input[own.x, own.x]), re(input[own.y, own.y]), cross, args.size, true);
    rotations[lane] = Rotation.by(pair < pairs ? found.sine : T(0));
    // The first tile of each row writes the blocks on the diagonal.
    if (lane < TileRows && firstColumnPair == 0 && pair < pairs) {
      output[own.x, own.x] = found.rotates ? T(found.left) : input[own.x, own.x];
      output[own.y, own.y] = found.rotates ? T(found.right) : input[own.y, own.y];
      output[own.x, own.y] = found.rotates ? T(0) : cross;
      output[own.y, own.x] = found.rotates ? T(0) : conj(cross);
      if (found.matters) args.moved.store(batch, 1);
    }
  }
  GroupMemoryBarrierWithGroupSync();

  let left = rotations[lane % TileRows].ofRows;
  [ForceUnroll]
  for (uint b = 0; b < Blocks; b++) {
    let pair = firstColumnPair + lane / TileRows * Blocks + b;
    let right = rotations[TileRows + pair - firstColumnPair];
    let x = blocks[b];
    T y[4] = { right.first(x[0], x[1]), right.second(x[0], x[1]), right.first(x[2], x[3]), right.second(x[2], x[3]) };
    if (2 * rowPair < args.rows && pair < pairs && pair != rowPair) {
      let columns = rowsOf(pair);
      output[rows.x, columns.x] = left.first(y[0], y[2]);
      output[rows.y, columns.x] = left.second(y[0], y[2]);
      output[rows.x, columns.y] = left.first(y[1], y[3]);
      output[rows.y, columns.y] = left.second(y[1], y[3]);
    }
  }
}
