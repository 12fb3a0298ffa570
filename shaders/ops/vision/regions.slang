// What the kernels of regions of interest share. A team of threads takes one bin of [region, channel, y, x].
import lib.index;
import lib.math;
import lib.memory;

typealias Element = given::Element;
typealias T = Element.Value;

static const uint StateBytes = 2 * sizeof(T);
#include "lib/team.slang"

struct Bin {
  bool exists;
  uint index, member;  // of the bin, and of this thread in its team
  uint image, channel, y, x;
  T left, top, right, bottom;  // of its region, scaled
}

struct Regions {
  Input<Element> rois;  // [region][image, left, top, right, bottom]
  Scalar<Element> scale;
  Fault fault;
  Divisor binsAcross, binsDown, channels;
  uint bins, team, images, height, width;

  Bin find(uint group, uint lane) {
    Bin bin;
    bin.index = group * (GroupSize / team) + lane / team;
    bin.member = lane % team;
    var region = min(bin.index, bins - 1);
    bin.x = binsAcross.split(region);
    bin.y = binsDown.split(region);
    bin.channel = channels.split(region);
    let image = rois.load(5 * region);
    let isKnown = image > T(-1) && image < T(images);
    if (!isKnown) fault.raise();
    bin.exists = isKnown && bin.index < bins;
    bin.image = isKnown ? uint(int(image)) : 0;
    bin.left = rois.load(5 * region + 1) * scale.value;
    bin.top = rois.load(5 * region + 2) * scale.value;
    bin.right = rois.load(5 * region + 3) * scale.value;
    bin.bottom = rois.load(5 * region + 4) * scale.value;
    return bin;
  }
}

// As a whole number from 0 to `most`. NaN gives 0.
uint within(T position, uint most) { return position > T(0) ? position < T(most) ? uint(int(position)) : most : 0; }
