// Kernels that hold each dense row in a team's registers. Mirrors shaders/kernels/rows.slang.
#pragma once

#include <bit>

#include "runtime/chunking.h"

namespace metalops {

class Rows {
 public:
  // `held` is how many rows' worth of values the kernel keeps at once.
  static bool fit(int64_t columns, c10::ScalarType dtype, int64_t held) {
    return columns <= max_team() * max_elements(dtype, held);
  }

  // `tensors` are the kernel's operands of the full size, and `parameters` those of one row. The rows must
  // fit.
  Rows(int64_t columns, int64_t held, std::initializer_list<at::TensorBase> tensors,
       std::initializer_list<at::TensorBase> parameters = {})
      : count_(tensors.begin()->numel() / columns), columns_(columns) {
    uint64_t addresses = 0;
    for (const at::TensorBase& tensor : parameters) addresses |= Region(tensor).address;
    for (const at::TensorBase& tensor : tensors) {
      addresses |= Region(tensor).address;
      width_ = std::min(width_, Chunking::kPackBytes / tensor.element_size());
    }
    if (addresses % Chunking::kPackBytes || columns % width_) width_ = 1;
    const int64_t most = max_elements(tensors.begin()->scalar_type(), held);
    elements_ = columns <= kShortRow                        ? std::max(width_, kShortElements)
                : columns <= kElements * Launch::kGroupSize ? std::min(kElements, most)
                                                            : most;
    // A row just past a power of two gets a quarter more for each thread, not a team twice the size.
    const int64_t stretched = round_up(elements_ + elements_ / 4, width_);
    const auto team_for = [&](int64_t elements) {
      return std::bit_ceil<uint64_t>(ceil_div(columns, elements));
    };
    if (elements_ == most && team_for(stretched) < team_for(elements_)) elements_ = stretched;
    team_ = team_for(elements_);
  }

  int64_t team() const { return team_; }
  int64_t group_size() const { return std::max(team_, Launch::kGroupSize); }
  // Where each team takes `turns` rows, one after another.
  int64_t groups(int64_t turns) const { return ceil_div(count_, turns * group_size() / team_); }

  // Gives Width and Chunks, passes `rows`, and runs.
  void run(Launch& launch, int64_t turns = 1) const {
    launch.constant("Width", width_)
        .constant("Chunks", elements_ / width_)
        .u32("rows.count", count_)
        .u32("rows.columns", columns_)
        .u32("rows.teamShift", std::countr_zero<uint64_t>(team_))
        .run(groups(turns), group_size());
  }

 private:
  // Elements for each thread: enough loads in flight to keep memory busy, in few registers.
  static constexpr int64_t kElements = 16;
  // Up to this length a thread has fewer, so that a team's neighbouring lanes still read whole cache lines.
  static constexpr int64_t kShortRow = 64, kShortElements = 4;
  // A thread in a group of 1024 has 64 registers, and half of them may hold values.
  static constexpr int64_t kMaxTeam = 1024, kMaxHeldBytes = 128;

  static int64_t max_team() {
    const gpu::Properties& gpu = properties();
    // A larger group would get wider subgroups, and fewer registers.
    const uint64_t threads =
        std::min<uint64_t>(gpu.max_group_size, uint64_t{gpu.max_subgroups} * gpu.subgroup_size);
    return std::clamp<int64_t>(std::bit_floor(threads), Launch::kGroupSize, kMaxTeam);
  }
  static int64_t max_elements(c10::ScalarType dtype, int64_t held) {
    return kMaxHeldBytes / (held * c10::elementSize(value_type(dtype)));
  }

  int64_t count_, columns_, width_ = Chunking::kPackBytes, elements_, team_;
};

}  // namespace metalops
