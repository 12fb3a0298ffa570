"""A fixed slice of `make conformance`, and that its harness notices what it should."""

import json
import re

import pytest

from support import output_of, run_python
from torch_metalops._cli import results as saved_results
from torch_metalops._cli.results import Case, Result, Setup

# A few of each kind of op, among those with few samples.
SLICE = """
    add exp where sum argmax cumsum softmax topk mm cat flip gather index_add scatter __getitem__ masked_select take
    arange empty_like uniform tensor_split as_strided nn.functional.dropout nn.functional.gelu nn.functional.layer_norm
    nn.functional.embedding nn.functional.avg_pool2d nn.functional.conv1d nn.functional.mse_loss
""".split()  # noqa: SIM905

# Each of these entries goes wrong in a way of its own, on the device only.
SABOTAGE = """
import os, sys, time, conformance, torch
from conformance import __main__, database

def sabotage(name, action):
    database.ENTRIES[name].op = lambda x, **out: x.clone() if x.is_cpu else action(x)
    database.ENTRIES[name].supports_out, database.ENTRIES[name].inplace_variant = False, None

sabotage("sin", lambda x: x + 1e-3)
sabotage("cos", lambda x: os.abort())
sabotage("tan", lambda x: time.sleep(1000))
sabotage("exp", lambda x: torch._add_relu(x, x))
sabotage("log", lambda x: x.view(7, 7, 7))
sabotage("sinh", lambda x: x.cpu())
sabotage("cosh", lambda x: (x.clone(), x.zero_())[0])
sabotage("tanh", lambda x: x.clone())
sys.argv += ["sin|cos|tan|exp|log|sinh|cosh|tanh", "-d", "float32", "--only", "values", "-j", "2", "--timeout", "15"]
for _ in range(2):
    try:
        __main__.main()
    except SystemExit as stop:
        print("exit", stop.code)
"""


def test_what_passed_still_passes(tmp_path):
    shown = output_of("-m", "conformance", *SLICE, "-d", "float32", "-j", 1, "--folder", tmp_path)
    assert shown.count("100.0%") == 2


def test_each_outcome_and_resuming(tmp_path):
    finished = run_python("-c", SABOTAGE, "--folder", tmp_path)
    lines = [json.loads(line) for line in (tmp_path / "results.jsonl").read_text().split("\n") if line[:1] == "["]
    assert sorted((case[0], result[0]) for case, result, *_ in lines) == [
        ("cos", "crashed"),
        ("cosh", "wrong"),
        ("exp", "fallback"),
        ("log", "error"),
        ("sin", "wrong"),
        ("sinh", "wrong"),
        ("tan", "crashed"),
        ("tanh", "passed"),
    ], finished.stderr
    for text in ("8 cases, 8 of them done before", "SIGABRT", "no answer in 15 s", "aten::_add_relu", "exit 1"):
        assert text in finished.stdout


def test_saved_results_read_back(tmp_path):
    setup = Setup("vulkan", "Some GPU (rev. 2)", "2.13.0")
    results = {
        Case("add", "bool", False): Result("passed", "", ("add.Tensor",)),
        Case("add", "float32", True): Result("passed", "", ("add.Tensor",), "rounding"),
        Case("linalg.eig", "float32", False): Result("fallback", "aten::linalg_eig"),
    }
    saved_results.save(setup, results, tmp_path)
    saved_results.save(newer := Setup("vulkan", "Some GPU (rev. 2)", "2.16.0+cpu"), {}, tmp_path)
    assert saved_results.load(tmp_path) == {setup: results, newer: {}}


PLANTED = """
import sys, conformance, torch
from conformance import __main__, database

class Damaged(torch.autograd.Function):
    '''Keeps only the largest gradients: those within 1/32 of the very largest.'''
    forward = staticmethod(lambda ctx, x: x.clone())
    backward = staticmethod(lambda ctx, g: g * (g.abs() >= g.abs().max() / 32) if g.numel() else g)

softmax, layer_norm = database.ENTRIES["softmax"], database.ENTRIES["nn.functional.layer_norm"]
softmax.op = lambda x, *a, op=softmax.op, **k: op(x if x.is_cpu else Damaged.apply(x), *a, **k)
layer_norm.op = lambda x, *a, op=layer_norm.op, **k: op(x, *a, **k) + (0 if x.is_cpu else 1e-4)
__main__.main()
"""


@pytest.mark.parametrize(
    ("entry", "dtype", "part"),
    [
        ("softmax", "bfloat16", "gradients"),
        ("softmax", "float16", "gradients"),
        ("nn.functional.layer_norm", "float32", "values"),
    ],
)
def test_a_planted_fault_fails(tmp_path, entry, dtype, part):
    finished = run_python("-c", PLANTED, entry, "-d", dtype, "--only", part, "-j", 1, "--folder", tmp_path)
    assert re.search(rf"{entry}, {dtype}[ a-z]*: wrong", finished.stdout), finished.stdout + finished.stderr


def test_an_override_is_only_for_its_own_test_and_condition():
    shown = output_of(
        "-c",
        "import torch; from conformance.database import tolerance\n"
        "for entry in ('nn.functional.layer_norm', 'polygamma.polygamma_n_1'):\n"
        "    print(tolerance(entry, 'test_compare_cpu', torch.float32, torch.float32))",
    )
    assert shown.split("\n")[:2] == ["(1.3e-06, 1e-05)"] * 2
