#include "runtime/compiler.h"

#include <c10/util/Exception.h>
#include <c10/util/ScopeExit.h>
#include <dlfcn.h>
#include <slang.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <map>
#include <mutex>
#include <thread>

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

// For one thread at a time.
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

// One for each thread that is compiling. Each holds 200 MB, so all but one go once they have been idle a
// while.
class Compilers {
 public:
  Compilers() : library_(load_library()) {}

  // The last one used, which is the likeliest to have parsed shaders/lib.
  std::unique_ptr<Compiler> take() {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) return lock.unlock(), std::make_unique<Compiler>(library_);
    std::unique_ptr<Compiler> last = std::move(idle_.back());
    idle_.pop_back();
    return last;
  }

  void give_back(std::unique_ptr<Compiler> compiler) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(compiler));
    last_use_ = Clock::now();
    if (idle_.size() > 1 && !std::exchange(is_watching_, true))
      std::thread([this] { release_spare(); }).detach();
  }

  // Slang must not be in use while its library is torn down. A forked child has no other thread.
  void stop() {
    if (getpid() != process_) return;
    const std::lock_guard lock(mutex_);
    is_stopped_ = true;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds kIdleTime{3};

  void release_spare() {
    std::unique_lock lock(mutex_);
    for (auto due = last_use_ + kIdleTime; Clock::now() < due; due = last_use_ + kIdleTime) {
      lock.unlock();
      std::this_thread::sleep_until(due);
      lock.lock();
    }
    is_watching_ = false;
    if (is_stopped_ || idle_.empty()) return;
    idle_.erase(idle_.begin(), idle_.end() - 1);
#ifdef __GLIBC__
    malloc_trim(0);
#endif
  }

  void* const library_;
  const pid_t process_ = getpid();
  std::mutex mutex_;
  std::vector<std::unique_ptr<Compiler>> idle_;
  Clock::time_point last_use_;
  bool is_watching_ = false, is_stopped_ = false;
};

Compilers& compilers() {
  static auto* all = new Compilers;
  [[maybe_unused]] static const int registered = std::atexit([] { all->stop(); });
  return *all;
}

}  // namespace

Compiled compile(const std::string& source, const CompileTarget& target, Product product) {
  std::unique_ptr<Compiler> compiler = compilers().take();
  const auto give_back = c10::make_scope_exit([&] { compilers().give_back(std::move(compiler)); });
  return compiler->compile(source, target, product);
}

}  // namespace metalops
