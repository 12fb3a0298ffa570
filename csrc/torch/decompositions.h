// The ops that Python registers at import, as the manifest names them. Generated code fills the list.
#pragma once

#include <string>
#include <tuple>
#include <vector>

namespace metalops {

// (overload, dispatch key, decomposition)
inline auto& python_decompositions() {
  static std::vector<std::tuple<std::string, std::string, std::string>> list;
  return list;
}

}  // namespace metalops
