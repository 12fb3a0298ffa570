"""A mistake in the manifest names its file and its entry."""

import pytest

from torch_metalops import _manifest
from torch_metalops._build.wrappers import Wrappers
from torch_metalops._manifest import schemas

GOOD = "- op: exp\n  dtypes: [floating]\n  kernels:\n    - expr: math::exp(self)\n"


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
