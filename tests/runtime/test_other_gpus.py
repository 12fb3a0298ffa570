"""What other GPUs lack or have, on this one, which poses as them. tests/drivers has their real compilers."""

from support import output_of


def test_float16_without_its_arithmetic():
    code = """
        import pytest
        halves = torch.arange(-(2**15), 2**15).short().view(torch.float16)
        exact = halves.float()
        ties = (exact[:-1] + exact[1:]) / 2
        beside = ties.nextafter(ties * 2), ties.nextafter(ties / 2)
        floats = torch.cat([exact, ties, *beside, torch.tensor([65520, 1e9])])
        for x, dtype, bits in ((halves, torch.float32, torch.int32), (floats, torch.float16, torch.int16)):
            got, want = x.to("metalops").to(dtype).cpu(), x.to(dtype)
            assert got.isnan().equal(want.isnan())
            assert got.view(bits)[~want.isnan()].equal(want.view(bits)[~want.isnan()])
        a = torch.randint(-3, 4, (70, 50)).half()
        assert (a.to("metalops") @ a.to("metalops").t()).cpu().equal(a @ a.t())
        source = "export void f(uint i, Output<F32> y) { y[i] = half(y[i]) * half(y[i]); }"
        with pytest.raises(RuntimeError, match="cannot compute in `half`"):
            torch.metalops.compile_shader(source).f(torch.ones(4, device="metalops"))
    """
    output_of(code=code, _METALOPS_POSE="no_float16", METALOPS_BACKEND="vulkan")


def test_sums_by_index_without_float_atomics():
    code = """
        for places in (1, 3, 100, 50_000):
            index, source = torch.randint(places, (200_000,)), torch.randint(-3, 4, (200_000,)).float()
            start = torch.arange(places).float()
            got = start.to("metalops").scatter_add(0, index.to("metalops"), source.to("metalops"))
            assert got.cpu().equal(start.scatter_add(0, index, source))
    """
    output_of(code=code, _METALOPS_POSE="no_float_atomics", METALOPS_BACKEND="vulkan")


def test_an_integrated_gpu_copies_without_staging():
    code = """
        def submissions():
            return torch_metalops._C.counters()["submissions"]
        x = torch.arange(10_000_003, dtype=torch.int32)
        ours = x.to("metalops")
        assert submissions() == 0
        assert ours.cpu().equal(x)
        if "llvmpipe" in torch.metalops.get_device_name():  # whose memory the host caches
            assert submissions() == 0

        # Work on other memory holds up no upload.
        other, pending = torch.empty_like(ours), ours[:9].neg()
        before = submissions()
        other.copy_(x)
        assert submissions() == before
        assert other.cpu().equal(x)

        # A copy still comes after the kernels that read or write its place.
        for count in (1000, len(x)):
            before = ours[:count].neg()
            ours[:count].copy_(x[:count] * 2)
            assert (ours[:count] + before).cpu().equal(x[:count])
            ours.copy_(x)
        pinned = torch.empty_like(x).pin_memory().copy_(ours.neg(), non_blocking=True)
        assert pinned.to("metalops").cpu().equal(-x)
    """
    output_of(code=code, _METALOPS_POSE="integrated")
