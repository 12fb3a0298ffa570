// The ops that Python registers at import, as the manifest names them. Generated code fills the list.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace metalops {

// (overload, decomposition)
inline std::vector<std::pair<std::string, std::string>>& python_decompositions() {
  static std::vector<std::pair<std::string, std::string>> list;
  return list;
}

}  // namespace metalops
