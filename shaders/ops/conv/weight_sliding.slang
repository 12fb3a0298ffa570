// The weight gradient of sliding.slang. A team sums one block of taps of one channel over one split of the tiles. Its
// members are `across` lanes apart, and the lanes between them have the next filters.
#include "ops/conv/window.slang"

typealias T = float;
static const uint StateBytes = 4 * TapsX;
#include "lib/team.slang"

struct Args {
  Output<F32> partials;  // [split, filter, channel, y, x]
  Input<In> input;
  Input<In> gradient;
  uint tiles;
  uint tilesPerSplit;
  Divisor across;
  Divisor team;
  Divisor channels;
  Divisor blocksX;
  Divisor blocksY;
  Divisor bands;  // of `across` blocks of filters
  Geometry geometry;
}

struct RowOfTotals : IState {
  float values[TapsX];

  static RowOfTotals identity() { return {}; }
  RowOfTotals merge(RowOfTotals other) {
    var merged = this;
    [ForceUnroll]
    for (int t = 0; t < TapsX; t++) merged.values[t] += other.values[t];
    return merged;
  }
}

typealias RowOfFactors = Values[OutputsX];

RowOfFactors loadFactors(uint plane, int x, uint y) {
  let geometry = args.geometry;
  var line = Line(args.gradient, plane + min(y, geometry.y.outputSize - 1) * geometry.y.outputStride, y < geometry.y.outputSize,
                  x, geometry.x.dilation.value, geometry.x.outputSize, geometry.x.outputStride);
  RowOfFactors factors;
  [ForceUnroll]
  for (int f = 0; f < (ChannelsLast ? 1 : Filters); f++, line.start += geometry.outputChannelStride) {
    [ForceUnroll]
    for (int o = 0; o < OutputsX; o++) {
      if (ChannelsLast) {
        factors[o] = line.load<Filters>(o);
      } else {
        factors[o][f] = line.load<1>(o)[0];
      }
    }
  }
  return factors;
}

void accumulate(inout Values sums[TapsX], Values row[WindowX], RowOfFactors factors) {
  [ForceUnroll]
  for (int n = 0; n < OutputsX * TapsX; n++) {
    sums[n % TapsX] = fma(row[columnOf(n / TapsX, n % TapsX)], factors[n / TapsX], sums[n % TapsX]);
  }
}

void kernel(uint group, uint lane) {
  let geometry = args.geometry;
  var split = group * GroupSize + lane;
  var block = args.across.split(split);
  let member = args.team.split(split);
  let channel = args.channels.split(split);
  let tapX = args.blocksX.split(split) * TapsX;
  let tapY = args.blocksY.split(split) * TapsY;
  block += args.bands.split(split) * args.across.value;
  let busy = block < geometry.filterBlocks.value && split * args.tilesPerSplit < args.tiles;
  let filter = block * Filters;
  let inputPlane = (geometry.filtersPerGroup.quotient(filter) * geometry.channelsPerGroup + channel) * geometry.inputChannelStride;

  Values sums[TapsY][TapsX] = {};
  let end = busy ? min((split + 1) * args.tilesPerSplit, args.tiles) : 0;
  for (uint tile = split * args.tilesPerSplit + member; tile < end; tile += args.team.value) {
    var batch = tile;
    let x = geometry.x.firstOutput(batch, OutputsX);
    let y = geometry.y.firstOutput(batch, OutputsY);
    let first = int2(geometry.x.firstInput(x, tapX, 1), geometry.y.firstInput(y, tapY, 1));
    let outputPlane = batch * geometry.outputBatchStride + filter * geometry.outputChannelStride;
    RowOfFactors factors[OutputsY];
    [ForceUnroll]
    for (int i = 0; i < WindowY; i++) {
      if (i % OutputStrideY == 0 && i / OutputStrideY < OutputsY) {
        factors[min(i / OutputStrideY, OutputsY - 1)] = loadFactors(outputPlane, x, y + i / OutputStrideY * geometry.y.dilation.value);
      }
      let row = loadRow(geometry.inputs(args.input, inputPlane + batch * geometry.inputBatchStride, first, i));
      [ForceUnroll]
      for (int o = 0; o < OutputsY; o++) {
        let t = i - o * OutputStrideY;
        if (t >= 0 && t < TapsY) accumulate(sums[clamp(t, 0, TapsY - 1)], row, factors[o]);
      }
    }
  }

  [ForceUnroll]
  for (int n = 0; n < TapsY * Filters; n++) {
    RowOfTotals totals;
    [ForceUnroll]
    for (int t = 0; t < TapsX; t++) totals.values[t] = sums[n / Filters][t][n % Filters];
    totals = mergeTeam(totals, lane, args.team.value, args.across.value);
    let row = tapY + n / Filters;
    let plane = (split * geometry.filterBlocks.value * Filters + filter + n % Filters) * geometry.channelsPerGroup + channel;
    let start = (plane * geometry.y.taps + row) * geometry.x.taps;
    if (busy && member == 0 && row < geometry.y.taps) {
      [ForceUnroll]
      for (int t = 0; t < TapsX; t++) {
        if (tapX + t < geometry.x.taps) args.partials.store(start + tapX + t, totals.values[t]);
      }
    }
  }
}
