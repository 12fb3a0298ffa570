// metal-cpp defines its selectors and classes in the one file that asks for them.
#define NS_PRIVATE_IMPLEMENTATION
#define MTL_PRIVATE_IMPLEMENTATION
#include "gpu/metal/api.h"

namespace metalops::gpu::metal {

std::string text(NS::String* string) {
  const char* characters = string ? string->utf8String() : nullptr;
  return characters ? characters : "";
}

std::string describe(NS::Error* error) {
  return error ? text(error->localizedDescription()) : "no reason was given";
}

}  // namespace metalops::gpu::metal
