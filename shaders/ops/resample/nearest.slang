// Nearest-neighbour resizing, as bits. A thread writes `Width` elements: of a row, or if ChannelsLast of a pixel.
#include "ops/resample/axis.slang"

typealias Element = given::Element;
static const uint Rank = given::Rank;
static const uint Width = given::Width;
static const bool ChannelsLast = given::ChannelsLast;

struct Args {
  Output<Element> output;
  Input<Element> input;
  Axis axes[Rank];
  Planes planes;
}

uint offsetAlong(uint axis, int position) { return args.axes[axis].footprint(position).first * args.planes.stride(axis); }

void kernel(uint group, uint lane) {
  let index = (group * GroupSize + lane) * Width;
  if (index >= args.planes.count) return;
  let place = args.planes.place<Rank>(index);
  var row = place.plane;
  [ForceUnroll]
  for (uint axis = 1; axis < Rank; axis++) row += offsetAlong(axis, place.at[axis]);
  var pack = Pack<Element>();
  if (ChannelsLast) {
    pack = args.input.loadPack<Width>(row + offsetAlong(0, place.at.x));
  } else {
    [ForceUnroll]
    for (int i = 0; i < Width; i++) pack.setBits(i, args.input.loadBits(row + offsetAlong(0, place.at.x + i)));
  }
  args.output.storePack<Width>(index, pack);
}
