// Tracks the bytes touched since the last barrier, to tell when the next command needs one.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "runtime/command.h"

namespace metalops {

class Hazards {
 public:
  // Admits a command. True if a barrier must come before it.
  bool admit(std::span<const Access> accesses) {
    const bool hazard = conflicts(accesses);
    if (hazard) {
      read_.ranges.clear();
      written_.ranges.clear();
    }
    note(accesses);
    return hazard;
  }

  // The two halves of that.
  bool conflicts(std::span<const Access> accesses) {
    return read_.ranges.size() + written_.ranges.size() > kMaxRanges ||
           std::ranges::any_of(accesses, [&](const Access& access) {
             return written_.overlaps(access) || (access.writes && read_.overlaps(access));
           });
  }
  void note(std::span<const Access> accesses) {
    for (const Access& access : accesses) (access.writes ? written_ : read_).insert(access);
  }

 private:
  // Bounds the cost of an insertion; one barrier among this many independent commands costs nothing.
  static constexpr size_t kMaxRanges = 1024;

  // Disjoint ranges in address order.
  struct RangeSet {
    auto first_ending_after(gpu::Address address) {
      // The tensors of a list often lie in order.
      if (ranges.empty() || ranges.back().end <= address) return ranges.end();
      return std::ranges::upper_bound(ranges, address, {}, &Access::end);
    }

    bool overlaps(const Access& access) {
      for (auto r = first_ending_after(access.begin); r != ranges.end() && r->begin < access.end; ++r) {
        if (!access.partition || r->partition != access.partition) return true;
      }
      return false;
    }

    void insert(Access access) {
      const auto first = first_ending_after(access.begin);
      auto last = first;
      for (; last != ranges.end() && last->begin < access.end; ++last) {
        access.begin = std::min(access.begin, last->begin);
        access.end = std::max(access.end, last->end);
        if (last->partition != access.partition) access.partition = 0;
      }
      ranges.insert(ranges.erase(first, last), access);
    }

    std::vector<Access> ranges;
  };

  RangeSet read_, written_;
};

}  // namespace metalops
