#pragma once
#include <cstdint>
#include <cstdlib>
#include <string>
inline int64_t tune(const char* name, int64_t fallback) {
  static const bool on = std::getenv("TUNING");
  const char* value = on ? std::getenv((std::string("TUNE_") + name).c_str()) : nullptr;
  return value ? std::atoll(value) : fallback;
}
