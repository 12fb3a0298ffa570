// Runs a group's threads as coroutines. Each subgroup runs as far ahead of the next as it may, so that a
// missing barrier gives a wrong answer.
#include <signal.h>
#include <sys/mman.h>

#include "metal.h"

// Saves this stack in `*from`, and goes on where `to` left off. swapcontext would make two system calls.
extern "C" void stand_in_switch(void** from, void* to);
asm(R"(
  .text
stand_in_switch:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
)");

namespace stand_in {
namespace {

constexpr size_t kStackBytes = 256 << 10;
constexpr unsigned long kUndefined = 0xdeadbeefdeadbeef;

// The row and the column of each lane's first element of a matrix, as MLX takes them to be.
constexpr int kPlaces[kSubgroupSize][2] = {{0, 0}, {0, 2}, {1, 0}, {1, 2}, {2, 0}, {2, 2}, {3, 0}, {3, 2},
                                           {0, 4}, {0, 6}, {1, 4}, {1, 6}, {2, 4}, {2, 6}, {3, 4}, {3, 6},
                                           {4, 0}, {4, 2}, {5, 0}, {5, 2}, {6, 0}, {6, 2}, {7, 0}, {7, 2},
                                           {4, 4}, {4, 6}, {5, 4}, {5, 6}, {6, 4}, {6, 6}, {7, 4}, {7, 6}};

enum class State { Ready, AtExchange, AtBarrier, Done };

struct Thread {
  Lane lane;
  State state;
  void* stack;
  unsigned long posted;
};

// One queue runs at a time.
Thread threads[kMaxGroupSize];
thread_local Thread* current = nullptr;
void* scheduler;
void (*enter)(const Lane*);
Exchange exchange;
struct sigaction earlier_action;

void yield(State state) {
  current->state = state;
  stand_in_switch(&current->stack, scheduler);
}

void begin_thread() {
  enter(&current->lane);
  yield(State::Done);
}

void on_bad_address(int, siginfo_t*, void*) {
  require(!current, "a kernel touched memory that is not resident");
  sigaction(SIGSEGV, &earlier_action, nullptr);
}

char* stacks() {
  static char* const all = [] {
    struct sigaction action{};
    action.sa_sigaction = on_bad_address;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, &earlier_action);
    return static_cast<char*>(mmap(nullptr, kMaxGroupSize * kStackBytes, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  }();
  return all;
}

// Until each of its threads is at a barrier or done.
void run_subgroup(Thread* first, Word size) {
  do {
    for (current = first; current != first + size; ++current) {
      if (current->state == State::Ready) stand_in_switch(&scheduler, current->stack);
    }
    current = nullptr;
    exchange.active = 0;
    for (Word lane = 0; lane < kSubgroupSize; ++lane) {
      const bool posted = lane < size && first[lane].state == State::AtExchange;
      exchange.values[lane] = posted ? first[lane].posted : kUndefined;
      exchange.active |= unsigned{posted} << lane;
      if (posted) first[lane].state = State::Ready;
    }
  } while (exchange.active);
}

void run_group(const Dispatch& dispatch, unsigned x, unsigned y) {
  const unsigned size = dispatch.group_size.width;
  for (unsigned i = 0; i < size; ++i) {
    // Six registers to pop, the address to return to, and a word that aligns the stack as a call would.
    void** top = reinterpret_cast<void**>(stacks() + (i + 1) * kStackBytes);
    top[-2] = reinterpret_cast<void*>(begin_thread);
    const Lane lane{{x, y, 0},
                    {i, 0, 0},
                    {x * size + i, y, 0},
                    unsigned(i % kSubgroupSize),
                    reinterpret_cast<Word>(dispatch.arguments.data())};
    threads[i] = {lane, State::Ready, top - 8, 0};
  }
  for (unsigned waiting = size; waiting;) {
    for (Word i = 0; i < size; i += kSubgroupSize)
      run_subgroup(threads + i, std::min(kSubgroupSize, size - i));
    waiting = 0;
    for (unsigned i = 0; i < size; ++i) waiting += threads[i].state == State::AtBarrier;
    require(waiting == 0 || waiting == size, "only some threads of a group reached a barrier");
    for (unsigned i = 0; i < waiting; ++i) threads[i].state = State::Ready;
  }
}

}  // namespace

void run(const Dispatch& dispatch) {
  static std::mutex one_queue;
  const std::lock_guard lock(one_queue);
  enter = dispatch.pipeline->enter;
  for (unsigned y = 0; y < dispatch.groups.height; ++y) {
    for (unsigned x = 0; x < dispatch.groups.width; ++x) run_group(dispatch, x, y);
  }
}

extern "C" {

void stand_in_barrier() {
  yield(State::AtBarrier);
}

void stand_in_exchange(unsigned long value, Exchange* result) {
  current->posted = value;
  yield(State::AtExchange);
  *result = exchange;
  result->own_lane = current->lane.thread_index_in_simdgroup;
}

void stand_in_multiply(const float* a, const float* b, float* sums) {
  static float left[8][8], right[8][8];
  const auto [row, column] = kPlaces[current->lane.thread_index_in_simdgroup];
  for (int i = 0; i < 2; ++i) left[row][column + i] = a[i], right[row][column + i] = b[i];
  yield(State::AtExchange);
  require(exchange.active == ~0u, "only some lanes of a subgroup reached a matrix product");
  for (int k = 0; k < 8; ++k) {
    for (int i = 0; i < 2; ++i) sums[i] += left[row][k] * right[k][column + i];
  }
  yield(State::AtExchange);  // before the next product overwrites them
}

}  // extern "C"

}  // namespace stand_in
