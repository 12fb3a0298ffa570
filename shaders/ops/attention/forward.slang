// softmax(query * transpose(key) * scale + mask) * value. A group holds a block of queries and streams the keys and
// values, keeping for each row the sum of its weights e^(score - reference).
#include "ops/attention/tiles.slang"

static const bool MaskedByKey = given::MaskedByKey;  // all queries have the same mask

struct Args {
  Problem problem;
  OutputHeads output;
  Output<F32> logSumExps;
}

// A row's reference is its largest score at some earlier time. Finding a new one takes all the row's threads, so it
// waits until a score is this far above: e^5 is still a small number in a half type.
static const float Headroom = 5;

groupshared float keyBiases[Stages][Columns];

void kernel(uint group, uint lane) {
  var tiles = Tiles(lane);
  let place = locate(group, args.problem.batches * args.problem.heads, args.problem.queries, false);
  let head = place.x;
  let firstQuery = place.y;
  var keys = args.problem.byKey(args.problem.key, head);
  var values = args.problem.byKey(args.problem.value, head);
  keys.rows = values.rows = args.problem.keysBefore(firstQuery + Rows);
  tiles.fetch(keys, values);
  let queries = tiles.hold(args.problem.byQuery(args.problem.query, head).from(firstQuery));
  let mask = args.problem.maskOf(head);
  let dropoutKey = args.problem.dropoutKeyOf(head);

  var sums = zeros<OwnWidth / Side>();
  PerRow references;
  PerRow totals;
  [unroll]
  for (uint i = 0; i < Slots; i++) {
    references[i] = -3.40282347e38;  // finite, so that a masked score minus it is not NaN
    totals[i] = 0;
  }

  var bias = MaskedByKey ? args.problem.bias(mask, 0, lane % Columns) : 0;
  for (uint firstKey = 0; firstKey < keys.rows; firstKey += Columns) {
    advance(tiles);
    if (MaskedByKey && lane < Columns) keyBiases[tiles.stage][lane] = bias;
    GroupMemoryBarrierWithGroupSync();
    tiles.fetch(keys.from(firstKey + Columns), values.from(firstKey + Columns));
    if (MaskedByKey) bias = args.problem.bias(mask, 0, firstKey + Columns + lane % Columns);
    let corner = uint2(firstQuery, firstKey);
    var tile = tiles.products<0>(queries);
    if (MaskedByKey) {
      [unroll]
      for (uint n = 0; n < Columns / Side * Slots; n++) {
        let own = keyBiases[tiles.stage][placeOf(tiles, uint2(0), n, false).y];
        tile[n / Slots][n % Slots] = fma(tile[n / Slots][n % Slots], args.problem.scale, own);
      }
      cutEdges(tile, tiles, corner, false);
    } else {
      toScores(tile, tiles, mask, corner, false);
    }

    float gaps[Columns / Side * Slots];
    var widest = 0.0;
    [unroll]
    for (uint n = 0; n < Columns / Side * Slots; n++) {
      gaps[n] = tile[n / Slots][n % Slots] - references[n % Slots];
      widest = max(widest, gaps[n]);
    }
    if (tiles.anywhere(widest > Headroom)) {
      var largest = references;
      [unroll]
      for (uint n = 0; n < Columns / Side * Slots; n++) largest[n % Slots] = max(largest[n % Slots], tile[n / Slots][n % Slots]);
      largest = tiles.acrossRows(largest, true);
      [unroll]
      for (uint n = 0; n < Columns / Side * Slots; n++) gaps[n] = tile[n / Slots][n % Slots] - largest[n % Slots];
      PerRow factors;
      [unroll]
      for (uint i = 0; i < Slots; i++) {
        factors[i] = weight(references[i], largest[i]);
        totals[i] *= factors[i];
      }
      scaleRows(sums, factors);
      references = largest;
    }

    [unroll]
    for (uint n = 0; n < Columns / Side * Slots; n++) {
      let w = weight(gaps[n]);
      let at = placeOf(tiles, corner, n, false);
      totals[n % Slots] += w;
      tile[n / Slots][n % Slots] = args.problem.keeps(dropoutKey, at.x, at.y) ? w : 0;
    }
    tiles.accumulate<1>(sums, tile);
  }

  totals = tiles.acrossRows(totals, false);
  [unroll]
  for (uint i = 0; i < Slots; i++) {
    let query = firstQuery + tiles.row(i);
    if (tiles.column(i) == 0 && query < args.problem.queries) {
      args.logSumExps.store(head * args.problem.queries + query, logSumExp(references[i], totals[i]));
    }
    totals[i] = normalizer(totals[i]);
  }
  scaleRows(sums, totals);
  tiles.store(args.problem.byQuery(args.output, head).from(firstQuery), sums, args.problem.keptScale());
}
