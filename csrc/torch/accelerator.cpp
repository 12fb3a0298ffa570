#include "torch/accelerator.h"

#include <algorithm>
#include <atomic>
#include <span>

#ifdef __linux__
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace metalops {
namespace {

std::atomic<bool> claimed = false;
std::atomic<int> loans = 0;

#ifdef __linux__
bool is_the_accelerator() {
  return claimed && loans == 0;
}

// PyTorch has no hook for this. But at::getAccelerator, in libtorch_cpu, asks libc10 whether our name is
// registered, and a call between libraries goes through a table: that one entry is pointed at our answer.
int redirect(dl_phdr_info* library, size_t, void*) {
  constexpr std::string_view kQuestion = "_ZN3c1033is_privateuse1_backend_registeredEv";
  if (!std::string_view(library->dlpi_name).ends_with("/libtorch_cpu.so")) return 0;
  const std::span headers(library->dlpi_phdr, library->dlpi_phnum);
  const auto dynamic = std::ranges::find(headers, PT_DYNAMIC, &ElfW(Phdr)::p_type);
  std::unordered_map<int64_t, uintptr_t> tags;
  for (auto* tag = reinterpret_cast<ElfW(Dyn)*>(library->dlpi_addr + dynamic->p_vaddr); tag->d_tag; ++tag) {
    tags[tag->d_tag] = tag->d_un.d_ptr;
  }
  const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(tags[DT_SYMTAB]);
  const auto* names = reinterpret_cast<const char*>(tags[DT_STRTAB]);
  const std::span calls(reinterpret_cast<const ElfW(Rela)*>(tags[DT_JMPREL]),
                        tags[DT_PLTRELSZ] / sizeof(ElfW(Rela)));
  for (const ElfW(Rela) & call : calls) {
    if (names + symbols[ELF64_R_SYM(call.r_info)].st_name != kQuestion) continue;
    const uintptr_t entry = library->dlpi_addr + call.r_offset, page = sysconf(_SC_PAGESIZE);
    if (mprotect(reinterpret_cast<void*>(entry / page * page), page, PROT_READ | PROT_WRITE)) return 0;
    *reinterpret_cast<bool (**)()>(entry) = is_the_accelerator;
    return 1;
  }
  return 0;
}
#endif

}  // namespace

void share_accelerator() {
#ifdef __linux__
  if (dl_iterate_phdr(redirect, nullptr)) return;
#endif
  TORCH_CHECK(false, "its library makes no call that we can redirect, so CUDA cannot run a backward pass");
}

void claim_accelerator() {
  claimed.store(true, std::memory_order_relaxed);
}

void lend_accelerator(bool lend) {
  loans += lend ? 1 : -1;
}

}  // namespace metalops
