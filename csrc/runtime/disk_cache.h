// Compiled kernels on disk, keyed by their source, the files that Slang read for it, the compiler and the
// target.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "runtime/compiler.h"

namespace metalops {

// Other files in the cache's folder. Writing returns the path, and ignores a failure.
std::optional<std::string> read_cache_entry(const std::string& name);
std::string write_cache_entry(const std::string& name, const std::string& contents);
// The same behind a digest, so that a damaged entry reads as none.
std::optional<std::string> read_checked_entry(const std::string& name);
void write_checked_entry(const std::string& name, const std::string& contents);

// Any thread may use it.
class DiskCache {
 public:
  // The result has no `files`. The cache is disposable: a damaged entry is compiled again, and a folder that
  // can't be written is ignored.
  Compiled get(const std::string& source, const CompileTarget& target, Product product);

  std::atomic<size_t> compilations = 0;

 private:
  std::string digests_of(const std::string& files);

  std::mutex mutex_;
  std::map<std::string, std::string> file_digests_;
};

}  // namespace metalops
