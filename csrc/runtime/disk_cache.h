// Compiled kernels on disk, keyed by their source, all that it imports, the compiler and the target.
#pragma once

#include <map>
#include <string>

#include "runtime/compiler.h"

namespace metalops {

class DiskCache {
 public:
  // The cache is disposable: a damaged entry is compiled again, and a folder that can't be written is
  // ignored.
  std::string code(const std::string& source, const CompileTarget& target);

  size_t compilations = 0;

 private:
  std::string digest_of_imports(const std::string& source);

  std::map<std::string, std::string> file_digests_;
};

}  // namespace metalops
