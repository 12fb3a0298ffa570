#include "gpu/metal/msl.h"

#include <cctype>

namespace metalops::gpu::metal {

std::string strict_msl(std::string_view code) {
  // Turning fast math off doesn't stop contraction, and no compile option does.
  std::string strict = "#pragma METAL fp contract(off)\n";
  // Slang writes 1LL and 1ULL. Metal's overloads take `long`, so select(0ULL, 1ULL, c) would be ambiguous.
  for (size_t at = 0, end; at < code.size(); at = end) {
    const auto in_word = [&](size_t i) {
      return std::isalnum(static_cast<unsigned char>(code[i])) || code[i] == '_';
    };
    for (end = at + 1; in_word(at) && end < code.size() && in_word(end);) ++end;
    std::string_view word = code.substr(at, end - at);
    if (word.ends_with("LL") && std::isdigit(word.front())) word.remove_suffix(1);
    strict += word;
  }
  return strict;
}

}  // namespace metalops::gpu::metal
