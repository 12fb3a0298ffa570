#include "generated/tensor/assertion.h"

#include <map>

#include "kernels/assertion.h"

namespace metalops::ops {
namespace {

// A device has a limited number of fault flags. Messages after this many get the general one.
constexpr size_t kMaxMessages = 256;
const Fault kGeneral{Fault::Type::Runtime,
                     "_assert_async: expected a tensor with a single nonzero value, but got zero"};

const Fault& fault_saying(std::string_view message) {
  static std::mutex mutex;
  static auto& faults = *new std::map<std::string, Fault, std::less<>>;
  const std::lock_guard lock(mutex);
  if (const auto found = faults.find(message); found != faults.end()) return found->second;
  if (message.empty() || faults.size() == kMaxMessages) return kGeneral;
  auto& [text, fault] = *faults.emplace(message, kGeneral).first;
  fault.message = text.c_str();
  return fault;
}

}  // namespace

void assert_async(const at::Tensor& self, std::string_view message) {
  TORCH_CHECK(self.numel() == 1, "Boolean value of Tensor with ",
              self.numel() ? "more than one value" : "no values", " is ambiguous");
  require_nonzero(self, fault_saying(message));
}

void assert_async(const at::Tensor& self) {
  assert_async(self, "");
}

}  // namespace metalops::ops
