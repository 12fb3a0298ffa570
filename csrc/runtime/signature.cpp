#include "runtime/signature.h"

#include <sstream>
#include <vector>

#include "runtime/dtype.h"

namespace metalops {
namespace {

using Kind = Argument::Kind;

struct Member {
  size_t offset;
  std::string name, type;
};

std::vector<Member> parse(std::string_view reflection) {
  std::vector<Member> members;
  std::istringstream lines{std::string(reflection)};
  for (Member member; std::getline(lines >> member.offset >> member.name >> std::ws, member.type);)
    members.push_back(member);
  return members;
}

// As Slang spells it.
std::string type_of(const Argument& argument, const char* dtype) {
  constexpr const char* kNames[] = {"Input", "Output", "Scalar", "Indexer",  "Divisor",
                                    "Fault", "uint",   "int",    "uint64_t", "float"};
  const char* name = kNames[static_cast<int>(argument.kind)];
  if (argument.kind == Kind::Indexer)
    return c10::str(name, "<", +argument.rank, ", ", +argument.operands, ">");
  return argument.kind < Kind::Indexer ? c10::str(name, "<", dtype ? dtype : "Untyped", ">") : name;
}

// A tensor may also be declared as the unsigned integer of its size, and a Scalar as any dtype of its Value.
bool passes_for(const Argument& argument, c10::ScalarType declared) {
  if (argument.dtype == declared || argument.dtype == c10::ScalarType::Undefined) return true;
  if (argument.kind == Kind::Scalar) return value_type(argument.dtype) == value_type(declared);
  const size_t size = c10::elementSize(argument.dtype);
  return size <= 8 && bits_type(size) == declared;
}

bool has_type(const Argument& argument, const std::string& type) {
  if (type == type_of(argument, nullptr)) return true;
  return argument.kind < Kind::Indexer && std::ranges::any_of(
                                              shader_dtypes(),
                                              [&](c10::ScalarType dtype) {
                                                return passes_for(argument, dtype) &&
                                                       type == type_of(argument, shader_type(dtype));
                                              });
}

}  // namespace

void check_arguments(const char* shader, std::span<const Argument> arguments, std::string_view declared) {
  const std::vector<Member> members = parse(declared);
  const std::string refusal = c10::str("metalops could not launch ", shader, ".slang: ");
  std::vector<std::string> scopes{""};
  auto member = members.begin();
  for (const Argument& argument : arguments) {
    const std::string name = scopes.back() + argument.name;
    if (argument.kind == Kind::Enter) {
      scopes.push_back(name + ".");
    } else if (argument.kind == Kind::Leave) {
      scopes.pop_back();
    } else if (argument.kind == Kind::Unused) {
      while (member != members.end() && member->offset < argument.offset && member->name.starts_with(name))
        ++member;
    } else {
      TORCH_CHECK(member != members.end(), refusal, "its Args end before the argument `", name, "`");
      TORCH_CHECK(member->name == name, refusal, "it was given `", name, "` where its Args have `",
                  member->name, "`");
      TORCH_CHECK(has_type(argument, member->type), refusal, "`", name, "` was given as ",
                  type_of(argument, shader_type(argument.dtype)), ", but is declared as ", member->type);
      TORCH_CHECK(member->offset == argument.offset, refusal, "`", name, "` was put at byte ",
                  argument.offset, ", but lies at byte ", member->offset,
                  "; put 8-byte members first in a struct");
      ++member;
    }
  }
  TORCH_CHECK(member == members.end(), refusal, "it was given no `", member->name, "`");
}

}  // namespace metalops
