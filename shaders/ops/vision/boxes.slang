// What the kernels of non-maximum suppression share. Boxes come best first, and are settled a block at a time.
import lib.math;
import lib.memory;

typealias Element = given::Element;
static const uint Block = given::Block;

typealias T = Element.Value;
// A set of a block's boxes has a bit for each.
static const uint BlockWords = Block / 32;

struct Box {
  T left, top, right, bottom;

  __init(Input<Element> boxes, uint index) {
    left = boxes.load(4 * index);
    top = boxes.load(4 * index + 1);
    right = boxes.load(4 * index + 2);
    bottom = boxes.load(4 * index + 3);
  }

  T area() { return (right - left) * (bottom - top); }

  bool overlaps(Box other, T threshold) {
    let width = math::minimum(right, other.right) - math::maximum(left, other.left);
    let height = math::minimum(bottom, other.bottom) - math::maximum(top, other.top);
    let shared = math::maximum(width, T(0)) * math::maximum(height, T(0));
    return math::divide(shared, area() + other.area() - shared) > threshold;
  }
}
