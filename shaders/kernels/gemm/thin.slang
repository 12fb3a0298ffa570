// For up to TileM rows of A, whose packs run along k: B is read once, straight from memory. `Sharers` lanes divide k
// between them for each line of B, or for each pack of lines.
static const uint Lines = AlongKB ? 1 : PackSize;
static const uint Teams = GroupSize / Sharers;
static const uint Depth = AlongKB ? 4 : PackSize;  // packs of B in flight

groupshared Sum shares[Sharers][Teams * Lines + 1];

void kernel(uint group, uint lane) {
  let tile = Tile(group);
  // Neighbouring lanes read neighbouring packs.
  let team = AlongKB ? lane / Sharers : lane % Teams;
  let sharer = AlongKB ? lane % Sharers : lane / Teams;
  let source = B(tile.batch, tile.n + team * Lines);

  Sum sums[TileM][Lines] = {};
  static const uint Step = Sharers * PackSize;
  for (uint k = tile.kBegin + sharer * PackSize; k < tile.kEnd; k += AlongKB ? Depth * Step : Step) {
    Pack<In> b[Depth];
    [ForceUnroll]
    for (uint d = 0; d < Depth; d++) b[d] = source.load(k + (AlongKB ? d * Step : d), tile.kEnd);
    [ForceUnroll]
    for (uint row = 0; row < TileM; row++) {
      [ForceUnroll]
      for (uint d = 0; d < Depth; d++) {
        let a = A(tile.batch, row).load(AlongKB ? k + d * Step : k, tile.kEnd);
        [ForceUnroll]
        for (uint i = 0; i < PackSize; i++) {
          sums[row][i % Lines] = multiplyAdd(a.get(AlongKB ? i : d), b[d].get(i), sums[row][i % Lines]);
        }
      }
    }
  }

  // Every lane adds up some of one column's shares, then one lane adds up those.
  static const uint Helpers = GroupSize / TileN < Sharers / 4 ? GroupSize / TileN : Sharers / 4;
  let column = lane % TileN;
  let helper = lane / TileN;
  [ForceUnroll]
  for (uint row = 0; row < TileM; row++) {
    [ForceUnroll]
    for (uint i = 0; i < Lines; i++) shares[sharer][team * Lines + i] = sums[row][i];
    GroupMemoryBarrierWithGroupSync();
    var sum = Sum(0);
    if (helper < Helpers) {
      for (uint i = helper; i < Sharers; i += Helpers) sum += shares[i][column];
      shares[helper][column] = sum;
    }
    GroupMemoryBarrierWithGroupSync();
    if (helper == 0 && row < args.schedule.m && tile.n + column < args.schedule.n) {
      for (uint i = 1; i < Helpers; i++) sum += shares[i][column];
      tile.deliver(row, tile.n + column, Column(tile.batch, tile.n + column), { sum });
    }
    if (row + 1 < TileM) GroupMemoryBarrierWithGroupSync();
  }
}
