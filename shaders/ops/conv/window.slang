// What the sliding kernels share. A thread has a tile of OutputsY x OutputsX outputs for each of `Filters` neighbouring
// filters. For a block of TapsY x TapsX taps, it goes through the window of inputs that these meet, and loads each once.
//
// Along each axis, output o meets input i through the tap  i InputStride - o OutputStride + Origin.  A tile's outputs are
// as far apart as the taps, so that dilation leaves no gaps in the window.
import lib.index;
import lib.memory;

typealias In = given::In;
static const bool ChannelsLast = given::ChannelsLast;
static const int Filters = given::Filters;
static const bool ChannelEach = given::ChannelEach;  // each filter reads its own channel; otherwise they share a group
static const int OutputsX = given::OutputsX, OutputsY = given::OutputsY;
static const int TapsX = given::TapsX, TapsY = given::TapsY;
static const int InputStrideX = given::InputStrideX, InputStrideY = given::InputStrideY;
static const int OutputStrideX = given::OutputStrideX, OutputStrideY = given::OutputStrideY;
static const int OriginX = given::OriginX, OriginY = given::OriginY;

static const int WindowX = (TapsX - 1 + (OutputsX - 1) * OutputStrideX - OriginX) / InputStrideX + 1;
static const int WindowY = (TapsY - 1 + (OutputsY - 1) * OutputStrideY - OriginY) / InputStrideY + 1;

typealias Values = vector<float, Filters>;  // one for each filter

struct Axis {
  Divisor tiles;
  Divisor dilation;
  uint taps;
  uint stride;
  int offset;
  uint inputSize;
  uint inputStride;
  uint outputSize;
  uint outputStride;

  // Takes a tile off the low end of `index`, and returns its first output.
  int firstOutput(inout uint index, uint outputs) {
    var tile = tiles.split(index);
    let phase = dilation.split(tile);
    return int(tile * outputs * dilation.value + phase);
  }

  // Of the window, for the block that starts at `tap`.
  int firstInput(int output, uint tap, uint spread) { return int((output * stride + tap * dilation.value) / spread) + offset; }
}

// Equally spaced elements of a row.
struct Line {
  Input<In> memory;
  uint start;
  bool present;
  int first;
  uint spacing;
  uint size;
  uint stride;

  // Zeros outside the row. `Count` is 1, for a value that the filters share, or `Filters`.
  Values load<let Count : int>(int i) {
    // A load from inside the row, and a select: on an H100, a branch made the weight gradient a third slower.
    let at = uint(first) + i * spacing;
    let loaded = memory.loadPack<Count>(start + min(at, size - 1) * stride);
    let pack = Pack<In>(select(bool4(present && at < size), loaded.words, uint4(0)));
    Values values;
    [ForceUnroll]
    for (int f = 0; f < Filters; f++) values[f] = pack.get(f % Count);
    return values;
  }
}

struct Geometry {
  Divisor filterBlocks;
  Divisor filtersPerGroup;
  uint channelsPerGroup;
  uint inputBatchStride;
  uint inputChannelStride;
  uint outputBatchStride;
  uint outputChannelStride;
  Axis x;
  Axis y;

  // The window's row `i`.
  Line inputs(Input<In> input, uint plane, int2 first, int i) {
    let row = uint(first.y) + i * y.dilation.value;
    return { input, plane + min(row, y.inputSize - 1) * y.inputStride, row < y.inputSize, first.x, x.dilation.value,
             x.inputSize, x.inputStride };
  }
}

// The window's column that an output meets through a tap, or -1.
[ForceInline]
int columnOf(int output, int tap) {
  let reach = tap + output * OutputStrideX - OriginX;
  return reach >= 0 && reach % InputStrideX == 0 ? reach / InputStrideX : -1;
}

Values[WindowX] loadRow(Line line) {
  Values row[WindowX];
  [ForceUnroll]
  for (int i = 0; i < WindowX; i++) row[i] = line.load<ChannelEach ? Filters : 1>(i);
  return row;
}
