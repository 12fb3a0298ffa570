#include "testing/ops.h"

#include <ATen/core/ivalue.h>
#include <ATen/core/operator_name.h>
#include <ATen/record_function.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <string>
#include <unordered_set>

namespace metalops {
namespace {

struct Log {
  std::mutex mutex;
  std::string path;
  std::unordered_set<std::string> written;
};

// Never destroyed: a thread may call an op while the process exits.
Log& op_log() {
  static Log* log = new Log;
  return *log;
}

bool is_ours(const c10::IValue& value) {
  if (value.isTensor()) return value.toTensor().defined() && value.toTensor().is_privateuseone();
  if (value.isDevice()) return value.toDevice().is_privateuseone();
  return value.isList() && std::ranges::any_of(value.toListRef(), is_ours);
}

std::unique_ptr<at::ObserverContext> write_down(const at::RecordFunction& call) {
  const std::optional<c10::OperatorName> op = call.operator_name();
  if (!op || std::ranges::none_of(call.inputs(), is_ours)) return nullptr;
  const std::string name = op->overload_name.empty() ? op->name : op->name + "." + op->overload_name;
  Log& log = op_log();
  std::lock_guard lock(log.mutex);
  if (log.written.insert(name).second) std::ofstream(log.path, std::ios::app) << name + "\n";
  return nullptr;
}

// From now on, each op's name is appended to `path` at its first call.
void log_ops(const std::string& path) {
  Log& log = op_log();
  std::lock_guard lock(log.mutex);
  if (log.path.empty()) {
    at::addGlobalCallback(
        at::RecordFunctionCallback(write_down).needsInputs(true).scopes({at::RecordScope::FUNCTION}));
  }
  log.path = path;
  log.written.clear();
}

}  // namespace

void bind_op_testing(pybind11::module_& testing) {
  testing.def("log_ops", log_ops);
  if (const char* path = std::getenv("_METALOPS_OP_LOG")) log_ops(path);
}

}  // namespace metalops
