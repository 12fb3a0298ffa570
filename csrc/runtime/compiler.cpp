#include "runtime/compiler.h"

#include <c10/util/Exception.h>
#include <dlfcn.h>
#include <slang.h>

#include <future>
#include <map>

#include "runtime/compiler_threads.h"
#include "runtime/reflection.h"
#include "runtime/settings.h"

namespace metalops {
namespace {

// Holds a reference to one of Slang's objects.
template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(const Ref&) = delete;
  ~Ref() { reset(); }

  T** receive() {
    reset();
    return &pointer_;
  }
  T* get() const { return pointer_; }
  T* operator->() const { return pointer_; }

 private:
  void reset() {
    if (pointer_) pointer_->release();
    pointer_ = nullptr;
  }

  T* pointer_ = nullptr;
};

std::string text(const Ref<slang::IBlob>& blob) {
  return blob.get() ? std::string(static_cast<const char*>(blob->getBufferPointer()), blob->getBufferSize())
                    : "";
}

void* load_library() {
  void* library = dlopen(settings().slang_library.c_str(), RTLD_NOW | RTLD_LOCAL);
  TORCH_CHECK(library, "metalops could not load the Slang compiler: ", dlerror());
  return library;
}

// Only for the thread that made it: Slang's reflection finds its session through a thread-local pointer.
class Compiler {
 public:
  explicit Compiler(void* library) : reflection_(library) {
    const auto create =
        reinterpret_cast<decltype(&slang_createGlobalSession)>(dlsym(library, "slang_createGlobalSession"));
    TORCH_CHECK(create && SLANG_SUCCEEDED(create(SLANG_API_VERSION, global_.receive())),
                "metalops could not start the Slang compiler in ", settings().slang_library);
  }

  Compiled compile(const std::string& source, const CompileTarget& target, Product product) {
    Session& session = sessions_[target];
    if (session.modules % kModulesPerSession == 0) open(session, target);
    const std::string name = "kernel" + std::to_string(session.modules++);

    Ref<slang::IBlob> messages, code;
    const auto require = [&](bool succeeded) {
      TORCH_CHECK(succeeded, "metalops could not compile a kernel:\n", text(messages));
    };
    // Slang refuses a second module with the same text, which a retry after an error would be.
    slang::IModule* module = session.slang->loadModuleFromSourceString(
        name.c_str(), (name + ".slang").c_str(), (source + "\n// " + name).c_str(), messages.receive());
    require(module);
    Compiled compiled;
    for (int i = 0; i < module->getDependencyFileCount(); ++i) {
      if (const std::string path = module->getDependencyFilePath(i); path != name + ".slang")
        compiled.files.push_back(path);
    }
    if (product == Product::Exports) {
      compiled.reflection = reflection_.exports(module);
      return compiled;
    }
    Ref<slang::IEntryPoint> entry;
    require(SLANG_SUCCEEDED(module->findEntryPointByName("run", entry.receive())));
    slang::IComponentType* parts[] = {module, entry.get()};
    Ref<slang::IComponentType> program, linked;
    require(SLANG_SUCCEEDED(
        session.slang->createCompositeComponentType(parts, 2, program.receive(), messages.receive())));
    require(SLANG_SUCCEEDED(program->link(linked.receive(), messages.receive())));
    require(SLANG_SUCCEEDED(linked->getEntryPointCode(0, 0, code.receive(), messages.receive())));
    compiled.reflection = reflection_.arguments(linked->getLayout());
    compiled.code = text(code);
    return compiled;
  }

 private:
  // A session parses shaders/lib once, but keeps every kernel that it has compiled.
  static constexpr size_t kModulesPerSession = 64;

  struct Session {
    Ref<slang::ISession> slang;
    size_t modules = 0;
  };

  void open(Session& session, const CompileTarget& target) {
    slang::TargetDesc output;
    output.format = target.target == gpu::Target::Spirv ? SLANG_SPIRV : SLANG_METAL;
    if (target.target == gpu::Target::Spirv) output.profile = global_->findProfile("spirv_1_5");
    output.floatingPointMode = SLANG_FLOATING_POINT_MODE_PRECISE;
    output.forceGLSLScalarBufferLayout = true;
    output.lineDirectiveMode = SLANG_LINE_DIRECTIVE_MODE_NONE;

    // Drivers optimise anyway, and Slang's optimiser is a further library.
    slang::CompilerOptionEntry unoptimized{slang::CompilerOptionName::Optimization, {}};
    const std::string subgroup_size = std::to_string(target.subgroup_size);
    const slang::PreprocessorMacroDesc macros[] = {{"SUBGROUP_SIZE", subgroup_size.c_str()},
                                                   {"IEEE_DIVISION", target.ieee_division ? "1" : "0"},
                                                   {"ATOMIC_FLOAT32", target.atomic_float32 ? "1" : "0"},
                                                   {"FLOAT16", target.float16 ? "1" : "0"},
                                                   {"FEW_REGISTERS", target.few_registers ? "1" : "0"}};
    const char* search_path = settings().shader_dir.c_str();

    slang::SessionDesc description;
    description.targets = &output;
    description.targetCount = 1;
    description.searchPaths = &search_path;
    description.searchPathCount = 1;
    description.preprocessorMacros = macros;
    description.preprocessorMacroCount = std::size(macros);
    description.compilerOptionEntries = &unoptimized;
    description.compilerOptionEntryCount = 1;
    TORCH_CHECK(SLANG_SUCCEEDED(global_->createSession(description, session.slang.receive())),
                "metalops could not create a Slang session");
  }

  Ref<slang::IGlobalSession> global_;
  std::map<CompileTarget, Session> sessions_;
  Reflection reflection_;
};

// It holds 200 MB, and goes with its thread.
Compiler& compiler_of_this_thread() {
  static void* const library = load_library();
  thread_local Compiler* own = nullptr;
  if (!own) {
    own = new Compiler(library);
    at_compiler_thread_exit([] { delete own; });
  }
  return *own;
}

}  // namespace

Compiled compile(const std::string& source, const CompileTarget& target, Product product) {
  if (is_compiler_thread()) return compiler_of_this_thread().compile(source, target, product);
  const auto task =
      std::make_shared<std::packaged_task<Compiled()>>([&] { return compile(source, target, product); });
  std::future<Compiled> result = task->get_future();
  run_on_compiler_thread([task] { (*task)(); }, /*is_awaited=*/true);
  return result.get();
}

}  // namespace metalops
