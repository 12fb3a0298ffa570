// The tiled kernels hold `Rows` rows of some matrices, and stream two others past them, `Columns` rows at a time.
//
// The host adds the file of a tier, which defines `Tiles`, and a `Fragment`: Rows x Side floats, of which each thread
// has `Slots`. Slot i lies in the same row and column of every fragment. A thread's sums span `OwnWidth` of the head's
// columns. All threads call a tier's functions together.
#include "ops/attention/problem.slang"

static const uint Rows = given::Rows;
static const uint Columns = given::Columns;
static const uint Stages = given::Stages;  // streamed pairs in shared memory

typealias Scores = Fragment[Columns / Side];
typealias Sums = Fragment[OwnWidth / Side];
typealias PerRow = float[Slots];

[ForceInline]
Fragment[Count] zeros<let Count : uint>() {
  Fragment parts[Count];
  [unroll]
  for (uint f = 0; f < Count; f++) parts[f] = Fragment(0.0);
  return parts;
}

[ForceInline]
void scaleRows(inout Sums sums, PerRow factors) {
  [unroll]
  for (uint n = 0; n < OwnWidth / Side * Slots; n++) sums[n / Slots][n % Slots] *= factors[n % Slots];
}

// Puts the fetched pair into shared memory. The caller's barrier then has to follow. With two stages, the last one
// already keeps the slowest reader ahead of this.
[ForceInline]
void advance(inout Tiles tiles) {
  if (Stages == 1) GroupMemoryBarrierWithGroupSync();
  tiles.stage = (tiles.stage + 1) % Stages;
  tiles.publish();
}

// Which head a group works on, and its first row. Under a causal mask, the blocks with the most work go first.
uint2 locate(uint group, uint heads, uint rows, bool rowsAreKeys) {
  let blocks = (rows + Rows - 1) / Rows;
  if (args.problem.causal == 0) return uint2(group / blocks, group % blocks * Rows);
  return uint2(group % heads, (rowsAreKeys ? group / heads : blocks - 1 - group / heads) * Rows);
}

// The query and key of element n = fragment * Slots + slot, in a tile that starts at `corner`.
[ForceInline]
uint2 placeOf(Tiles tiles, uint2 corner, uint n, bool rowsAreKeys) {
  let place = uint2(tiles.row(n % Slots), n / Slots * Side + tiles.column(n % Slots));
  return corner + (rowsAreKeys ? place.yx : place);
}

// Scales and masks a tile of products.
[ForceInline]
void toScores(inout Scores tile, Tiles tiles, Input<Mask> mask, uint2 corner, bool rowsAreKeys) {
  [unroll]
  for (uint n = 0; n < Columns / Side * Slots; n++) {
    let place = placeOf(tiles, corner, n, rowsAreKeys);
    tile[n / Slots][n % Slots] = args.problem.score(tile[n / Slots][n % Slots], mask, place.x, place.y);
  }
  cutEdges(tile, tiles, corner, rowsAreKeys);
}

// Takes out the scores past the last query or key, and past the diagonal of a causal mask.
[ForceInline]
void cutEdges(inout Scores tile, Tiles tiles, uint2 corner, bool rowsAreKeys) {
  let last = corner + (rowsAreKeys ? uint2(Columns, Rows) : uint2(Rows, Columns)) - 1;
  if (args.problem.sees(corner.x, last.y) && last.x < args.problem.queries) return;
  [unroll]
  for (uint n = 0; n < Columns / Side * Slots; n++) {
    let place = placeOf(tiles, corner, n, rowsAreKeys);
    tile[n / Slots][n % Slots] = args.problem.sees(place.x, place.y) ? tile[n / Slots][n % Slots] : noScore();
  }
}
