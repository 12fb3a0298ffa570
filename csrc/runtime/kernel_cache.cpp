#include "runtime/kernel_cache.h"

#include <c10/util/StringUtil.h>
#include <c10/util/hash.h>

#include "runtime/compiler_threads.h"

namespace metalops {
namespace {

using Definition = KernelKey::Definition;
using Kind = Definition::Kind;

std::string given(const Definition& d) {
  if (d.kind == Kind::Constant) return c10::str("static const uint ", d.name, " = ", d.value, ";\n");
  if (d.kind == Kind::Flag)
    return c10::str("static const bool ", d.name, " = ", d.value ? "true" : "false", ";\n");
  return d.kind == Kind::Type ? c10::str("typealias ", d.name, " = ", d.text, ";\n") : "";
}

// Complex numbers are slow to compile, so only a variant that names their dtype imports them.
std::string added_code(const Definition& d) {
  if (d.kind == Kind::Include) return c10::str("#include \"", d.text, ".slang\"\n");
  if (d.kind == Kind::Source) return c10::str(d.text, "\n");
  const std::string_view type = d.kind == Kind::Type ? d.text : "";
  if (type != "C64" && type != "C128") return "";
  return c10::str("#undef COMPLEX\n#define COMPLEX\nimport lib.complex", type.substr(1), ";\n");
}

}  // namespace

std::string source_of(const KernelKey& key, uint32_t max_argument_bytes) {
  std::string source = "namespace given {\n", code;
  source += given({Kind::Constant, "GroupSize", nullptr, key.group_size});
  source += given({Kind::Constant, "GridWidth", nullptr, KernelKey::kGridWidth});
  for (const Definition& definition : key.definitions) {
    source += given(definition);
    code += added_code(definition);
  }
  return c10::str(source, "}\n#define ARGUMENTS_IN_MEMORY ", key.argument_bytes > max_argument_bytes,
                  "\n#define CHECKS_LOOPS ", key.checks_loops, "\n#include \"lib/entry.slang\"\n", code,
                  "#include \"", key.shader, ".slang\"\n");
}

std::string_view short_name(std::string_view shader) {
  return shader.substr(shader.find('/') + 1);
}

std::string name_of(const KernelKey& key) {
  std::string name(short_name(key.shader));
  for (const Definition& d : key.definitions) {
    if (d.kind == Kind::Include) name += c10::str(" ", short_name(d.text));
    if (d.kind == Kind::Type) name += c10::str(" ", d.text);
    if (d.kind == Kind::Constant) name += c10::str(" ", d.name, "=", d.value);
    if (d.kind == Kind::Source || (d.kind == Kind::Flag && d.value)) name += c10::str(" ", d.name);
  }
  return name;
}

size_t KernelKey::Hash::operator()(const KernelKey& key) const {
  size_t hash = reinterpret_cast<size_t>(key.shader) + key.group_size + key.signature;
  for (const auto& d : key.definitions)
    hash = c10::hash_combine(hash, reinterpret_cast<size_t>(d.text) + d.value);
  return hash;
}

const Kernel& KernelCache::get(const KernelKey& key, std::span<const Argument> arguments, bool at_once) {
  if (const auto observe = observer.load(std::memory_order_relaxed)) observe(key);
  std::unique_lock lock(mutex_);
  if (const auto found = by_key_.find(key); found != by_key_.end()) return *found->second;

  const std::string source = source_of(key, properties_.max_argument_bytes);
  const auto [place, is_new] = by_source_.try_emplace(source, name_of(key), loop_fault(key.shader));
  Kernel& kernel = place->second;
  if (is_new && !at_once) {
    run_on_compiler_thread(
        [this, &kernel, key, source, kept = std::vector(arguments.begin(), arguments.end())] {
          build(kernel, key, source, kept);
        });
  } else {
    lock.unlock();
    if (is_new) build(kernel, key, source, std::nullopt);
    if (kernel.wait().pipeline) check_arguments(key.shader, arguments, kernel.declared_arguments);
    lock.lock();
  }
  return *(by_key_[key] = &kernel);
}

// A failure is kept too: a driver may take a minute to reach it.
void KernelCache::build(Kernel& kernel, const KernelKey& key, const std::string& source,
                        std::optional<std::span<const Argument>> to_check) {
  try {
    const Compiled compiled =
        disk_.get(source, CompileTarget::of(properties_, key.group_size), Product::Kernel);
    kernel.declared_arguments = compiled.reflection;
    if (to_check) check_arguments(key.shader, *to_check, compiled.reflection);
    const auto start = std::chrono::steady_clock::now();
    kernel.pipeline = create_pipeline(compiled.code, key.group_size);
    kernel.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  } catch (const std::exception& error) {
    const auto* ours = dynamic_cast<const c10::Error*>(&error);
    kernel.failure = std::make_exception_ptr(gpu::CompileError(
        c10::str(ours ? ours->what_without_backtrace() : error.what(), ", in the kernel ", kernel.name)));
  }
  kernel.is_ready = true;
  kernel.is_ready.notify_all();
}

std::unique_ptr<gpu::Pipeline> KernelCache::create_pipeline(const std::string& code, uint32_t group_size) {
  const std::string name = c10::sha1(properties_.name + properties_.driver + code).str() + ".pipeline";
  std::string saved = read_checked_entry(name).value_or("");
  const bool was_saved = !saved.empty();
  std::unique_ptr<gpu::Pipeline> pipeline = gpu_.create_pipeline(code, group_size, &saved);
  if (!was_saved && !saved.empty()) write_checked_entry(name, saved);
  return pipeline;
}

const Fault& KernelCache::loop_fault(const char* shader) {
  const std::string message = c10::str(
      "metalops: the ", short_name(shader), " kernel's result is wrong, because this software driver ends a ",
      "thread's loops after ", properties_.loop_limit, " turns. Use a GPU, or a smaller size");
  auto& [kept, fault] = *loop_faults_.try_emplace(message, Fault{Fault::Type::Runtime, nullptr}).first;
  fault.message = kept.c_str();
  return fault;
}

std::string KernelCache::exports(const KernelKey& key) {
  const std::string source = source_of(key, properties_.max_argument_bytes);
  return disk_.get(source, CompileTarget::of(properties_, key.group_size), Product::Exports).reflection;
}

std::vector<const Kernel*> KernelCache::kernels() {
  const std::lock_guard lock(mutex_);
  std::vector<const Kernel*> all;
  for (const auto& [source, kernel] : by_source_) all.push_back(&kernel.wait());
  return all;
}

size_t KernelCache::compilations() {
  kernels();
  return disk_.compilations;
}

}  // namespace metalops
