// The im2col matrix of a convolution, never stored: its entries are input[position, tap and channel]. The input is
// packed as [batch, spatial..., group, channel], with whole packs of channels.

static const uint Dims = given::Dims;

// Innermost first. An entry lies at position step + tap tapStep + offset.
struct Axis {
  Divisor positions;
  Divisor taps;
  uint size;
  int step;
  int tapStep;
  int offset;
}

// Half of an entry's place: a position's part, or a tap's.
struct Reach {
  int along[Dims];
  uint offset;
}

struct Patches {
  Divisor channels;  // of one group
  uint pixelStride;
  Axis axes[Dims];

  [ForceInline]
  Reach position(uint group, uint index) {
    Reach reach = {};
    var rest = index;
    var stride = pixelStride;
    [ForceUnroll]
    for (int d = 0; d < Dims; d++) {
      reach.along[d] = int(axes[d].positions.split(rest)) * axes[d].step + axes[d].offset;
      reach.offset += reach.along[d] * stride;
      stride *= axes[d].size;
    }
    reach.offset += rest * stride + group * channels.value;
    return reach;
  }

  [ForceInline]
  Reach tap(uint index) {
    Reach reach = {};
    var rest = index;
    var stride = pixelStride;
    reach.offset = channels.split(rest);
    [ForceUnroll]
    for (int d = 0; d < Dims; d++) {
      reach.along[d] = int(d + 1 < Dims ? axes[d].taps.split(rest) : rest) * axes[d].tapStep;
      reach.offset += reach.along[d] * stride;
      stride *= axes[d].size;
    }
    return reach;
  }

  [ForceInline]
  Pack<In> load(Input<In> input, Reach position, Reach tap, bool wanted) {
    uint outside = wanted ? 0 : 1;
    [ForceUnroll]
    for (int d = 0; d < Dims; d++) outside |= uint(uint(position.along[d] + tap.along[d]) >= axes[d].size);
    return outside == 0 ? input.loadPack<PackSize>(position.offset + tap.offset) : Pack<In>();
  }
}
