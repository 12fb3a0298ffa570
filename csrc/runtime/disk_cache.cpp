#include "runtime/disk_cache.h"

#include <c10/util/Exception.h>
#include <c10/util/hash.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <thread>
#include <utility>

#include "runtime/settings.h"

namespace metalops {
namespace {

namespace fs = std::filesystem;

// Raise it when compiler.cpp starts to produce another result from the same source.
constexpr int kCompilerOptionsVersion = 2;
constexpr size_t kDigestLength = 40;

std::string digest(const std::string& text) {
  return c10::sha1(text).str();
}

std::optional<std::string> read(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream contents;
  contents << file.rdbuf();
  return contents.str();
}

// By renaming, so that another process never reads half a file.
void write(const fs::path& path, const std::string& contents) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  const fs::path draft = c10::str(path.string(), ".", getpid(), ".", std::this_thread::get_id());
  std::ofstream(draft, std::ios::binary) << contents;
  fs::rename(draft, path, ignored);
}

}  // namespace

std::optional<std::string> read_cache_entry(const std::string& name) {
  return read(fs::path(settings().cache_dir) / name);
}

std::string write_cache_entry(const std::string& name, const std::string& contents) {
  const fs::path path = fs::path(settings().cache_dir) / name;
  write(path, contents);
  return path;
}

std::optional<std::string> read_checked_entry(const std::string& name) {
  const std::string entry = read_cache_entry(name).value_or("");
  std::string contents = entry.substr(std::min(kDigestLength, entry.size()));
  return entry.starts_with(digest(contents)) ? std::optional(std::move(contents)) : std::nullopt;
}

void write_checked_entry(const std::string& name, const std::string& contents) {
  write_cache_entry(name, digest(contents) + contents);
}

// `files` has a path on each line.
std::string DiskCache::digests_of(const std::string& files) {
  const std::lock_guard lock(mutex_);
  std::string digests;
  std::istringstream lines(files);
  for (std::string file; std::getline(lines, file);) {
    if (!file_digests_.contains(file))
      file_digests_[file] = digest(file + read(fs::path(settings().shader_dir) / file).value_or(""));
    digests += file_digests_[file];
  }
  return digests;
}

// Only a compilation tells which files a source needs. So one entry lists those of its last compilation, and
// their contents lead to another, which holds the result.
Compiled DiskCache::get(const std::string& source, const CompileTarget& target, Product product) {
  // The library's file name carries its version.
  const std::string key = digest(c10::str(
      kCompilerOptionsVersion, fs::path(settings().slang_library).filename().string(), " ",
      static_cast<int>(product), static_cast<int>(target.target), target.ieee_division, target.atomic_float32,
      target.float16, target.few_registers, target.subgroup_size, " ", source));
  const std::string list = key + ".files";
  const auto result_for = [&](const std::string& files) {
    return digest(key + digests_of(files)) + ".kernel";
  };

  // A result is the reflection, a zero byte and the code.
  if (const auto files = read_cache_entry(list)) {
    const std::string entry = read_checked_entry(result_for(*files)).value_or("");
    if (const size_t end = entry.find('\0'); end != std::string::npos)
      return {entry.substr(0, end), entry.substr(end + 1), {}};
  }
  Compiled compiled = compile(source, target, product);
  ++compilations;
  std::string files;
  // Relative, so that two copies of the package share their kernels.
  for (const std::string& file : std::exchange(compiled.files, {}))
    files += fs::absolute(file).lexically_proximate(settings().shader_dir).string() + "\n";
  write_checked_entry(result_for(files), compiled.reflection + '\0' + compiled.code);
  write_cache_entry(list, files);
  return compiled;
}

}  // namespace metalops
