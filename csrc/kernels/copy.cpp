#include "kernels/copy.h"

#include <ATen/EmptyTensor.h>
#include <ATen/MemoryOverlap.h>
#include <ATen/ops/view_as_real.h>

#include "kernels/map.h"
#include "runtime/chunking.h"
#include "torch/allocator.h"

namespace metalops {
namespace {

constexpr int64_t kTileSide = 64;
// Below this along either axis, most of a tile would be empty.
constexpr int64_t kMinTileSide = 8;

// Moves dimensions from `layout` into an axis along which one operand is dense, until it spans a tile. Stops
// before the dimension along which the other operand runs.
Layout take_axis(Layout& layout, size_t operand, int64_t tile) {
  Layout axis(2);
  layout.sort_by(operand);
  while (!layout.dims.empty() && axis.numel() < tile && layout.dims[0].strides[operand] == axis.numel() &&
         layout.dims[0].strides[1 - operand] != 1) {
    axis.dims.push_back(layout.take());
  }
  return axis;
}

struct Tile {
  int64_t x, y, group_size;
};

// Tiles of this size were fastest on an H200: with larger ones, too few groups run at once.
constexpr int64_t kTileBytes = 8 << 10;
// The side along y of a tile over a short axis, and the threads of a tile of narrow elements.
constexpr int64_t kShortTileSide = 16, kNarrowGroupSize = 128;
// A row of the tile that starts inside a memory sector wastes part of two, so it had better be long. From
// this length of x, it is twice the usual side.
constexpr int64_t kSectorBytes = 32, kMinSizeForLongRows = 8 * kTileSide;

Tile choose_tile(const Layout& x, const Layout& y, const Region& to) {
  const int64_t size = to.element_size, group_size = size < 4 ? kNarrowGroupSize : Launch::kGroupSize;
  if (y.numel() <= kShortTileSide) return {kTileSide, kShortTileSide, group_size};
  if (size >= 4) return {kTileSide, kTileBytes / size / kTileSide, group_size};
  const bool long_rows = x.numel() >= kMinSizeForLongRows && !rows_are_aligned(to, y, 0, kSectorBytes / size);
  return long_rows ? Tile{2 * kTileSide, kTileSide / 2, group_size} : Tile{kTileSide, kTileSide, group_size};
}

// False if the layouts aren't transposed against each other.
bool try_transpose(Layout batch, const Region& to, const Region& from) {
  const auto runs_along = [&](size_t operand) {
    return std::ranges::find(batch.dims, 1, [&](const Layout::Dim& dim) { return dim.strides[operand]; });
  };
  const auto repeats = [](const Layout::Dim& dim) { return dim.strides[1] == 0; };
  if (runs_along(0) != batch.dims.begin() || runs_along(1) == batch.dims.end() ||
      runs_along(1) == runs_along(0) || std::ranges::any_of(batch.dims, repeats) ||
      std::max({to.span, from.span, batch.numel()}) > kMaxIndex) {
    return false;
  }
  const Layout x = take_axis(batch, 0, kTileSide), y = take_axis(batch, 1, kTileSide);
  if (std::min(x.numel(), y.numel()) < kMinTileSide) return false;

  const auto [tile_x, tile_y, group_size] = choose_tile(x, y, to);
  const int64_t tiles_x = ceil_div(x.numel(), tile_x), tiles_y = ceil_div(y.numel(), tile_y);
  const int64_t pack = Chunking::kPackBytes / to.element_size;
  Launch("kernels/transpose")
      .type("Element", bits_type(to.element_size))
      .constant("TileX", tile_x)
      .constant("TileY", tile_y)
      .constant("RankX", x.rank())
      .constant("RankY", y.rank())
      .constant("RankBatch", batch.rank())
      .flag("Aligned", rows_are_aligned(from, x, 1, pack) && rows_are_aligned(from, batch, 1, pack))
      .write("output", to)
      .read("input", from)
      .u32("sizeX", x.numel())
      .u32("sizeY", y.numel())
      .divisor("tilesX", tiles_x)
      .divisor("tilesY", tiles_y)
      .indexer("x", x)
      .indexer("y", y)
      .indexer("batch", batch)
      .run(tiles_x * tiles_y * batch.numel(), group_size);
  return true;
}

}  // namespace

const Functor kIdentity("kernels/functors/copy", "Copy", {"x"});

at::Tensor new_tensor(c10::IntArrayRef sizes, c10::ScalarType dtype) {
  constexpr c10::DispatchKeySet kKeys(c10::DispatchKey::PrivateUse1);
  return at::detail::empty_generic(sizes, torch_allocator(), kKeys, dtype, std::nullopt);
}

bool warn_if_expanded(const char* op, const at::Tensor& self) {
  if (at::has_internal_overlap(self) != at::MemOverlap::Yes) return false;
  TORCH_WARN("Use of ", op, " on expanded tensors is deprecated. Please clone() the tensor first.");
  return true;
}

void copy_on_device(const at::Tensor& to, const at::Tensor& from) {
  if (to.numel() == 0) return;
  const bool same = to.dtype() == from.dtype();
  if (from.is_complex() && !to.is_complex() && to.scalar_type() != c10::kBool) {
    TORCH_WARN_ONCE("Casting complex values to real discards the imaginary part");
    return copy_on_device(to, at::view_as_real(from).select(-1, 0));
  }
  if (to.is_complex() && from.is_complex() && (!same || to.element_size() > 8))
    return copy_on_device(at::view_as_real(to), at::view_as_real(from));
  if (!same && (to.scalar_type() == c10::kComplexHalf || from.scalar_type() == c10::kComplexHalf))
    return copy_on_device(to, from.to(c10::kComplexFloat));

  Layout layout(to.sizes(), {to.strides(), from.strides()});
  layout.sort_by(0);
  const Region output(to), input(from);
  if (same && try_transpose(layout, output, input)) return;
  const c10::ScalarType to_type = same ? bits_type(to.element_size()) : to.scalar_type();
  const c10::ScalarType from_type = same ? to_type : from.scalar_type();
  map(std::move(layout), {{to_type, output.address}, {from_type, input.address}}, from_type, kIdentity);
}

}  // namespace metalops
