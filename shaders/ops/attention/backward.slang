// Attention's gradients. With the weights P = e^(score - logSumExp) and delta = sum(gradOutput * output) per query,
//
//   gradScores = P * (gradOutput * transpose(value) - delta)
//   gradQuery = gradScores * key * scale
//   gradKey = transpose(gradScores) * query * scale          gradValue = transpose(P) * gradOutput
//
// A group holds a block of queries and sums gradQuery; or, with RowsAreKeys, a block of keys, and sums the other two.
// Computing the scores twice spares atomics, and makes the result reproducible.
#include "ops/attention/tiles.slang"

static const bool RowsAreKeys = given::RowsAreKeys;
static const bool GradMask = given::GradMask;

struct Args {
  Problem problem;
  Heads gradOutput;
  OutputHeads gradRows;  // of the query, or of the key
  OutputHeads gradValue;
  Input<F32> statistics;  // logSumExp and delta, for each query
  Output<F32> gradScores;  // written if GradMask
}

groupshared float2 columnStatistics[Stages][Columns];

float2 statisticsOf(uint head, uint query) {
  let index = head * args.problem.queries + min(query, args.problem.queries - 1);
  return asfloat(args.statistics.loadPack<2>(2 * index).words.xy);
}

// Turns scores into the weights that dropout kept, and gradOutput * transpose(value) into gradScores.
[ForceInline]
void differentiate(inout Scores tile, inout Scores grads, Tiles tiles, float2 rowStatistics[Slots], uint2 dropoutKey,
                   uint2 corner) {
  let keptScale = args.problem.keptScale();
  [unroll]
  for (uint n = 0; n < Columns / Side * Slots; n++) {
    let at = placeOf(tiles, corner, n, RowsAreKeys);
    let statistics = RowsAreKeys ? columnStatistics[tiles.stage][at.x - corner.x] : rowStatistics[n % Slots];
    let w = weight(tile[n / Slots][n % Slots], statistics.x);
    let kept = args.problem.keeps(dropoutKey, at.x, at.y);
    let grad = grads[n / Slots][n % Slots];
    tile[n / Slots][n % Slots] = kept ? w : 0;
    grads[n / Slots][n % Slots] = w * ((!Dropout ? grad : kept ? grad * keptScale : 0) - statistics.y);
  }
}

void overQueries(uint group, uint lane) {
  var tiles = Tiles(lane);
  let place = locate(group, args.problem.batches * args.problem.heads, args.problem.queries, false);
  let head = place.x;
  let firstQuery = place.y;
  var keys = args.problem.byKey(args.problem.key, head);
  var values = args.problem.byKey(args.problem.value, head);
  keys.rows = values.rows = args.problem.keysBefore(firstQuery + Rows);
  tiles.fetch(keys, values);
  float2 statistics[Slots];
  [unroll]
  for (uint i = 0; i < Slots; i++) statistics[i] = statisticsOf(head, firstQuery + tiles.row(i));
  let queries = tiles.hold(args.problem.byQuery(args.problem.query, head).from(firstQuery));
  let gradOutput = tiles.hold(args.problem.byQuery(args.gradOutput, head).from(firstQuery));
  let mask = args.problem.maskOf(head);
  let dropoutKey = args.problem.dropoutKeyOf(head);

  var gradQuery = zeros<OwnWidth / Side>();
  for (uint firstKey = 0; firstKey < keys.rows; firstKey += Columns) {
    advance(tiles);
    GroupMemoryBarrierWithGroupSync();
    tiles.fetch(keys.from(firstKey + Columns), values.from(firstKey + Columns));
    let corner = uint2(firstQuery, firstKey);
    var tile = tiles.products<0>(queries);
    var grads = tiles.products<1>(gradOutput);
    toScores(tile, tiles, mask, corner, false);
    differentiate(tile, grads, tiles, statistics, dropoutKey, corner);
    [unroll]
    for (uint n = 0; n < (GradMask ? Columns / Side * Slots : 0); n++) {
      let at = placeOf(tiles, corner, n, false);
      let index = (head * args.problem.queries + at.x) * args.problem.keys + at.y;
      if (args.problem.sees(at.x, at.y)) args.gradScores.store(index, grads[n / Slots][n % Slots]);
    }
    tiles.accumulate<0>(gradQuery, grads);
  }
  tiles.store(args.problem.byQuery(args.gradRows, head).from(firstQuery), gradQuery, args.problem.scale);
}

void overKeys(uint group, uint lane) {
  var tiles = Tiles(lane);
  let headsPerKey = args.problem.headsPerKey;
  let place = locate(group, args.problem.batches * args.problem.heads / headsPerKey, args.problem.keys, true);
  let firstHead = place.x * headsPerKey;
  let firstKey = place.y;
  let keys = tiles.hold(args.problem.byKey(args.problem.key, firstHead).from(firstKey));
  let values = tiles.hold(args.problem.byKey(args.problem.value, firstHead).from(firstKey));
  let start = args.problem.causal != 0 ? firstKey : 0;
  float2 unused[Slots] = {};

  var gradKey = zeros<OwnWidth / Side>();
  var gradValue = zeros<OwnWidth / Side>();
  for (uint head = firstHead; head < firstHead + headsPerKey; head++) {
    let queries = args.problem.byQuery(args.problem.query, head);
    let gradOutput = args.problem.byQuery(args.gradOutput, head);
    let mask = args.problem.maskOf(head);
    let dropoutKey = args.problem.dropoutKeyOf(head);
    tiles.fetch(queries.from(start), gradOutput.from(start));
    var statistics = statisticsOf(head, start + lane % Columns);
    for (uint firstQuery = start; firstQuery < queries.rows; firstQuery += Columns) {
      advance(tiles);
      if (lane < Columns) columnStatistics[tiles.stage][lane] = statistics;
      GroupMemoryBarrierWithGroupSync();
      tiles.fetch(queries.from(firstQuery + Columns), gradOutput.from(firstQuery + Columns));
      statistics = statisticsOf(head, firstQuery + Columns + lane % Columns);
      let corner = uint2(firstQuery, firstKey);
      var tile = tiles.products<0>(keys);
      var grads = tiles.products<1>(values);
      toScores(tile, tiles, mask, corner, true);
      differentiate(tile, grads, tiles, unused, dropoutKey, corner);
      tiles.accumulate<1>(gradValue, tile);
      tiles.accumulate<0>(gradKey, grads);
    }
  }
  tiles.store(args.problem.byKey(args.gradRows, firstHead).from(firstKey), gradKey, args.problem.scale);
  tiles.store(args.problem.byKey(args.gradValue, firstHead).from(firstKey), gradValue, args.problem.keptScale());
}

void kernel(uint group, uint lane) {
  if (RowsAreKeys) {
    overKeys(group, lane);
  } else {
    overQueries(group, lane);
  }
}
