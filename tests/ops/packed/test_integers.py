"""Products by the instruction that multiplies four pairs of bytes."""

from support import ROOT, output_of

CODE = """
    from support.blocks import TYPES, random_blocks
    from torch_metalops._gguf import ops

    def product(x, blocks, kind):
        return ops.product(x.to("metalops"), blocks.to("metalops"), kind).cpu().float()

    torch.manual_seed(0)
    for name in "Q4_0 Q5_1 Q8_0 Q3_K Q4_K Q6_K".split():
        blocks, values = random_blocks(TYPES[name], 9, 512)
        x = (torch.randn(1, 512) * torch.logspace(-3, 1, 512)[torch.randperm(512)]).half()
        torch.testing.assert_close(product(x, blocks, TYPES[name]), x.float() @ values.t(), rtol=1e-3, atol=1e-2)
    assert not product(x * 0, blocks, TYPES.Q6_K).any()
    for special in (torch.nan, torch.inf):
        x[0, 77] = special
        assert not product(x, blocks, TYPES.Q6_K).isfinite().any()
    print(sum("Integers" in name for name, *_ in torch_metalops._C.compiled_kernels()))
"""


def test_one_row_of_halves():
    assert output_of(code=CODE, cwd=ROOT / "tests", _METALOPS_POSE="integer_dot") == "6\n"


def test_matrices_of_int8():
    code = """
        torch_metalops._C.testing.watch_kernels()
        for rows, depth, transposed in ((256, 37, False), (255, 37, False), (3, 16, True), (3, 15, True)):
            a, b = (torch.randint(-128, 128, (size, depth), dtype=torch.int8) for size in (rows, 259))
            b = b.t() if transposed else b.t().contiguous()
            assert torch._int_mm(a.to("metalops"), b.to("metalops")).cpu().equal(a.int() @ b.int())
            print("dots" in torch_metalops._C.testing.last_kernel())
    """
    assert output_of(code=code, _METALOPS_POSE="integer_dot").split() == ["True", "False"] * 2
