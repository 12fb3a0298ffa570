// Compiled kernels on disk, keyed by their source, the files that Slang read for it, the compiler and the
// target.
#pragma once

#include <map>
#include <string>

#include "runtime/compiler.h"

namespace metalops {

class DiskCache {
 public:
  // The result has no `files`. The cache is disposable: a damaged entry is compiled again, and a folder that
  // can't be written is ignored.
  Compiled get(const std::string& source, const CompileTarget& target, Product product);

  size_t compilations = 0;

 private:
  std::string digests_of(const std::string& files);

  std::map<std::string, std::string> file_digests_;
};

}  // namespace metalops
