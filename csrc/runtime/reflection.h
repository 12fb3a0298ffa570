// What Slang knows of a compiled module, as the text that `Compiled::reflection` describes.
#pragma once

#include <slang.h>

#include <map>
#include <string>

namespace metalops {

class Reflection {
 public:
  // `library` is the compiler's handle from dlopen.
  explicit Reflection(void* library) : library_(library) {}

  std::string arguments(slang::ProgramLayout* program);
  std::string exports(slang::IModule* module);

 private:
  std::string members(SlangReflectionTypeLayout* layout, const std::string& name, size_t offset);
  std::string functions(SlangReflectionDecl* scope);
  std::string full_name(SlangReflectionType* type) const;
  std::string spelling(SlangReflectionType* type);
  const std::string& dtype_alias(const std::string& full);

  void* library_;
  SlangReflection* program_ = nullptr;
  std::map<std::string, std::string> dtype_aliases_;
};

}  // namespace metalops
