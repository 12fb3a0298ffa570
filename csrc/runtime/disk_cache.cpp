#include "runtime/disk_cache.h"

#include <c10/util/Exception.h>
#include <c10/util/hash.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>

#include "runtime/settings.h"

namespace metalops {
namespace {

namespace fs = std::filesystem;

// Raise it when compiler.cpp starts to produce other code from the same source.
constexpr int kCompilerOptionsVersion = 1;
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
  const fs::path draft = path.string() + "." + std::to_string(getpid());
  std::ofstream(draft, std::ios::binary) << contents;
  fs::rename(draft, path, ignored);
}

// The file that a line such as `import lib.dtype;` or `#include "gemm/core.slang"` names, or "".
std::string imported_file(const std::string& line) {
  if (line.starts_with("#include \"")) return line.substr(10, line.rfind('"') - 10);
  if (!line.starts_with("import ") && !line.starts_with("__exported import ")) return "";
  const size_t begin = line.find("import ") + 7;
  std::string module = line.substr(begin, line.find(';') - begin);
  std::ranges::replace(module, '.', '/');
  return module + ".slang";
}

}  // namespace

std::string DiskCache::digest_of_imports(const std::string& source) {
  std::string digests;
  std::istringstream lines(source);
  for (std::string line; std::getline(lines, line);) {
    const std::string file = imported_file(line);
    if (file.empty()) continue;
    if (!file_digests_.contains(file)) {
      const fs::path path = fs::path(settings().shader_dir) / file;
      const auto text = read(path);
      TORCH_CHECK(text, "metalops could not read the shader ", path.string());
      file_digests_.emplace(file, digest(*text + digest_of_imports(*text)));
    }
    digests += file_digests_.at(file);
  }
  return digests;
}

std::string DiskCache::code(const std::string& source, const CompileTarget& target) {
  // The library's file name carries its version.
  const std::string key =
      c10::str(kCompilerOptionsVersion, fs::path(settings().slang_library).filename().string(), " ",
               target.subgroup_size, " ", target.ieee_division, target.atomic_float32,
               digest_of_imports(source), source);
  const char* extension = target.target == gpu::Target::Spirv ? ".spv" : ".metal";
  const fs::path path = fs::path(settings().cache_dir) / (digest(key) + extension);

  // An entry is the digest of the code, then the code.
  if (const auto entry = read(path); entry && entry->size() > kDigestLength) {
    std::string code = entry->substr(kDigestLength);
    if (entry->starts_with(digest(code))) return code;
  }
  std::string code = compile(source, target);
  ++compilations;
  write(path, digest(code) + code);
  return code;
}

}  // namespace metalops
