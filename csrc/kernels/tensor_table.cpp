#include "kernels/tensor_table.h"

#include <bit>

#include "runtime/chunking.h"

namespace metalops {
namespace {

// The header, and the largest Settings.
constexpr size_t kReservedBytes = 128;

}  // namespace

bool same_layout(const at::Tensor& a, const at::Tensor& b) {
  if (a.dtype() != b.dtype() || a.device() != b.device() || a.layout() != c10::kStrided ||
      b.layout() != c10::kStrided || a.sizes() != b.sizes() || !a.is_non_overlapping_and_dense()) {
    return false;
  }
  for (int64_t d = 0; d < a.dim(); ++d) {
    if (a.sizes()[d] > 1 && a.strides()[d] != b.strides()[d]) return false;
  }
  return true;
}

TensorTable& TensorTable::add(at::TensorList list, Use use) {
  loads_ |= (use & kLoad ? 1 : 0) << lists_.size();
  stores_ |= (use & kStore ? 1 : 0) << lists_.size();
  lists_.push_back(list);
  aligned_ = aligned_ && (std::ranges::all_of(list, [](const at::Tensor& tensor) {
               return reinterpret_cast<gpu::Address>(tensor.const_data_ptr()) % Chunking::kPackBytes == 0;
             }));
  return *this;
}

int64_t TensorTable::width() const {
  return aligned_ ? Chunking::kPackBytes / lists_[0][0].element_size() : 1;
}

// Single elements need more loads in flight to keep memory busy.
int64_t TensorTable::unroll() const {
  return aligned_ ? packs_ : 2 * packs_;
}

void TensorTable::run(const char* shader, c10::function_ref<void(Launch&)> settings,
                      c10::ArrayRef<uint64_t> extras) const {
  const at::TensorList first = lists_[0];
  const size_t entry_bytes = 8 * (lists_.size() + !step_counts_.empty() + 2);
  const size_t capacity = (Launch::kMaxArgumentBytes - kReservedBytes) / entry_bytes;
  for (size_t next = 0; next < first.size();) {
    Launch launch(shader);
    launch.nested("settings", settings);
    int64_t groups = 0;
    size_t entries = 0;
    for (; next < first.size() && entries < capacity; ++next) {
      const int64_t count = first[next].numel();
      if (count == 0) continue;
      for (size_t l = 0; l < lists_.size(); ++l) {
        if (stores_ >> l & 1) launch.write("entries.outputs", lists_[l][next]);
      }
      for (size_t l = 0; l < lists_.size(); ++l) {
        if (!(stores_ >> l & 1)) launch.read("entries.inputs", lists_[l][next]);
      }
      if (!step_counts_.empty()) launch.read("entries.stepCount", step_counts_[next]);
      launch.u64("entries.extra", extras.empty() ? 0 : extras[next]);
      launch.u32("entries.count", count).u32("entries.firstGroup", groups);
      groups += ceil_div(count, piece());
      ++entries;
    }
    launch.unused("entries", (capacity - entries) * entry_bytes)
        .type("Element", first[0].scalar_type())
        .flag("HasStepCounts", !step_counts_.empty())
        .constant("Lists", lists_.size())
        .constant("Outputs", std::popcount<uint64_t>(stores_))
        .constant("Capacity", capacity)
        .constant("Loads", loads_)
        .constant("Stores", stores_)
        .constant("Width", width())
        .constant("Unroll", unroll())
        .run(groups);
  }
}

}  // namespace metalops
