// The geometry that the direct kernels share. Tensors have any strides; axes are innermost first.
import lib.index;
import lib.memory;

typealias In = given::In;
static const uint Dims = given::Dims;
static const bool Transposed = given::Transposed;

struct Axis {
  Divisor positions;
  Divisor taps;
  Divisor stride;
  int padding;
  int dilation;
  uint inputSize;
  uint inputStride;
  uint outputStride;

  // Adds the offset of the input that a position meets through a tap. False if there is none.
  bool meets(uint position, uint tap, inout uint offset) {
    var at = position * stride.value + tap * dilation - padding;
    if (Transposed) {
      at = position + padding - tap * dilation;
      if (int(at) < 0 || stride.split(at) != 0) return false;
    }
    offset += at * inputStride;
    return at < inputSize;
  }
}

struct Geometry {
  Divisor filters;  // of one group
  uint channels;    // of one group
  uint taps;
  uint inputBatchStride;
  uint inputChannelStride;
  uint outputBatchStride;
  uint outputChannelStride;
  Axis axes[Dims];

  // Takes the position off the low end of `index`, and returns its offset in the output.
  [ForceInline]
  uint locate(inout uint index, out uint position[Dims]) {
    uint offset = 0;
    [ForceUnroll]
    for (int d = 0; d < Dims; d++) {
      position[d] = axes[d].positions.split(index);
      offset += position[d] * axes[d].outputStride;
    }
    return offset;
  }

  [ForceInline]
  bool meets(uint position[Dims], uint tap, out uint offset) {
    var rest = tap;
    var inside = true;
    offset = 0;
    [ForceUnroll]
    for (int d = 0; d < Dims; d++) {
      if (!axes[d].meets(position[d], d + 1 < Dims ? axes[d].taps.split(rest) : rest, offset)) inside = false;
    }
    return inside;
  }
}
