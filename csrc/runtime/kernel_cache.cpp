#include "runtime/kernel_cache.h"

#include <c10/util/StringUtil.h>
#include <c10/util/hash.h>

#include <cstring>
#include <utility>

#include "gpu/metal/msl.h"

namespace metalops {
namespace {

using Kind = KernelKey::Definition::Kind;

constexpr CompileTarget kMetal{gpu::Target::Msl, gpu::metal::kSubgroupSize, true, true};

std::string declaration(const KernelKey::Definition& d) {
  if (d.kind == Kind::Constant) return c10::str("static const uint ", d.name, " = ", d.value, ";\n");
  if (d.kind == Kind::Flag)
    return c10::str("static const bool ", d.name, " = ", d.value ? "true" : "false", ";\n");
  if (d.kind == Kind::Type) return c10::str("typealias ", d.name, " = ", d.text, ";\n");
  return c10::str(d.text, "\n");
}

// The definitions, then the shader file, inside the entry point that lib/entry.slang gives every kernel.
std::string source_of(const KernelKey& key, uint32_t max_argument_bytes) {
  std::string source = c10::str("static const uint GroupSize = ", key.group_size, ";\n",
                                "static const uint GridWidth = ", KernelKey::kGridWidth, ";\n",
                                "static const uint ArgumentBytes = ", key.argument_bytes, ";\n",
                                "#define ARGUMENTS_IN_MEMORY ", key.argument_bytes > max_argument_bytes, "\n",
                                "#include \"lib/entry.slang\"\n");
  for (const auto& definition : key.definitions) source += declaration(definition);
  return c10::str(source, "#include \"", key.shader, ".slang\"\n");
}

std::string name_of(const KernelKey& key) {
  std::string name = key.shader;
  for (const auto& d : key.definitions) {
    if (d.kind == Kind::Source) name += c10::str(" ", d.name);
    if (d.kind == Kind::Type) name += c10::str(" ", d.text);
    if (d.kind == Kind::Constant) name += c10::str(" ", d.name, "=", d.value);
    if (d.kind == Kind::Flag && d.value) name += c10::str(" ", d.name);
  }
  return name;
}

}  // namespace

size_t KernelCache::Hash::operator()(const KernelKey& key) const {
  size_t hash = reinterpret_cast<size_t>(key.shader) + key.group_size;
  for (const auto& d : key.definitions)
    hash = c10::hash_combine(hash, reinterpret_cast<size_t>(d.text) + d.value);
  return hash;
}

CompileTarget KernelCache::target() const {
  return {properties_.target, properties_.subgroup_size, properties_.ieee_division,
          properties_.atomic_float32};
}

const Kernel& KernelCache::get(const KernelKey& key) {
  const std::lock_guard lock(mutex_);
  not_portable_uses_ += !key.portable;
  if (const auto found = by_key_.find(key); found != by_key_.end()) return *found->second;

  const std::string source = source_of(key, properties_.max_argument_bytes);
  if (!by_source_.contains(source)) {
    by_source_.emplace(
        source, Kernel{name_of(key), gpu_.create_pipeline(disk_.code(source, target()), key.group_size)});
    if (key.portable && properties_.target == gpu::Target::Spirv) not_yet_msl_.push_back(key);
  }
  return *(by_key_[key] = &by_source_.at(source));
}

size_t KernelCache::compilations() {
  const std::lock_guard lock(mutex_);
  return disk_.compilations;
}

size_t KernelCache::not_portable_uses() {
  const std::lock_guard lock(mutex_);
  return not_portable_uses_;
}

std::vector<std::tuple<std::string, std::string, std::vector<uint32_t>>> KernelCache::emit_new_as_msl() {
  const std::lock_guard lock(mutex_);
  decltype(emit_new_as_msl()) emitted;
  for (const KernelKey& key : std::exchange(not_yet_msl_, {})) {
    const std::string msl = disk_.code(source_of(key, gpu::metal::kArgumentBytes), kMetal);
    const std::string spirv = disk_.code(source_of(key, properties_.max_argument_bytes), target());
    std::vector<uint32_t> words(spirv.size() / 4);
    std::memcpy(words.data(), spirv.data(), words.size() * 4);
    emitted.emplace_back(name_of(key), gpu::metal::strict_msl(msl), std::move(words));
  }
  return emitted;
}

}  // namespace metalops
