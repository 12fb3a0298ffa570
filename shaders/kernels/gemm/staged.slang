// For the tiers whose sums leave through shared memory, in parts of StageM x StageN. The including tier defines those, and
//
//   stagePart(sums, part, lane)     puts a part there
//   staged(row, four, i)            reads one sum of it

static const uint Interleave = given::Interleave;

// Lanes run over `Interleave` rows and then over the columns, which is the order of C in memory.
void drain(Tile tile, uint firstRow, uint firstColumn, uint lane) {
  static const uint Runs = GroupSize / Interleave < StageN / Run ? GroupSize / Interleave : StageN / Run;
  for (uint run = lane / Interleave % Runs; run < StageN / Run; run += Runs) {
    let column = run * Run;
    if (firstColumn + column >= args.schedule.n) return;
    let place = Column(tile.batch, firstColumn + column);
    let rows = min(StageM, max(args.schedule.m, firstRow) - firstRow);
    for (uint row = lane % Interleave + lane / (Interleave * Runs) * Interleave; row < rows; row += GroupSize / Runs) {
      RunOfSums sums;
      [ForceUnroll]
      for (uint i = 0; i < Run; i++) {
        sums[i] = Run == 1 ? staged(row, column / 4, column % 4) : staged(row, run * (Run / 4) + i / 4, i % 4);
      }
      tile.deliver(firstRow + row, firstColumn + column, place, sums);
    }
  }
}

// `inout` only spares the copies.
[ForceInline]
void deliverPart(inout Sums sums, uint part, inout Tile tile, uint lane) {
  GroupMemoryBarrierWithGroupSync();
  stagePart(sums, part, lane);
  GroupMemoryBarrierWithGroupSync();
  drain(tile, tile.m + part / (TileN / StageN) * StageM, tile.n + part % (TileN / StageN) * StageN, lane);
}
