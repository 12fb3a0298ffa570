// The stand-in's I/O registry. Its GPU has $STAND_IN_CORES cores, or 32. With 0, the registry doesn't tell.
#include "iokit.h"

#include <cstdlib>

#include "objects.h"

namespace stand_in {
namespace {

constexpr io_service_t kDriver = 1;
constexpr CFTypeID kNumberType = 22;

struct Number : Object {
  explicit Number(int value) : Object("CFNumber"), value(value) {}
  const int value;
};

// Alive while the back end holds the entry.
Object* entry = nullptr;

Object* object_at(const void* reference) {
  return living(reinterpret_cast<Word>(reference));
}

}  // namespace

extern "C" {

extern const unsigned kIOMainPortDefault = 0;

CFStringRef __CFStringMakeConstantString(const char* text) {
  return reinterpret_cast<CFStringRef>(text);
}

CFTypeID CFGetTypeID(CFTypeRef object) {
  return dynamic_cast<Number*>(object_at(object)) ? kNumberType : 0;
}

CFTypeID CFNumberGetTypeID() {
  return kNumberType;
}

unsigned char CFNumberGetValue(CFNumberRef number, CFNumberType, void* value) {
  *static_cast<int*>(value) = dynamic_cast<Number&>(*object_at(number)).value;
  return true;
}

void CFRelease(CFTypeRef object) {
  object_at(object)->release();
}

CFMutableDictionaryRef IOServiceMatching(const char* name) {
  return reinterpret_cast<CFMutableDictionaryRef>(new String(name));
}

// It consumes the dictionary.
io_service_t IOServiceGetMatchingService(unsigned, CFDictionaryRef matching) {
  const bool matches = dynamic_cast<String&>(*object_at(matching)).text == "AGXAccelerator";
  CFRelease(matching);
  if (matches) entry = new Object("io_service_t");
  return matches ? kDriver : 0;
}

CFTypeRef IORegistryEntryCreateCFProperty(io_service_t service, CFStringRef key, CFAllocatorRef, uint32_t) {
  require(service == kDriver && object_at(entry), "there is no such entry in the registry");
  const char* given = getenv("STAND_IN_CORES");
  const int cores = given ? atoi(given) : 32;
  return cores && reinterpret_cast<const char*>(key) == std::string_view("gpu-core-count") ? new Number(cores)
                                                                                           : nullptr;
}

int IOObjectRelease(io_service_t) {
  entry->release();
  return 0;
}

}  // extern "C"

}  // namespace stand_in
