// What the Python package hands over at import.
#pragma once

#include <functional>
#include <string>

namespace metalops {

enum class FallbackMode { Allow, Warn, Error };

struct Settings {
  std::string backend;
  FallbackMode fallback = FallbackMode::Warn;
  std::string shader_dir;
  std::string cache_dir;
  std::string slang_library;
  void (*raise_if_interrupted)() = [] {};
  std::function<void(const std::string& op)> on_fallback = [](const std::string&) {};
};

inline Settings& settings() {
  static auto* instance = new Settings;
  return *instance;
}

}  // namespace metalops
