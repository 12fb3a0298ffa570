#include "runtime/reflection.h"

#include <dlfcn.h>

#include "runtime/dtype.h"

// The library is not linked, so its C++ classes for reflection, which call these functions, can't be used.
#define SLANG(function) symbol<decltype(&spReflection##function)>(library_, "spReflection" #function)

namespace metalops {
namespace {

template <class Function>
Function symbol(void* library, const char* name) {
  void* found = dlsym(library, name);
  TORCH_CHECK(found, "metalops needs a Slang compiler that has ", name);
  return reinterpret_cast<Function>(found);
}

// The structs that a Launch passes whole.
bool is_one_argument(const std::string& type) {
  const std::string name = type.substr(0, type.find('<'));
  return name == "Input" || name == "Output" || name == "Scalar" || name == "Indexer" || name == "Divisor" ||
         name == "Fault";
}

}  // namespace

std::string Reflection::full_name(SlangReflectionType* type) const {
  ISlangBlob* blob = nullptr;
  if (!type || SLANG_FAILED(SLANG(Type_GetFullName)(type, &blob))) return "";
  const std::string name(static_cast<const char*>(blob->getBufferPointer()), blob->getBufferSize());
  blob->release();
  return name;
}

// Slang resolves aliases, and so has "Plain<float, 4>" for F32.
const std::string& Reflection::dtype_alias(const std::string& full) {
  if (!dtype_aliases_.contains(full)) {
    for (const c10::ScalarType dtype : shader_dtypes())
      dtype_aliases_.emplace(full_name(SLANG(_FindTypeByName)(program_, shader_type(dtype))),
                             shader_type(dtype));
  }
  return dtype_aliases_.emplace(full, full).first->second;
}

// As a shader would write the type.
std::string Reflection::spelling(SlangReflectionType* type) {
  if (SLANG(Type_GetKind)(type) == SLANG_TYPE_KIND_VECTOR)
    return c10::str(full_name(SLANG(Type_GetElementType)(type)), SLANG(Type_GetColumnCount)(type));
  const std::string full = full_name(type);
  if (!full.ends_with('>')) return full;
  const size_t open = full.find('<');
  const std::string name = full.substr(0, open), inside = full.substr(open + 1, full.size() - open - 2);
  if (name != "Memory") return c10::str(name, "<", dtype_alias(inside), ">");
  const bool writable = inside.ends_with(", 1") || inside.ends_with(", true");
  return c10::str(writable ? "Output<" : "Input<", dtype_alias(inside.substr(0, inside.rfind(','))), ">");
}

std::string Reflection::members(SlangReflectionTypeLayout* layout, const std::string& name, size_t offset) {
  constexpr SlangParameterCategory kBytes = SLANG_PARAMETER_CATEGORY_UNIFORM;
  SlangReflectionType* type = SLANG(TypeLayout_GetType)(layout);
  const SlangTypeKind kind = SLANG(TypeLayout_getKind)(layout);
  std::string lines;
  if (kind == SLANG_TYPE_KIND_ARRAY) {
    const size_t stride = SLANG(TypeLayout_GetElementStride)(layout, kBytes);
    for (size_t i = 0; i < SLANG(Type_GetSpecializedElementCount)(type, nullptr); ++i)
      lines += members(SLANG(TypeLayout_GetElementTypeLayout)(layout), name, offset + i * stride);
    return lines;
  }
  if (const std::string spelt = spelling(type); kind != SLANG_TYPE_KIND_STRUCT || is_one_argument(spelt))
    return c10::str(offset, " ", name, " ", spelt, "\n");
  for (uint32_t i = 0; i < SLANG(TypeLayout_GetFieldCount)(layout); ++i) {
    SlangReflectionVariableLayout* field = SLANG(TypeLayout_GetFieldByIndex)(layout, i);
    const char* own = SLANG(Variable_GetName)(SLANG(VariableLayout_GetVariable)(field));
    lines += members(SLANG(VariableLayout_GetTypeLayout)(field), name.empty() ? own : name + "." + own,
                     offset + SLANG(VariableLayout_GetOffset)(field, kBytes));
  }
  return lines;
}

// Follows lib/entry.slang: the push constants are an ArgumentBlock or a pointer to one, whose third member is
// the Args.
std::string Reflection::arguments(slang::ProgramLayout* program) {
  program_ = reinterpret_cast<SlangReflection*>(program);
  const auto held_by = [&](SlangReflectionVariableLayout* variable) {
    return SLANG(TypeLayout_GetElementTypeLayout)(SLANG(VariableLayout_GetTypeLayout)(variable));
  };
  const auto member = SLANG(TypeLayout_GetFieldByIndex);
  SlangReflectionTypeLayout* block = held_by(SLANG(_GetParameterByIndex)(program_, 0));
  if (full_name(SLANG(TypeLayout_GetType)(block)) == "ArgumentPointer") block = held_by(member(block, 0));
  SlangReflectionVariableLayout* values = member(block, 2);
  return members(SLANG(VariableLayout_GetTypeLayout)(values), "",
                 SLANG(VariableLayout_GetOffset)(values, SLANG_PARAMETER_CATEGORY_UNIFORM));
}

std::string Reflection::functions(SlangReflectionDecl* scope) {
  std::string lines;
  for (unsigned i = 0; i < SLANG(Decl_getChildrenCount)(scope); ++i) {
    SlangReflectionDecl* child = SLANG(Decl_getChild)(scope, i);
    const SlangDeclKind kind = SLANG(Decl_getKind)(child);
    if (kind == SLANG_DECL_KIND_NAMESPACE) lines += functions(child);
    if (kind != SLANG_DECL_KIND_FUNC || !SLANG(Decl_findModifier)(child, SLANG_MODIFIER_EXPORT)) continue;
    SlangReflectionFunction* function = SLANG(Decl_castToFunction)(child);
    if (full_name(SLANG(Function_GetResultType)(function)) != "void") continue;
    lines += SLANG(Decl_getName)(child);
    for (unsigned p = 0; p < SLANG(Function_GetParameterCount)(function); ++p)
      lines += "\t" + spelling(SLANG(Variable_GetType)(SLANG(Function_GetParameter)(function, p)));
    lines += "\n";
  }
  return lines;
}

std::string Reflection::exports(slang::IModule* module) {
  program_ = reinterpret_cast<SlangReflection*>(module->getLayout());
  return functions(reinterpret_cast<SlangReflectionDecl*>(module->getModuleReflection()));
}

}  // namespace metalops
