"""Kernels are compiled on other threads, while the host goes on."""

from support import output_of


def test_commands_keep_their_order_behind_several_compilers(tmp_path):
    code = """
        torch_metalops._C.testing.use_compiler_threads(3)

        def program(x):
            for step in (torch.sin, torch.cos, torch.tanh):
                x = step(x) + torch.tensor([1.0, 2.0, 3.0], device=x.device)
                x.mul_(2)
            return x

        x = torch.arange(3.0)
        torch.testing.assert_close(program(x.to("metalops")).cpu(), program(x))
        print(torch_metalops._C.counters()["compilations"])
    """
    assert [int(output_of(code=code, METALOPS_CACHE_DIR=tmp_path)) for _ in range(2)] == [5, 0]


def test_compiling_goes_on_after_idle_threads_have_ended(tmp_path):
    code = """
        import psutil, time
        torch_metalops._C.testing.use_compiler_threads(2)
        x = torch.zeros(3).to("metalops")
        for steps in ((torch.sin, torch.cos), (torch.tan, torch.exp)):
            print(*(y.tolist()[0] for y in [step(x) for step in steps]))
            busy = psutil.Process().num_threads()
            for _ in range(100):
                if psutil.Process().num_threads() < busy:
                    break
                time.sleep(0.1)
    """
    assert output_of(code=code, METALOPS_CACHE_DIR=tmp_path) == "0.0 1.0\n0.0 1.0\n"


def test_a_failure_names_its_kernel_at_the_next_synchronisation():
    code = """
        x = torch.ones(4, device="metalops")
        broken = torch_metalops._C.Shader("misspelt", "no such code", [("x", "write", torch.float32)], False, False)
        for attempt in range(2):
            try:
                broken.launch(4, 4, x)
                print("launched")
                x += 1
                torch.metalops.synchronize()
            except RuntimeError as error:
                print(str(error).rpartition("in the kernel ")[2])
        print(x.tolist())
    """
    name = "compiled misspelt Aligned"
    assert output_of(code=code).splitlines() == ["launched", name, name, "[2.0, 2.0, 2.0, 2.0]"]
