// What the Python package reads from the environment and hands over at import.
#pragma once

#include <string>

namespace metalops {

enum class FallbackMode { Allow, Warn, Error };

struct Settings {
  std::string backend;
  FallbackMode fallback = FallbackMode::Warn;
  std::string shader_dir;
  std::string cache_dir;
  std::string slang_library;
};

inline Settings& settings() {
  static auto* instance = new Settings;
  return *instance;
}

}  // namespace metalops
