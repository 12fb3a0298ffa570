"""A launch that doesn't fit its shader is refused, with the argument's name. The faults are planted in the shader."""

import shutil

import pytest

from support import ROOT, output_of

TRIANGLE = "ops/tensor/triangle.slang"
# Each is a change to that file, and what the refusal must say.
FAULTS = {
    "swapped": (
        "  uint columnStride;\n  int diagonal;\n  uint upper;",
        "  uint upper;\n  int diagonal;\n  uint columnStride;",
        "given `columnStride` where its Args have `upper`",
    ),
    "last one missing": ("  uint upper;", "  uint upper;\n  uint extra;", "given no `extra`"),
    "one too many": ("  uint upper;", "  static const uint upper = 1;", "end before the argument `upper`"),
    "store to an input": ("  let offsets =", "  args.input.store(0, 1);\n  let offsets =", "args.input.store(0, 1)"),
    "wrong type": ("  uint upper;", "  float upper;", "`upper` was given as uint, but is declared as float"),
    "wrong rank": ("Indexer<Rank, 2>", "Indexer<Rank + 1, 2>", "`rows` was given as Indexer<1, 2>"),
    "wrong dtype": ("given::Element", "U16", "`output` was given as Output<F32>, but is declared as Output<U16>"),
    "undeclared constant": ("static const bool Dense = given::Dense;", "", "undefined identifier"),
}


def run_with(shaders, code):
    return output_of(
        code=f"""
        from torch_metalops import _C, _settings, _slang
        _C.configure(_settings.BACKEND, "error", {str(shaders)!r}, str(_settings.CACHE_DIR), str(_slang.library()))
        x = torch.ones(3, 3, device="metalops")
        {code}
        """
    )


def edited(folder, file, old, new):
    shaders = shutil.copytree(ROOT / "shaders", folder / "shaders")
    text = (shaders / file).read_text()
    assert text.count(old) == 1
    (shaders / file).write_text(text.replace(old, new))
    return shaders


REFUSED_TWICE = """
        for _ in range(2):
            try:
                {call}
                torch.metalops.synchronize()
            except RuntimeError as error:
                print("refused:", error)
        assert (x + 1).sum().item() == 18
"""


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_refused_and_the_device_stays_usable(tmp_path, fault):
    old, new, message = FAULTS[fault]
    shown = run_with(edited(tmp_path, TRIANGLE, old, new), REFUSED_TWICE.format(call="x.triu()"))
    assert shown.count("refused:") == 2 and message in shown


def test_a_tensor_that_is_written_must_be_passed_as_written(tmp_path):
    """Or the stream would place no barrier after the kernel."""
    shaders = edited(tmp_path, "kernels/assertion.slang", "Input<Element> input", "Output<Element> input")
    shown = run_with(shaders, REFUSED_TWICE.format(call="torch._assert_async(x[0, 0])"))
    assert "`input` was given as Input<F32>, but is declared as Output<F32>" in shown


def test_a_field_that_the_host_does_not_name_is_refused(tmp_path):
    shaders = edited(tmp_path, "ops/reduction/mean.slang", "T x, count;", "T x, count, forgotten;")
    assert "only some fields of Mean" in run_with(shaders, REFUSED_TWICE.format(call="x.mean()"))


def test_a_change_to_any_file_that_the_compiler_read_makes_a_new_kernel(tmp_path):
    """The file is one that a module includes, and that module is imported by another."""
    code = 'print((-x).abs().sum().item(), _C.counters()["compilations"] > 0)'
    run_with(ROOT / "shaders", code)
    shaders = edited(tmp_path, "lib/real/basic.slang", "public Real abs(", f"// {tmp_path}\npublic Real abs(")
    assert run_with(shutil.copytree(ROOT / "shaders", tmp_path / "same"), code) == "9.0 False\n"
    assert run_with(shaders, code) == "9.0 True\n"
