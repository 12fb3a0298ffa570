// A fast tier whose kernel cannot be compiled gives way to the portable one, without the host waiting to
// know.
#pragma once

#include <c10/util/FunctionRef.h>

namespace metalops {

struct Kernel;

class FastTier {
 public:
  // The launches of `fast` run if the kernel of the first one compiles. Otherwise those of `portable` do, and
  // the process warns once. While that is undecided, both are called, and both sets of launches wait in the
  // backlog; so apart from launching, either may write only to tensors of its own.
  static void run(c10::function_ref<void()> fast, c10::function_ref<void()> portable);

  // For tests, which would otherwise pass on the portable tier: the failure raises, in place of the warning.
  static inline bool is_strict = false;

 private:
  friend class Launch;

  // What this thread's launches belong to, if anything.
  static inline thread_local FastTier* current = nullptr;
  static void report(const Kernel& failed);

  const Kernel* kernel_ = nullptr;
  bool is_at_portable_ = false;
};

}  // namespace metalops
