// Reads and writes through index tensors: what every indexing op comes down to. Mirrors
// shaders/kernels/indexed.slang.
//
// An op walks an index space. At each point it pairs an element of `plain` with the element of `table` at
//   the point's offset + sum of index[point] * stride, over the indices.
#pragma once

#include <ATen/TensorIterator.h>
#include <ATen/native/ReductionType.h>

#include "runtime/launch.h"

namespace metalops {

// What an op does about an index outside [0, size). It must be static.
struct IndexRule {
  Fault fault;
  bool wraps = false;  // an index in [-size, 0) counts from the end
};

struct Indexed {
  // Operands of `space`. Index i is operand kFirstIndex + i.
  static constexpr size_t kPlain = 0, kTable = 1, kFirstIndex = 2;

  struct Index {
    at::Tensor values;  // int32 or int64
    int64_t size, stride;
  };

  // The space has the shape of `plain`, and the indices are broadcast to it. `table_strides` are the table's
  // through that space, so 0 along what an index chooses.
  Indexed(at::Tensor plain, at::Tensor table, c10::IntArrayRef table_strides, c10::ArrayRef<Index> indices,
          const IndexRule& rule);

  // table[..., index[i], ...] beside plain[..., i, ...], for a vector `index`.
  static Indexed slices(const at::Tensor& plain, const at::Tensor& table, int64_t dim,
                        const at::Tensor& index, const IndexRule& rule);
  // table[i, index[i, j, k], k] beside plain[i, j, k], over the shape of `index`.
  static Indexed elements(const at::Tensor& plain, const at::Tensor& table, int64_t dim,
                          const at::Tensor& index, const IndexRule& rule);
  // A contiguous table as a vector, beside `plain` of the shape of `index`.
  static Indexed flat(const at::Tensor& plain, const at::Tensor& table, const at::Tensor& index,
                      const IndexRule& rule);

  // plain = table[...]
  void gather() const { move(true); }
  // table[...] = plain. Of duplicates any one may win, or with deterministic algorithms the last.
  void scatter() const;
  // table[...] = reduction(table[...], plain), counting every duplicate. Not for MEAN.
  // `reproducible`: floats must be added in the same order on every run.
  void accumulate(at::native::ReductionType reduction = at::native::ReductionType::SUM,
                  bool reproducible = false) const;

  at::Tensor plain, table;
  Layout space;
  c10::SmallVector<Index, 2> indices;
  const IndexRule& rule;
  int64_t start = 0;  // the table offset of the first point, where strides are negative

 private:
  enum class Action { Gather, Scatter, Locate, Add, AddInGroup, Maximum, Minimum };

  void move(bool gathers) const;
  // `target` is the table, or a wider copy of it.
  void reduce_atomically(at::native::ReductionType reduction, const at::Tensor& target) const;
  // With no reduction, the last value wins.
  void reduce_sorted(std::optional<at::native::ReductionType> reduction) const;
  Region table_region(const at::Tensor& base) const;
  // Appends the arguments after the two tensors, and runs. Offsets count packs of `width` elements.
  void run(Launch& launch, Action action, const Layout& points, int64_t width = 1) const;
};

// For each of a row's `queries`, which of the intervals that end at `bounds` it lies in. After a fault, the
// last.
at::Tensor interval_of(const at::Tensor& bounds, const at::Tensor& queries);

// A 0-dim tensor on the device.
at::Tensor number_tensor(const c10::Scalar& value, c10::ScalarType dtype);

// Raises unless `index` is int32 or int64.
void check_index_dtype(const char* op, const at::Tensor& index);

}  // namespace metalops
