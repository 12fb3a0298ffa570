#include "python/intercept.h"

#include <torch/csrc/Device.h>

#include <array>
#include <unordered_map>

namespace py = pybind11;

namespace metalops {
namespace {

struct Interception {
  PyCFunctionWithKeywords original;
  PyObject* rewrite;  // kept for good, as the function is
  bool always;
};

// A function is told that it is the one called. A method or a constructor isn't, so each has an entry of its
// own.
std::unordered_map<PyObject*, Interception> functions;
constexpr size_t kEntryCount = 16;
std::vector<Interception> entries;

bool may_name_cuda(PyObject* value) {
  if (THPDevice_Check(value)) return reinterpret_cast<THPDevice*>(value)->device.is_cuda();
  return PyUnicode_Check(value) && PyUnicode_GET_LENGTH(value) >= 4 && PyUnicode_READ_CHAR(value, 0) == 'c' &&
         PyUnicode_READ_CHAR(value, 1) == 'u';
}

PyObject* call(const Interception& own, PyObject* self, PyObject* args, PyObject* kwargs) {
  bool rewrites = own.always;
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(args); ++i)
    rewrites |= may_name_cuda(PyTuple_GET_ITEM(args, i));
  PyObject* value;
  for (Py_ssize_t at = 0; kwargs && PyDict_Next(kwargs, &at, nullptr, &value);)
    rewrites |= may_name_cuda(value);
  if (!rewrites) return own.original(self, args, kwargs);
  const auto pair = py::reinterpret_steal<py::object>(PyObject_Call(own.rewrite, args, kwargs));
  if (!pair || !PyArg_ParseTuple(pair.ptr(), "O!O!", &PyTuple_Type, &args, &PyDict_Type, &kwargs))
    return nullptr;
  return own.original(self, args, PyDict_Size(kwargs) ? kwargs : nullptr);
}

PyObject* call_function(PyObject* function, PyObject* const* values, size_t flagged_count, PyObject* names) {
  const Py_ssize_t count = PyVectorcall_NARGS(flagged_count);
  const py::tuple args(count);
  const py::dict kwargs;
  for (Py_ssize_t i = 0; i < count; ++i) args[i] = py::handle(values[i]);
  for (Py_ssize_t i = 0; names && i < PyTuple_GET_SIZE(names); ++i)
    kwargs[PyTuple_GET_ITEM(names, i)] = py::handle(values[count + i]);
  return call(functions.at(function), PyCFunction_GET_SELF(function), args.ptr(),
              names ? kwargs.ptr() : nullptr);
}

template <class Self, size_t... Slots>
auto entry(size_t slot, std::index_sequence<Slots...>) {
  constexpr std::array<PyObject* (*)(Self*, PyObject*, PyObject*), sizeof...(Slots)> kEntries{
      [](Self* self, PyObject* args, PyObject* kwargs) {
        return call(entries[Slots], reinterpret_cast<PyObject*>(self), args, kwargs);
      }...};
  return kEntries[slot];
}

template <class To, class From>
To function_cast(From function) {
  return reinterpret_cast<To>(reinterpret_cast<void (*)()>(function));
}

template <class Self, class Pointer>
void redirect(Pointer& pointer, PyObject* rewrite, bool always) {
  if (entries.size() == kEntryCount) throw py::value_error("too many methods are intercepted");
  entries.push_back({function_cast<PyCFunctionWithKeywords>(pointer), rewrite, always});
  pointer = function_cast<Pointer>(entry<Self>(entries.size() - 1, std::make_index_sequence<kEntryCount>()));
}

bool takes_keywords(const PyMethodDef* method) {
  return (method->ml_flags & ~METH_STATIC) == (METH_VARARGS | METH_KEYWORDS);
}

// `target` is a built-in function, method or type. `rewrite` takes its arguments and returns (args, kwargs).
// Unless `always`, it is called only if one of them may name CUDA.
void intercept(py::handle target, py::function rewrite, bool always) {
  PyObject *object = target.ptr(), *kept = rewrite.release().ptr();
  auto* function = reinterpret_cast<PyCFunctionObject*>(object);
  auto* method = reinterpret_cast<PyMethodDescrObject*>(object);
  if (PyType_Check(object)) {
    redirect<PyTypeObject>(reinterpret_cast<PyTypeObject*>(object)->tp_new, kept, always);
  } else if (Py_IS_TYPE(object, &PyMethodDescr_Type) && takes_keywords(method->d_method)) {
    redirect<PyObject>(method->d_method->ml_meth, kept, always);
  } else if (PyCFunction_Check(object) && takes_keywords(function->m_ml)) {
    // Its `ml_meth` must stay, as that is part of its hash.
    functions[object] = {function_cast<PyCFunctionWithKeywords>(function->m_ml->ml_meth), kept, always};
    function->vectorcall = call_function;
  } else {
    throw py::type_error(py::str("{} is not a built-in function that takes keywords").format(target));
  }
}

// `setattr` refuses a built-in type.
void set_on_type(py::type type, const char* name, py::handle value) {
  auto* object = reinterpret_cast<PyTypeObject*>(type.ptr());
  if (PyDict_SetItemString(object->tp_dict, name, value.ptr())) throw py::error_already_set();
  PyType_Modified(object);
}

}  // namespace

void bind_interception(py::module_& module) {
  module.def("intercept", intercept);
  module.def("set_on_type", set_on_type);
}

}  // namespace metalops
