// Ops that select or scatter the elements that a mask picks. Mirrors shaders/ops/indexing/compact.slang.
#include "generated/indexing/mask.h"

#include <ATen/ExpandUtils.h>
#include <ATen/MemoryOverlap.h>

#include "kernels/copy.h"
#include "kernels/indexed.h"

namespace metalops::ops {
namespace {

// In row-major order, how many elements up to and including each one are nonzero.
at::Tensor running_count(const at::Tensor& self) {
  return self.to(c10::kBool).reshape({self.numel()}).cumsum(0, c10::kInt);
}

// The nonzero elements of a tensor, counted tile by tile.
class Compaction {
 public:
  explicit Compaction(const at::Tensor& self)
      : mask_(self.to(c10::kBool).contiguous()),
        counts_(new_tensor({ceil_div(self.numel(), kTile)}, c10::kInt)) {
    run(Action::Count, 1, counts_, {}, {1});
    if (counts_.numel() > 1) counts_.cumsum_(0, c10::kInt);
  }

  // Waits for the device.
  int64_t count() const { return counts_.numel() ? counts_.select(0, -1).item<int64_t>() : 0; }

  // Of as many as `out` has rows.
  at::Tensor write_coordinates(const at::Tensor& out) const {
    return run(Action::Coordinates, mask_.dim(), out, {}, mask_.sizes());
  }

  // `input` has the mask's shape.
  at::Tensor select(const at::Tensor& input) const {
    return run(Action::Elements, input.element_size(), new_tensor({count()}, input.scalar_type()),
               input.contiguous(), {1});
  }

 private:
  enum class Action { Count, Coordinates, Elements };
  // A thread has one pack of the mask.
  static constexpr int64_t kTile = 16 * Launch::kGroupSize;

  at::Tensor run(Action action, int64_t size, const at::Tensor& out, const at::Tensor& input,
                 c10::IntArrayRef sizes) const {
    if (out.numel() == 0) return out;
    Launch launch("ops/indexing/compact");
    launch.constant("Action", static_cast<int>(action))
        .constant("Size", size)
        .write("output", out)
        .read("input", input)
        .read("mask", mask_)
        .read("counts", counts_)
        .u32("elements", mask_.numel())
        .u32("rows", out.size(0));
    for (const int64_t length : sizes) launch.divisor("sizes", length);
    // A thread may write for each of its elements, which is more than the stream expects of one.
    launch.operations(Cost::kPerByte * out.nbytes()).run(counts_.numel());
    return out;
  }

  at::Tensor mask_, counts_;
};

}  // namespace

at::Tensor nonzero(const at::Tensor& self) {
  const Compaction chosen(self);
  return chosen.write_coordinates(new_tensor({chosen.count(), self.dim()}, c10::kLong));
}

at::Tensor nonzero_static(const at::Tensor& self, int64_t size, int64_t fill_value) {
  TORCH_CHECK(size >= 0, "nonzero_static: 'size' must be an non-negative integer");
  return Compaction(self).write_coordinates(new_tensor({size, self.dim()}, c10::kLong).fill_(fill_value));
}

at::Tensor masked_select(const at::Tensor& self, const at::Tensor& mask) {
  TORCH_CHECK(mask.scalar_type() == c10::kBool, "masked_select: expected BoolTensor for mask");
  const at::DimVector sizes = at::infer_size_dimvector(self.sizes(), mask.sizes());
  return Compaction(mask.expand(sizes)).select(self.expand(sizes));
}

at::Tensor& masked_scatter_(at::Tensor& self, const at::Tensor& mask, const at::Tensor& source) {
  static const IndexRule kRule{
      {Fault::Type::Runtime, "masked_scatter: the source has fewer elements than the mask has ones"}, true};
  at::assert_no_internal_overlap(self);
  TORCH_CHECK(self.dtype() == source.dtype(),
              "masked_scatter: expected self and source to have same dtypes but got ", self.dtype(), " and ",
              source.dtype());
  TORCH_CHECK(mask.scalar_type() == c10::kBool,
              "masked_scatter_ only supports boolean masks, but got mask with dtype ", mask.scalar_type());
  const at::Tensor chosen = mask.expand(self.sizes());
  if (self.numel() == 0) return self;
  // An element that is not chosen reads one that exists, and drops it. So an empty source needs a stand-in.
  const bool empty = source.numel() == 0;
  const at::Tensor index = empty ? chosen.to(c10::kInt) : running_count(chosen).view(self.sizes()).sub_(1);
  const at::Tensor gathered = new_tensor(self.sizes(), self.scalar_type());
  Indexed::flat(gathered, empty ? new_tensor({1}, self.scalar_type()) : source.contiguous(), index, kRule)
      .gather();
  return self.copy_(gathered.where(chosen, self));
}

}  // namespace metalops::ops
