import json
import os
import subprocess
import sys

import numpy as np
import pytest

import byname
from byname.tagging import folder
from tests.made_up import linker, links


@pytest.fixture
def saved(tmp_path):
    linker().save(tmp_path / "model")
    return tmp_path / "model"


def test_saving_again_replaces_the_model_and_keeps_other_files(saved):
    (saved / "notes.txt").write_text("mine")
    byname.learn(["a Lumo G5"], catalog=["Lumo G5"]).save(saved)
    assert byname.load(saved).labels == ["Lumo G5"]
    assert (saved / "notes.txt").read_text() == "mine"
    assert len(list(saved.glob("*.safetensors"))) == 1


def test_a_folder_that_is_not_a_model_is_left_alone(tmp_path):
    (tmp_path / "manifest.json").write_text("{}")
    with pytest.raises(byname.BynameError, match="not a byname model"):
        linker().save(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["manifest.json"]


def test_a_newer_model_says_so(saved):
    manifest = json.loads((saved / "manifest.json").read_text())
    (saved / "manifest.json").write_text(json.dumps({**manifest, "byname_format": folder.FORMAT + 1}))
    with pytest.raises(byname.BynameError, match="upgrade byname"):
        byname.load(saved)


def test_an_index_out_of_range_is_caught_even_under_a_valid_checksum(saved):
    method, stored = folder.load(saved)
    folder.save(
        saved,
        method,
        folder.Stored(
            stored.settings, {**stored.arrays, "entries": np.full_like(stored.arrays["entries"], 127)}
        ),
    )
    with pytest.raises(byname.BynameError, match=r"damaged.*out of range"):
        byname.load(saved)


def test_a_model_holds_no_posts_or_authors(tmp_path):
    posts = [{"text": f"my Lumo G5 broke on holiday {n}", "author": "secretauthor"} for n in range(20)]
    byname.learn(posts, catalog=["Lumo G5"]).save(tmp_path / "model")
    content = b"".join(path.read_bytes() for path in (tmp_path / "model").iterdir())
    assert b"Lumo G5" in content
    assert b"secretauthor" not in content
    assert b"broke on" not in content


def test_kernels_run_where_no_cache_folder_can_be_written():
    # This locator finds a place only for code typed into IPython, as none does in a read-only install with
    # no home.
    environment = {**os.environ, "NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    program = "import numpy, byname.text.keys as keys; print(keys.key_table(numpy.ones(1, 'u8')).sum())"
    result = subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, text=True, check=True
    )
    assert result.stdout == "2\n"
    assert "Compiling" in result.stderr


def test_a_loaded_model_tags(saved):
    assert links(byname.load(saved).tag("my sgs3")) == [("sgs3", "Samsung Galaxy S III")]
