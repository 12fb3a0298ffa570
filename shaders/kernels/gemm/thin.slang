// For up to TileM rows of A, whose packs run along k: B is read once, straight from memory. `Team` lanes divide k
// between them for each line of B, or for each pack of lines.

static const uint Team = given::Team;

static const uint Lines = AlongKB ? 1 : PackSize;
static const uint Teams = GroupSize / Team;
static const uint Depth = AlongKB ? 4 : PackSize;  // packs of B in flight

groupshared Sum partials[Team][Teams * Lines + 1];

void kernel(uint group, uint lane) {
  var tile = Tile(group);
  if (!B.begin(tile, lane)) return;
  // Neighbouring lanes read neighbouring packs.
  let team = AlongKB ? lane / Team : lane % Teams;
  let member = AlongKB ? lane % Team : lane / Teams;
  let source = B(tile.batch, tile.n + team * Lines);

  Sum sums[TileM][Lines] = {};
  static const uint Step = Team * PackSize;
  for (uint k = tile.kBegin + member * PackSize; k < tile.kEnd; k += AlongKB ? Depth * Step : Step) {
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

  // Every lane adds up some of one column's partials, then one lane adds up those.
  static const uint Helpers = GroupSize / TileN < Team / 4 ? GroupSize / TileN : Team / 4;
  let column = lane % TileN;
  let helper = lane / TileN;
  [ForceUnroll]
  for (uint row = 0; row < TileM; row++) {
    [ForceUnroll]
    for (uint i = 0; i < Lines; i++) partials[member][team * Lines + i] = sums[row][i];
    GroupMemoryBarrierWithGroupSync();
    var sum = Sum(0);
    if (helper < Helpers) {
      for (uint i = helper; i < Team; i += Helpers) sum += partials[i][column];
      partials[helper][column] = sum;
    }
    GroupMemoryBarrierWithGroupSync();
    if (helper == 0 && row < args.schedule.m && tile.n + column < args.schedule.n) {
      for (uint i = 1; i < Helpers; i++) sum += partials[i][column];
      tile.deliver(row, tile.n + column, Column(tile.batch, tile.n + column), { sum });
    }
    if (row + 1 < TileM) GroupMemoryBarrierWithGroupSync();
  }
}
