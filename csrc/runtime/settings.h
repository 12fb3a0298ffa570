// What the Python package hands over at import.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "gpu/gpu.h"

namespace metalops {

enum class FallbackMode { Allow, Warn, Error };

struct Settings {
  std::string backend;
  FallbackMode fallback = FallbackMode::Warn;
  std::string shader_dir;
  std::string cache_dir;
  std::string slang_library;
  // Each has a Slang session of its own.
  int compiler_threads = std::clamp<int>(std::thread::hardware_concurrency() / 2, 1, 8);
  void (*raise_if_interrupted)() = [] {};
  std::function<void(const std::string& op)> on_fallback = [](const std::string&) {};
  // Sees each GPU as it is listed, and may change or replace it.
  void (*on_adapter)(std::unique_ptr<gpu::Adapter>&) = [](std::unique_ptr<gpu::Adapter>&) {};
};

inline Settings& settings() {
  static auto* instance = new Settings;
  return *instance;
}

}  // namespace metalops
