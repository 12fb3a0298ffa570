// For kernels with a thread per element of a contiguous or channels-last tensor, which reads the same batch and
// channel of another. Mirrors csrc/kernels/planes.h.
module planes;

__exported import lib.index;

public struct Place {
  public uint plane;   // its offset in the input
  public uint number;  // batch * channels + channel
  public int3 at;      // x is the last dimension
}

public struct Planes {
  public uint count;
  uint batchStride;
  uint channelStride;
  Divisor innerChannels;  // one of these two is 1
  Divisor outerChannels;
  Divisor sizes[3];
  uint strides[3];

  // Only the first `Rank` axes may be longer than 1.
  [ForceInline]
  public Place place<let Rank : uint>(uint index) {
    var rest = index;
    var channel = innerChannels.split(rest);
    var at = int3(0);
    [ForceUnroll]
    for (uint axis = 0; axis < Rank; axis++) at[axis] = int(sizes[axis].split(rest));
    channel += outerChannels.split(rest);
    return { rest * batchStride + channel * channelStride, rest * innerChannels.value * outerChannels.value + channel, at };
  }

  [ForceInline]
  public uint offset(uint plane, int3 at) { return plane + at.x * strides[0] + at.y * strides[1] + at.z * strides[2]; }

  [ForceInline]
  public uint stride(uint axis) { return axis == 0 ? strides[0] : axis == 1 ? strides[1] : strides[2]; }
}
