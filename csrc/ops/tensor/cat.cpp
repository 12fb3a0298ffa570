// Small tensors are joined many to a launch, and others copied one by one. Mirrors
// shaders/ops/tensor/cat.slang.
#include "generated/tensor/cat.h"

#include <bit>

#include "kernels/copy.h"
#include "runtime/chunking.h"

namespace metalops::ops {
namespace {

// A tensor with more chunks than this takes longer to move than to launch.
constexpr int64_t kMaxChunksInTable = 1 << 20;
// The pieces that fit in any device's push constants, and in the largest block of arguments.
constexpr size_t kPieceBytes = 16, kFewPieces = 4, kManyPieces = Launch::kMaxArgumentBytes / kPieceBytes - 4;

// A tensor as a matrix whose rows are dense. Its sizes are in bytes.
struct Piece {
  const at::Tensor* tensor;
  int64_t row_bytes, row_stride;
};

// The rows span `dim`, and the dimensions that come before it in `order`.
std::optional<Piece> as_matrix(const at::Tensor& tensor, at::IntArrayRef order, int64_t dim) {
  const at::IntArrayRef sizes = tensor.sizes(), strides = tensor.strides();
  int64_t next = 1, columns = 0, row_stride = -1;
  for (const int64_t d : order) {
    if (sizes[d] > 1) {
      if (columns && row_stride < 0) next = row_stride = strides[d];
      if (strides[d] != next) return std::nullopt;
      next *= sizes[d];
    }
    if (d == dim) columns = next;
  }
  const int64_t size = tensor.element_size();
  return Piece{&tensor, columns * size, std::max<int64_t>(row_stride, 0) * size};
}

void join(const Piece& whole, int64_t first_byte, c10::ArrayRef<Piece> pieces, int64_t rows, int64_t chunk) {
  int64_t columns = 0;
  for (const Piece& piece : pieces) columns += piece.row_bytes / chunk;
  Region output(*whole.tensor);
  output.address += first_byte;
  output.span -= first_byte / output.element_size;
  const size_t capacity = pieces.size() <= kFewPieces ? kFewPieces : kManyPieces;
  Launch launch("ops/tensor/cat");
  launch.constant("Bytes", chunk).constant("Capacity", capacity).write("output", output);
  launch.u32("rowStride", whole.row_stride / chunk).u32("count", rows * columns).divisor("columns", columns);
  launch.u32("firstStep", std::bit_ceil(pieces.size()) / 2);
  for (int64_t column = 0; const Piece& piece : pieces) {
    launch.read("pieces.matrix", *piece.tensor)
        .u32("pieces.firstColumn", std::exchange(column, column + piece.row_bytes / chunk))
        .u32("pieces.rowStride", piece.row_stride / chunk);
  }
  launch.unused("pieces", (capacity - pieces.size()) * kPieceBytes).run_threads(rows * columns);
}

// False if the tensors are too large, or would have to be converted or transposed.
bool try_table(const at::MaterializedITensorListRef& tensors, int64_t dim, const at::Tensor& out) {
  at::DimVector order(out.dim());
  std::iota(order.rbegin(), order.rend(), 0);
  if (!out.is_contiguous()) std::ranges::stable_sort(order, {}, [&](int64_t d) { return out.stride(d); });
  const auto whole = as_matrix(out, order, dim);
  if (!whole) return false;
  const auto boundaries_of = [](const Piece& piece) {
    return reinterpret_cast<int64_t>(piece.tensor->const_data_ptr()) | piece.row_bytes | piece.row_stride;
  };
  int64_t boundaries = Chunking::kPackBytes | boundaries_of(*whole), longest_stride = whole->row_stride;
  c10::SmallVector<Piece, kFewPieces> pieces;
  for (const at::Tensor& tensor : tensors) {
    if (tensor.numel() == 0) continue;
    const auto piece = as_matrix(tensor, order, dim);
    if (!piece || tensor.dtype() != out.dtype()) return false;
    pieces.push_back(*piece);
    boundaries |= boundaries_of(*piece);
    longest_stride = std::max(longest_stride, piece->row_stride);
  }
  const int64_t chunk = boundaries & -boundaries, rows = out.nbytes() / whole->row_bytes;
  if (out.nbytes() / chunk > kMaxChunksInTable * pieces.size() ||
      std::max(rows * longest_stride, whole->row_bytes) > kMaxIndex) {
    return false;
  }
  int64_t first_byte = 0;
  for (size_t first = 0; first < pieces.size(); first += kManyPieces) {
    const auto some = c10::ArrayRef<Piece>(pieces).slice(first, std::min(kManyPieces, pieces.size() - first));
    join(*whole, first_byte, some, rows, chunk);
    for (const Piece& piece : some) first_byte += piece.row_bytes;
  }
  return true;
}

}  // namespace

void cat(const at::ITensorListRef& list, int64_t dim, int64_t, bool, bool, bool, at::MemoryFormat,
         const at::Tensor& out) {
  if (out.numel() == 0) return;
  const at::MaterializedITensorListRef tensors = list.materialize();
  const DisjointWrites together(out);
  if (try_table(tensors, dim, out)) return;
  int64_t offset = 0;
  for (const at::Tensor& tensor : tensors) {
    if (tensor.numel() == 0) continue;
    copy_on_device(out.narrow(dim, offset, tensor.size(dim)), tensor);
    offset += tensor.size(dim);
  }
}

}  // namespace metalops::ops
