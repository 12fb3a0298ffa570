// Metal, through Apple's metal-cpp, whose objects are counted by hand.
#pragma once

#include <Metal/Metal.hpp>
#include <string>

#include "gpu/gpu.h"

namespace metalops::gpu::metal {

template <class T>
using Owned = NS::SharedPtr<T>;

// Python's threads have no autorelease pool, so each function that may autorelease an object opens its own.
class Pool {
 public:
  Pool() : pool_(NS::AutoreleasePool::alloc()->init()) {}
  Pool(const Pool&) = delete;
  ~Pool() { pool_->release(); }

 private:
  NS::AutoreleasePool* pool_;
};

// Either may be given null.
std::string text(NS::String* string);
std::string describe(NS::Error* error);

// Takes over what a method named new... has returned. `error` is read after that call has set it.
template <class T>
Owned<T> created(T* object, const char* action, NS::Error* const& error = nullptr) {
  if (!object) throw Error(std::string("metalops: Metal failed to ") + action + ": " + describe(error));
  return NS::TransferPtr(object);
}

}  // namespace metalops::gpu::metal
