"""A mistake in the manifest names its file and its entry."""

import re

import pytest
from packaging.version import Version

from support import ROOT
from torch_metalops import _manifest
from torch_metalops._build.wrappers import Wrappers
from torch_metalops._manifest import schemas

GOOD = "- op: exp\n  dtypes: [floating]\n  kernels:\n    - expr: math::exp(self)\n"
FILTER = """
- op: audio::filter
  schema: (Tensor input, SymInt order, Tensor(a!) output) -> Tensor(a!)
  dtypes: [float32]
  kernels: [function: filter]
  samples: ["t(3), 2, t(3)"]
"""


def load(tmp_path, content):
    (tmp_path / "family").mkdir(exist_ok=True)
    (tmp_path / "family/topic.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
    return schemas.resolve(_manifest.load(tmp_path))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD.replace("op: exp", "op: expp"), "entry 'expp': PyTorch has no such op; did you mean exp"),
        (GOOD.replace("floating", "float"), "entry 'exp': dtypes: 0: 'float' is not one of"),
        (GOOD.replace("dtypes", "dtype"), "entry 'exp': 'dtypes' is a required property"),
        (GOOD.replace("(self)", "(x)"), "entry 'exp': 'x' is not an argument of exp"),
        (GOOD.replace("op: exp", "op: exp.out"), "entry 'exp.out': list the functional form, exp"),
        (GOOD.replace("op: exp", "op: triu"), "entry 'triu': PyTorch doesn't define this op element-wise"),
        (GOOD.replace("op: exp", "op: relu"), "entry 'relu': 'result' is needed"),
        (GOOD.replace("op: exp", "op: square"), "entry 'square': PyTorch differentiates this op through"),
        (GOOD.replace("expr: math::exp(self)", "function: exp"), "entry 'exp': give 'samples'"),
        (GOOD + "      when: {alpha: 1}\n", "entry 'exp': 'alpha' is not an argument"),
        (GOOD + GOOD, "entry 'exp': already listed, as 'exp' in topic.yaml"),
        (GOOD + "  dtypes: [bool]\n", "'dtypes' is given twice"),
        (GOOD + "- exp\n", "entry 'number 2'"),
        (GOOD + "\t- op", "line 5"),
        (GOOD + "  releases: 2.16\n", "entry 'exp': releases: 2.16 is not of type 'string'"),
        (GOOD + "  releases: '=2.16'\n", "entry 'exp': releases: '=2.16' does not match"),
        (GOOD + "      releases: '<2.0'\n", "entry 'exp': none of its kernels is for torch 2."),
        (GOOD + "  compiled: common\n", "entry 'exp': 'compiled' is for exprs of tensors alone"),
        (GOOD + "  schema: (Tensor self) -> Tensor\n", "entry 'exp': 'schema' is for another library's op"),
        (GOOD.replace("op: exp", "op: audio::exp"), "entry 'audio::exp': give the 'schema'"),
        (GOOD.replace("op: exp", "op: aten::exp"), "entry 'aten::exp': name PyTorch's own ops without"),
        (FILTER.replace("SymInt", "Whole"), "entry 'audio::filter': its schema is not valid"),
        (FILTER.replace("function: filter", "view: true"), "another library's op takes an expr, a function"),
        (FILTER + "  also_autograd: true\n", "keeps that library's autograd"),
        ("", "expected a list of entries"),
        (b"- op: \xe9xp", "invalid continuation byte"),
    ],
)
def test_mistakes(tmp_path, text, message):
    with pytest.raises(_manifest.ManifestError, match=r"topic\.yaml: ") as raised:
        load(tmp_path, text)
    assert message in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path, encoding):
    assert load(tmp_path, f"\n{GOOD}\n\n".replace("\n", "\r\n").encode(encoding)) == load(tmp_path, GOOD)


def test_a_message_stays_text_in_the_generated_code(tmp_path):
    ops = load(tmp_path, GOOD + """      fails: self < 0\n      message: 'a "quoted" \\ word'\n""")
    assert r'"exp: a \"quoted\" \\ word"' in Wrappers("family/topic", ops).source()


@pytest.mark.parametrize(
    ("version", "expected"), [("2.13.0+cpu", ["old", "both"]), ("2.14.1", ["both"]), ("2.16.0a0", [])]
)
def test_an_entry_or_a_kernel_is_for_the_releases_that_it_names(tmp_path, version, expected):
    (tmp_path / "family").mkdir()
    (tmp_path / "family/topic.yaml").write_text("""
- op: exp
  releases: "<2.16"
  dtypes: [floating]
  kernels: [{expr: old, releases: "!=2.14"}, {expr: both}]
""")
    assert [k.expr for entry in _manifest.load(tmp_path, Version(version)) for k in entry.kernels] == expected


def test_no_op_is_registered_outside_the_manifest():
    registration = re.compile(
        r"TORCH_LIBRARY|REGISTER_|_dispatch_ptr|Dispatcher::|torch[.:/]+[lL]ibrary|import library|py_impl"
    )
    files = [path for folder in ("ops", "kernels") for path in (ROOT / "csrc" / folder).rglob("*.*")]
    files += (ROOT / "torch_metalops/_decompositions").glob("*/*.py")
    assert len(files) > 50
    assert [str(path) for path in files if registration.search(path.read_text())] == []


def test_a_function_for_another_library_is_declared_and_wrapped(tmp_path):
    wrappers = Wrappers("family/topic", load(tmp_path, FILTER))
    assert "at::Tensor filter(const at::Tensor & input, int64_t order, at::Tensor & output);" in wrappers.header()
    steps = [
        "const Call call(input, order, output);",
        '("audio::filter", "", input, order, output);',
        "call.require_one_device();",
        'check_dtype("filter", dtype_set(c10::kFloat), input);',
        "return ops::filter(input, order, output);",
        "TORCH_LIBRARY_IMPL(audio, PrivateUse1, library)",
        '"audio::filter(Tensor input, SymInt order, Tensor(a!) output) -> Tensor(a!)", &wrap_audio_filter);',
    ]
    assert re.search(".*".join(map(re.escape, steps)), wrappers.source(), re.DOTALL)
