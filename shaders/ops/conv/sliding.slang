// A convolution with few filters in a group, such as a depthwise one. A thread sums one tile in its registers.
#include "ops/conv/window.slang"

typealias Weight = given::Weight;
static const bool Ragged = given::Ragged;  // an axis's last block has fewer taps

struct Args {
  Output<In> output;
  Input<In> input;
  Input<Weight> weight;  // a thread's filters are adjacent
  Input<In> bias;        // may be null
  uint count;
  uint firstTap;
  int weightStrides[5];  // group, filter, channel, y, x
  Geometry geometry;
}

typealias RowOfTaps = Values[TapsX];
typealias RowOfSums = Values[OutputsX];

// `left` taps of the filters' row lie from `start` on.
RowOfTaps loadTaps(uint start, uint left) {
  RowOfTaps taps;
  [ForceUnroll]
  for (int t = 0; t < TapsX; t++) {
    let pack = args.weight.loadPack<Filters>(start + (Ragged ? min(t, left - 1) : t) * args.weightStrides[4]);
    [ForceUnroll]
    for (int f = 0; f < Filters; f++) taps[t][f] = pack.get(f);
  }
  return taps;
}

void accumulate(inout RowOfSums sums, Values row[WindowX], RowOfTaps taps, uint left) {
  [ForceUnroll]
  for (int t = 0; t < TapsX; t++) {
    if (!Ragged || t < left) {
      [ForceUnroll]
      for (int o = 0; o < OutputsX; o++) {
        if (columnOf(o, t) >= 0) sums[o] = fma(row[max(columnOf(o, t), 0)], taps[t], sums[o]);
      }
    }
  }
}

void storeRow(RowOfSums sums, uint start, int x) {
  let axis = args.geometry.x;
  if (ChannelsLast) {
    [ForceUnroll]
    for (int o = 0; o < OutputsX; o++) {
      var pack = Pack<In>();
      [ForceUnroll]
      for (int f = 0; f < Filters; f++) pack.set(f, sums[o][f]);
      let at = x + o * axis.dilation.value;
      if (at < axis.outputSize) args.output.storePack<Filters>(start + at * axis.outputStride, pack);
    }
    return;
  }
  static const int Run = OutputsX % 4 == 0 ? 4 : 1;
  [ForceUnroll]
  for (int n = 0; n < Filters * OutputsX; n += Run) {
    let row = start + n / OutputsX * args.geometry.outputChannelStride;
    let at = x + n % OutputsX * axis.dilation.value;
    var pack = Pack<In>();
    [ForceUnroll]
    for (int i = 0; i < Run; i++) pack.set(i, sums[n % OutputsX + i][n / OutputsX]);
    if (axis.dilation.value == 1 && at + Run <= axis.outputSize && args.output.misalignment(row + at, Run) == 0) {
      args.output.storePack<Run>(row + at, pack);
    } else {
      [ForceUnroll]
      for (int i = 0; i < Run; i++) {
        let column = at + i * axis.dilation.value;
        if (column < axis.outputSize) args.output.storeBits(row + column, pack.bits(i));
      }
    }
  }
}

void kernel(uint group, uint lane) {
  let geometry = args.geometry;
  var batch = group * GroupSize + lane;
  if (batch >= args.count) return;
  var filter = ChannelsLast ? geometry.filterBlocks.split(batch) * Filters : 0;
  let x = geometry.x.firstOutput(batch, OutputsX);
  let y = geometry.y.firstOutput(batch, OutputsY);
  if (!ChannelsLast) filter = geometry.filterBlocks.split(batch) * Filters;
  var filterGroup = filter;
  let member = geometry.filtersPerGroup.split(filterGroup);

  Values bias;
  [ForceUnroll]
  for (int f = 0; f < Filters; f++) bias[f] = args.bias.loadOr(filter + f, 0.0);
  RowOfSums sums[OutputsY];
  [ForceUnroll]
  for (int n = 0; n < OutputsY * OutputsX; n++) sums[n / OutputsX][n % OutputsX] = bias;

  for (uint channel = 0; channel < geometry.channelsPerGroup; channel++) {
    let plane = batch * geometry.inputBatchStride + (filterGroup * geometry.channelsPerGroup + channel) * geometry.inputChannelStride;
    let weights = args.firstTap + filterGroup * args.weightStrides[0] + member * args.weightStrides[1] + channel * args.weightStrides[2];
    for (uint tapY = 0; tapY < geometry.y.taps; tapY += TapsY) {
      for (uint tapX = 0; tapX < geometry.x.taps; tapX += TapsX) {
        let first = int2(geometry.x.firstInput(x, tapX, InputStrideX), geometry.y.firstInput(y, tapY, InputStrideY));
        let left = uint2(geometry.x.taps - tapX, geometry.y.taps - tapY);
        let block = weights + tapY * args.weightStrides[3] + tapX * args.weightStrides[4];
        RowOfTaps taps[TapsY];
        [ForceUnroll]
        for (int i = 0; i < WindowY; i++) {
          // A row of taps is loaded just before its first use, which keeps few of them in registers.
          let newest = i * InputStrideY + OriginY;
          [ForceUnroll]
          for (int n = 0; n < InputStrideY; n++) {
            let t = clamp(newest - n, 0, TapsY - 1);
            if (t == newest - n) taps[t] = loadTaps(block + (Ragged ? min(t, left.y - 1) : t) * args.weightStrides[3], left.x);
          }
          let row = loadRow(geometry.inputs(args.input, plane, first, i));
          [ForceUnroll]
          for (int o = 0; o < OutputsY; o++) {
            let t = newest - o * OutputStrideY;
            if (t >= 0 && t < TapsY && (!Ragged || t < left.y)) accumulate(sums[o], row, taps[clamp(t, 0, TapsY - 1)], left.x);
          }
        }
      }
    }
  }

  [ForceUnroll]
  for (int o = 0; o < OutputsY; o++) {
    let row = y + o * geometry.y.dilation.value;
    let start = batch * geometry.outputBatchStride + filter * geometry.outputChannelStride + row * geometry.y.outputStride;
    if (row < geometry.y.outputSize) storeRow(sums[o], start, x);
  }
}
