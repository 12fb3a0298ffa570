// The stand-in's device, buffers and pipelines.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <map>

#include "metal.h"

namespace stand_in {
namespace {

constexpr Word kMemory = Word{2} << 30, kPage = 4096;
Word allocated = 0;

// The host and the GPU see its pages at different addresses, and the GPU only while it is resident.
struct Buffer : Object {
  explicit Buffer(Word length) : Object("MTLBuffer"), size((length + kPage - 1) / kPage * kPage) {
    const int file = memfd_create("buffer", MFD_CLOEXEC);
    require(ftruncate(file, size) == 0, "the stand-in has run out of memory");
    contents = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    // With a page on each side that is never resident.
    char* reserved =
        static_cast<char*>(mmap(nullptr, size + 2 * kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    address = mmap(reserved + kPage, size, PROT_NONE, MAP_SHARED | MAP_FIXED, file, 0);
    close(file);
    allocated += size;
  }

  ~Buffer() override {
    munmap(contents, size);
    mmap(address, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    allocated -= size;
  }

  Answer receive(const Message& message) override {
    if (message == "contents") return contents;
    if (message == "gpuAddress") return address;
    return Object::receive(message);
  }

  void set_resident(bool resident) { mprotect(address, size, resident ? PROT_READ | PROT_WRITE : PROT_NONE); }

  const Word size;
  void *contents, *address;
};

struct BufferSet : ResidencySet {
  Answer receive(const Message& message) override {
    if (message == "addAllocation:") {
      staged[message.object<Buffer>(0)] = message.object<Buffer>(0);
    } else if (message == "removeAllocation:") {
      require(staged.erase(message.object<Buffer>(0)), "a buffer was removed from a set that it isn't in");
    } else if (message == "commit") {
      for (const auto& [buffer, _] : committed) {
        if (!staged.count(buffer)) buffer->set_resident(false);
      }
      is_requested &= staged.size() <= committed.size();
      committed = staged;
      if (attached) attach();
    } else if (message == "requestResidency") {
      is_requested = true;
    } else {
      return Object::receive(message);
    }
    return {};
  }

  void attach() override {
    attached = true;
    for (const auto& [buffer, _] : committed) buffer->set_resident(true);
  }

  std::map<Buffer*, Held<Buffer>> staged, committed;
  bool attached = false;
};

struct CompileOptions : Object {
  CompileOptions() : Object("MTLCompileOptions") {}

  Answer receive(const Message& message) override {
    if (message == "setMathMode:") {
      safe = message.words[0] == 0;
    } else if (message == "setMathFloatingPointFunctions:") {
      precise = message.words[0] == 1;
    } else if (message == "setLanguageVersion:") {
      language = std::to_string(message.words[0] >> 16) + "." + std::to_string(message.words[0] & 0xffff);
    } else {
      return Object::receive(message);
    }
    return {};
  }

  // As `xcrun metal` spells them.
  std::string flags() const {
    return "-std=metal" + language + " -fmetal-math-mode=" + (safe ? "safe" : "fast") +
           " -fmetal-math-fp32-functions=" + (precise ? "precise" : "fast");
  }

  std::string language;
  bool safe = false, precise = false;
};

struct Function : Object {
  explicit Function(void* code) : Object("MTLFunction"), code(code) {}
  void* const code;
};

struct Library : Object {
  explicit Library(void* code) : Object("MTLLibrary"), code(code) {}

  Answer receive(const Message& message) override {
    if (message != "newFunctionWithName:") return Object::receive(message);
    return message.object<String>(0)->text == "run" ? new Function(code) : nullptr;
  }

  void* const code;
};

struct PipelineDescriptor : Object {
  PipelineDescriptor() : Object("MTLComputePipelineDescriptor") {}

  Answer receive(const Message& message) override {
    if (message == "setComputeFunction:") {
      function = message.object<Function>(0);
    } else if (message == "setMaxTotalThreadsPerThreadgroup:") {
      max_group_size = message.words[0];
    } else if (message == "setThreadGroupSizeIsMultipleOfThreadExecutionWidth:") {
      whole_subgroups = message.words[0] & 1;
    } else {
      return Object::receive(message);
    }
    return {};
  }

  Held<Function> function;
  // Unless it is told, Apple's compiler allows what the kernel's registers leave room for.
  Word max_group_size = 384;
  bool whole_subgroups = false;
};

// $STAND_IN_COMPILER is given a file of MSL, whose last line has the options. It prints the path of a shared
// library, or else its errors.
Object* compile(const std::string& source, Object** error) {
  char path[] = "/tmp/stand-in-XXXXXX";
  const int file = mkstemp(path);
  require(write(file, source.data(), source.size()) == ssize_t(source.size()),
          "the stand-in cannot write a file");
  close(file);
  FILE* compiler =
      popen(("LD_PRELOAD= " + std::string(getenv("STAND_IN_COMPILER")) + " " + path + " 2>&1").c_str(), "r");
  std::string printed;
  for (int character; (character = fgetc(compiler)) != EOF;) printed += char(character);
  const bool compiled = pclose(compiler) == 0;
  unlink(path);
  if (void* code = compiled ? dlopen(printed.c_str(), RTLD_NOW) : nullptr) return new Library(code);
  if (error) *error = (new Error(compiled ? dlerror() : printed))->autorelease();
  return nullptr;
}

Object* new_pipeline(const PipelineDescriptor& descriptor) {
  require(descriptor.function, "a pipeline has no function");
  require(descriptor.max_group_size <= kMaxGroupSize, "a pipeline asks for too large a group");
  auto* pipeline = new PipelineState;
  pipeline->enter = reinterpret_cast<void (*)(const Lane*)>(dlsym(descriptor.function->code, "enter"));
  pipeline->argument_bytes =
      reinterpret_cast<Word (*)()>(dlsym(descriptor.function->code, "argument_bytes"))();
  pipeline->max_group_size = descriptor.max_group_size;
  pipeline->whole_subgroups = descriptor.whole_subgroups;
  return pipeline;
}

struct Device : Object {
  Device() : Object("MTLDevice") {}

  Answer receive(const Message& message) override {
    if (message == "name") return (new String("Metal stand-in"))->autorelease();
    if (message == "supportsFamily:") {
      // An M1 is of the families Apple1 to Apple7 and Metal3. A virtual machine's GPU stops at Apple5.
      const Word family = message.words[0];
      if (getenv("STAND_IN_VIRTUAL_MACHINE")) return Word{family > 1000 && family <= 1005};
      return Word{(family > 1000 && family <= 1007) || family == 5001};
    }
    if (message == "recommendedMaxWorkingSetSize") return kMemory;
    if (message == "maxBufferLength") return kMemory / 4 * 3;
    if (message == "currentAllocatedSize") return allocated;
    if (message == "maxThreadgroupMemoryLength") return Word{32} << 10;
    if (message == "maxThreadsPerThreadgroup") {
      Answer answer;
      answer.size = {kMaxGroupSize, kMaxGroupSize, kMaxGroupSize};
      return answer;
    }
    if (message == "newCommandQueue") return new_queue();
    if (message == "newFence") return new_fence();
    if (message == "newResidencySetWithDescriptor:error:") return living(message.words[0]), new BufferSet;
    if (message == "newBufferWithLength:options:") {
      require(message.words[0] > 0 && message.words[0] <= kMemory / 4 * 3,
              "a buffer's length is out of range");
      require((message.words[1] & 0xf0) == 0, "a buffer's storage isn't shared");
      return new Buffer(message.words[0]);
    }
    if (message == "newLibraryWithSource:options:error:") {
      const auto& source = message.object<String>(0)->text;
      const auto* options = message.object<CompileOptions>(1);
      require(options->safe && options->precise && source.starts_with("#pragma METAL fp contract(off)\n"),
              "fast math is on");
      return compile(source + "\n// " + options->flags() + "\n",
                     reinterpret_cast<Object**>(message.words[2]));
    }
    if (message == "newComputePipelineStateWithDescriptor:options:reflection:error:") {
      return new_pipeline(*message.object<PipelineDescriptor>(0));
    }
    return Object::receive(message);
  }
};

struct DeviceList : Object {
  DeviceList() : Object("NSArray") {}
  ~DeviceList() override { device->release(); }

  Answer receive(const Message& message) override {
    if (message == "count") return Word{1};
    if (message == "objectAtIndex:" && message.words[0] == 0) return device;
    return Object::receive(message);
  }

  Device* const device = new Device;
};

}  // namespace

Answer PipelineState::receive(const Message& message) {
  if (message == "maxTotalThreadsPerThreadgroup") return max_group_size;
  if (message == "threadExecutionWidth") return kSubgroupSize;
  return Object::receive(message);
}

Object* allocate_metal_object(std::string_view name) {
  if (name == "MTLCompileOptions") return new CompileOptions;
  if (name == "MTLComputePipelineDescriptor") return new PipelineDescriptor;
  if (name == "MTLResidencySetDescriptor") return new Object("MTLResidencySetDescriptor");
  return nullptr;
}

extern "C" {

Object* MTLCopyAllDevices() {
  require(getenv("AGX_RELAX_CDM_CTXSTORE_TIMEOUT"), "the GPUs were listed before the watchdog was relaxed");
  return new DeviceList;
}

// metal-cpp links to these too.
void MTLCreateSystemDefaultDevice() {
  fail("there is no default device without Core Graphics");
}
void MTLCopyAllDevicesWithObserver() {
  fail("the stand-in has no observers");
}
void MTLRemoveDeviceObserver() {
  fail("the stand-in has no observers");
}

}  // extern "C"

}  // namespace stand_in
