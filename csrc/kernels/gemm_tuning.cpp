#include "kernels/gemm_tuning.h"

#include <c10/util/hash.h>

#include <mutex>
#include <sstream>

#include "runtime/disk_cache.h"

namespace metalops {
namespace {

std::string name_of(const Tier& tier, const Tiling& tiling) {
  return c10::str(tier.name, "-", tiling.m, "x", tiling.n, "x", tiling.k, "-", tiling.workers);
}

// It has a name and a speed on each line.
std::string entry_name() {
  return c10::sha1(properties().name + properties().driver).str() + ".tilings";
}

// Formatting a name for each product would take longer than its launch.
using Key = std::tuple<const char*, int64_t, int64_t, int64_t, int64_t>;
using Table = std::map<Key, double>;

Key key_of(const Tier& tier, const Tiling& tiling) {
  return {tier.name, tiling.m, tiling.n, tiling.k, tiling.workers};
}

Table table_of(const TilingSpeeds& speeds) {
  Table table;
  for (const Tier& tier : gemm_tiers()) {
    for (const Tiling& tiling : tier.tilings) {
      if (const auto found = speeds.find(name_of(tier, tiling)); found != speeds.end())
        table[key_of(tier, tiling)] = found->second;
    }
  }
  return table;
}

TilingSpeeds kept_speeds() {
  TilingSpeeds speeds;
  std::istringstream lines(read_cache_entry(entry_name()).value_or(""));
  std::string name;
  for (double speed; lines >> name >> speed && speed >= 0;) speeds[name] = speed;
  return speeds;
}

struct Tables {
  std::mutex mutex;
  std::map<c10::DeviceIndex, Table> by_device;
};

Tables& tables() {
  static auto* instance = new Tables;
  return *instance;
}

}  // namespace

c10::SmallVector<double, 16> tuned_speeds(const Tier& tier) {
  const std::lock_guard lock(tables().mutex);
  const auto [table, is_new] = tables().by_device.try_emplace(current_device_index());
  if (is_new) table->second = table_of(kept_speeds());
  c10::SmallVector<double, 16> speeds;
  for (const Tiling& tiling : tier.tilings) {
    const auto found = table->second.find(key_of(tier, tiling));
    speeds.push_back(found == table->second.end() ? tiling.speed : found->second);
  }
  return speeds;
}

std::vector<std::string> candidate_tilings(c10::ScalarType dtype) {
  const Gemm large{dtype, 1, 4096, 4096, 4096};
  std::vector<std::string> names;
  for (const Tier& tier : gemm_tiers()) {
    if (!names.empty() || !tier.accepts(large) || !tier.suits(large, properties())) continue;
    for (const Tiling& tiling : tier.tilings) {
      if (fits(tier, tiling, properties())) names.push_back(name_of(tier, tiling));
    }
  }
  return names;
}

void use_tiling_speeds(const TilingSpeeds& speeds) {
  const std::lock_guard lock(tables().mutex);
  tables().by_device[current_device_index()] = table_of(speeds);
}

std::string keep_tiling_speeds(const TilingSpeeds& speeds) {
  use_tiling_speeds(speeds);
  std::string lines;
  for (const auto& [name, speed] : speeds) lines += c10::str(name, " ", speed, "\n");
  return write_cache_entry(entry_name(), lines);
}

}  // namespace metalops
