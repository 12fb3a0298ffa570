// For many products of a few elements each. A thread takes a tile: one row, by one line of B or one pack of lines.
void kernel(uint group, uint lane) {
  let count = args.schedule.batches.value * args.schedule.m * args.schedule.tilesN.value;
  let index = group * GroupSize + lane;
  var tile = Tile(min(index, count - 1));
  if (!B.begin(tile, lane) || index >= count) return;
  let a = A(tile.batch, tile.m);
  let b = B(tile.batch, tile.n);

  Sum sums[TileN] = {};
  for (uint k = 0; k < tile.kEnd; k += PackSize) {
    let row = a.load(k, tile.kEnd);
    var pack = Pack<In>();
    [ForceUnroll]
    for (uint i = 0; i < PackSize; i++) {
      if (i == 0 || !AlongKB) pack = b.load(k + i, tile.kEnd);
      [ForceUnroll]
      for (uint j = 0; j < TileN; j++) sums[j] = multiplyAdd(row.get(i), pack.get(AlongKB ? i : j), sums[j]);
    }
  }
  [ForceUnroll]
  for (uint j = 0; j < TileN; j++) {
    if (tile.n + j < args.schedule.n) tile.deliver(tile.m, tile.n + j, Column(tile.batch, tile.n + j), { sums[j] });
  }
}
