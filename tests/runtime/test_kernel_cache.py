from concurrent.futures import ThreadPoolExecutor

from support import output_of

PROGRAM = """
    x = torch.arange(-40.0, 40).to("metalops")
    assert (x.relu() + 1).tolist() == [max(v, 0) + 1 for v in range(-40, 40)]
    assert x[:64].relu().tolist()[-1] == 23
    import ctypes, os
    loaded = ctypes.CDLL(None).dlopen(bytes(torch_metalops._slang.library()), os.RTLD_NOLOAD | os.RTLD_LAZY)
    print(torch_metalops._C.counters()["compilations"], loaded != 0)
"""


def test_two_processes_fill_a_cache_that_then_compiles_nothing_until_it_is_damaged(tmp_path):
    folder = tmp_path / "new folder"
    with ThreadPoolExecutor() as pool:
        at_once = list(pool.map(lambda _: output_of(code=PROGRAM, METALOPS_CACHE_DIR=folder), range(2)))
    assert {shown.split()[1] for shown in at_once} >= {"True"}
    assert len(list(folder.glob("*.kernel"))) == 2
    assert output_of(code=PROGRAM, METALOPS_CACHE_DIR=folder) == "0 False\n"
    entry = next(folder.glob("*.kernel"))
    entry.write_bytes(entry.read_bytes()[:-100])
    assert output_of(code=PROGRAM, METALOPS_CACHE_DIR=folder) == "1 True\n"


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path):
    (tmp_path / "file").touch()
    assert output_of(code=PROGRAM, METALOPS_CACHE_DIR=tmp_path / "file/cache") == "2 True\n"
