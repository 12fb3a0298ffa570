"""Where a kernel's arguments lie in its SPIR-V, as assertions about its MSL."""

import collections
import re

# Numbers from the SPIR-V specification.
INT, FLOAT, VECTOR, ARRAY, STRUCT, POINTER, CONSTANT = 21, 22, 23, 28, 30, 32, 43
FUNCTION, VARIABLE, DECORATE, DECORATE_MEMBER = 54, 59, 71, 72
ARRAY_STRIDE, OFFSET, PUSH_CONSTANT = 6, 35, 9
# Of ArgumentBlock, in lib/entry.slang. Only a driver that caps loops gets more.
SHARED_MEMBERS = 3


def ends(length):
    """An array's first and last element show its place, stride and length."""
    return sorted({0, length - 1})


def spirv_members(words):
    """The (offset, size) of each number in the argument block."""
    types, constants, strides, offsets = {}, {}, {}, collections.defaultdict(dict)
    at = 5
    while (op := words[at] & 0xFFFF) != FUNCTION:
        operands = words[at + 1 : (at := at + (words[at] >> 16))]
        if op in (INT, FLOAT, VECTOR, ARRAY, STRUCT, POINTER):
            types[operands[0]] = op, operands[1:]
        elif op == CONSTANT:
            constants[operands[1]] = operands[2]
        elif op == DECORATE and operands[1] == ARRAY_STRIDE:
            strides[operands[0]] = operands[2]
        elif op == DECORATE_MEMBER and operands[2] == OFFSET:
            offsets[operands[0]][operands[1]] = operands[3]
        elif op == VARIABLE and operands[2] == PUSH_CONSTANT:
            block = operands[0]

    def members(kind, offset, most=None):
        op, operands = types[kind]
        if op == POINTER:  # the variable itself, or a block that is too large to push
            return members(operands[1], 0, SHARED_MEMBERS)
        if op == STRUCT:
            return [m for i, member in enumerate(operands[:most]) for m in members(member, offset + offsets[kind][i])]
        if op == ARRAY:
            return [m for i in ends(constants[operands[1]]) for m in members(operands[0], offset + i * strides[kind])]
        return [(offset, operands[0] // 8 if op != VECTOR else types[operands[0]][1][0] // 8 * operands[1])]

    return members(block, 0)


def msl_members(code, block):
    """The path to each number in the struct `block`."""
    structs = dict(re.findall(r"^struct (\w+)\n\{\n(.*?)^\};", code, re.M | re.S))

    def members(kind, path):
        if array := re.fullmatch(r"array<(.*), int\((\d+)\)>", kind):
            return [m for i in ends(int(array[2])) for m in members(array[1], f"{path}.elements[{i}]")]
        if kind in structs:
            fields = re.findall(r"^ *(.*) (\w+);$", structs[kind], re.M)
            return [m for field, name in fields for m in members(field, f"{path}.{name}")]
        return [path[1:]]

    return members(block, "")


def assertions(code, words):
    block = re.search(r"(\w+) constant\* \w+ \[\[buffer\(0\)\]\]", code)[1]
    paths, places = msl_members(code, block), spirv_members(words)
    if len(paths) != len(places):
        return 'static_assert(false, "the arguments differ from those in SPIR-V");'
    return "\n".join(
        f"static_assert(__builtin_offsetof({block}, {path}) == {offset} && sizeof({block}::{path}) == {size},"
        '"an argument lies elsewhere in SPIR-V");'
        for path, (offset, size) in zip(paths, places, strict=True)
    )
