// What the generated wrappers share: device and dtype checks, and the outputs of structured ops.
#pragma once

#include <ATen/TensorIterator.h>
#include <ATen/core/Tensor.h>
#include <torch/library.h>

#include "compat/structured.h"
#include "runtime/dtype.h"
#include "torch/fallback.h"

namespace metalops {

// Looks through a call's arguments, and makes their device the current one until it returns.
class Call {
 public:
  template <class... Args>
  explicit Call(const Args&... args) {
    (see(args), ...);
    enter();
  }
  Call(const Call&) = delete;
  ~Call();

  // True if an argument has a dtype such as complex that is not among `dtypes`: the CPU must compute this
  // call.
  bool needs_fallback(DtypeSet dtypes) const;
  void require_one_device() const;

 private:
  void enter();
  void see(const at::Tensor& tensor);
  void see(at::ITensorListRef tensors);
  void see(at::TensorList tensors) { see(at::ITensorListRef(tensors)); }
  void see(const c10::List<std::optional<at::Tensor>>& tensors);
  void see(c10::Device device);
  void see(c10::ScalarType dtype) { dtypes_ |= dtype_set(dtype); }
  void see(const c10::Scalar& scalar);
  template <class T>
  void see(const std::optional<T>& value) {
    if (value) see(*value);
  }
  template <class T>
  void see(const T&) {}

  std::optional<c10::Device> device_, other_device_;
  DtypeSet dtypes_ = 0;
  c10::DeviceIndex previous_;
};

// Raises the CPU's error for a dtype that an op isn't defined on.
[[noreturn]] void throw_not_implemented(const char* op, c10::ScalarType dtype);
void check_dtype(const char* op, DtypeSet dtypes, const at::Tensor& tensor);

// Gives an op that has only a functional kernel its out= and in-place forms.
void write_out(const at::Tensor& out, const at::Tensor& result);
void write_in_place(const at::Tensor& self, const at::Tensor& result);

enum class Form { Functional, InPlace, Out };

// One output of a structured op.
struct Output {
  // `exact`: the kernel counts on these strides, so a given tensor with others gets a stand-in.
  void prepare(Form form, c10::IntArrayRef sizes, c10::IntArrayRef strides, const c10::TensorOptions& options,
               bool exact);
  const at::Tensor& target() const { return stand_in.defined() ? stand_in : tensor; }
  at::Tensor finish();

  at::Tensor tensor, stand_in;
};

// Runs PyTorch's meta function `Base`, which checks the arguments and says what the outputs must be.
template <class Base, size_t Outputs>
struct Structured final : Base {
  template <class... Tensors>
  explicit Structured(Form form, const Tensors&... given) : form(form), outputs{Output{given, {}}...} {}

  void set_output_strided(int64_t index, c10::IntArrayRef sizes, c10::IntArrayRef strides,
                          c10::TensorOptions options METALOPS_NAMES(, at::DimnameList)) override {
    set_output(index, sizes, strides, options, true);
  }

  void set_output_raw_strided(int64_t index, c10::IntArrayRef sizes, c10::IntArrayRef strides,
                              c10::TensorOptions options METALOPS_NAMES(, at::DimnameList)) override {
    set_output(index, sizes, strides, options, false);
  }

  const at::Tensor& maybe_get_output(int64_t index) override { return outputs[index].target(); }

  void set_output(int64_t index, c10::IntArrayRef sizes, c10::IntArrayRef strides, c10::TensorOptions options,
                  bool exact) {
    outputs[index].prepare(form, sizes, strides, options, exact);
    if constexpr (std::is_base_of_v<at::TensorIteratorBase, Base>) {
      Base::set_output_raw_strided(index, sizes, strides, options METALOPS_NAMES(, {}));
    }
  }

  Form form;
  std::array<Output, Outputs> outputs;
};

}  // namespace metalops
