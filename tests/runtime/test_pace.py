"""Submissions stay short on a slow GPU. The times are those of a stand-in, which takes a set time for each group."""

import json
import textwrap

import pytest

from support import output_of

# An integrated GPU's, at which 15 products of 4096 would meet the watchdog.
FLOPS = 1e12
PRODUCTS = """
    testing = torch_metalops._C.testing
    def square(side, flops):
        testing.pose_as_slow(2 * 128 * 128 * side / flops, False)
        testing.force_matmul_tier("registers", 1)  # a group for each 128 x 128 results
        return torch.empty(side, side, dtype=torch.float16, device="metalops")
"""


def submission_seconds(code):
    ending = "torch.metalops.synchronize(); print(testing.take_submission_seconds())"
    return json.loads(output_of(code="\n".join(map(textwrap.dedent, [PRODUCTS, code, ending]))))


@pytest.mark.parametrize(
    ("work", "side", "products"),
    [
        ("for _ in range(16): x @ x", 4096, 16),
        ("x @ x", 16384, 1),
        (
            "with torch.metalops.graph(graph := torch.metalops.Graph()): [(x @ x).shape for _ in range(64)]\n"
            "graph.replay(); graph.replay()",
            2048,
            128,
        ),
    ],
    ids=["a loop", "one product", "a replay"],
)
def test_long_work_goes_out_in_short_submissions(work, side, products):
    flops = FLOPS * side / 4096 if side > 4096 else FLOPS
    seconds = submission_seconds(f"x = square({side}, {flops})\n{work}")
    assert sum(seconds) == pytest.approx(products * 2 * side**3 / flops)
    assert max(seconds) < 0.1
    assert max(seconds) > 0.01  # so it has learnt that the device is faster than the first guess


def test_the_pace_follows_a_device_that_slows_down():
    seconds = submission_seconds(f"""
        x = square(2048, {FLOPS})
        for _ in range(30): x @ x
        x = square(2048, {FLOPS / 5})
        for _ in range(40): x @ x
    """)
    assert max(seconds) < 0.3
    assert max(seconds[-8:]) < 0.1


def test_work_that_is_split_gives_the_same_bits():
    code = """
        import torch.nn.functional as F
        torch_metalops._C.testing.pose_as_slow(0, True)
        torch.manual_seed(0)
        a, q, flat = (torch.randint(-2, 3, shape).float() for shape in ([640, 640], [1, 24, 768, 8], [8 << 20]))
        ours = {tensor: tensor.to("metalops") for tensor in (a, q, flat)}
        def replayed(function, x):
            with torch.metalops.graph(graph := torch.metalops.Graph()):
                result = function(x)
            graph.replay()
            return result
        def slow_down():
            torch_metalops._C.testing.pose_as_slow(0.1, True)
            for _ in range(3):  # a busy machine may miss one
                ours[flat][:1].neg().item()
            torch_metalops._C.testing.pose_as_slow(1e-5, True)
        for function, x in [
            (lambda a: a @ a.t(), a),
            (lambda q: F.scaled_dot_product_attention(q, q, q, is_causal=True), q),
            (lambda flat: (flat * 2).clone().roll(5), flat),
        ]:
            results = []
            for run in (function, lambda x: replayed(function, x)):
                slow_down()
                before = torch_metalops._C.counters()
                results.append(run(ours[x]))
                made = {name: count - before[name] for name, count in torch_metalops._C.counters().items()}
                assert made["submissions"] > made["dispatches"], made
            assert results[0].equal(results[1])
            torch.testing.assert_close(results[0].cpu(), function(x))
    """
    output_of(code=code, _METALOPS_POSE="units=2")  # a piece has a group for each


def test_ctrl_c_ends_one_long_product():
    code = f"""
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        x = square(16384, {FLOPS / 10})
        try:
            threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
            x @ x
        except KeyboardInterrupt:
            pass
    """
    assert sum(submission_seconds(code)) < 44  # half of it
