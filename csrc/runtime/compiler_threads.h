// The threads that compile kernels. They start as they are needed, and all but one end once they are idle.
#pragma once

#include <functional>

namespace metalops {

// The job must not throw. One that `is_awaited` goes ahead of the others.
void run_on_compiler_thread(std::function<void()> job, bool is_awaited = false);

bool is_compiler_thread();

// What this one of them does before it ends. That is never while the process exits.
void at_compiler_thread_exit(std::function<void()> clean_up);

}  // namespace metalops
