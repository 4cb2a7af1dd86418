from deixis.plugins import module_digest
from deixis.plugins.code import source_files, target_digest


def test_an_edit_to_any_module_that_is_imported_changes_the_digest(tmp_path, monkeypatch):
    sources = {
        "one_file.py": "import os, first as f\ndef late():\n    from box import (\n  Used,\n)\n",
        "first.py": "try: import second\nexcept ImportError: pass\n",
        "second.py": "if TYPE_CHECKING:\n    import only_types\n",
        "only_types.py": "",
        "box/__init__.py": "from .used import Used\nfrom .unused import Unused\n",
        "box/used.py": "from . import deep\n",
        "box/deep.py": "",
        "box/unused.py": "",
    }
    (tmp_path / "box").mkdir()
    for name, source in sources.items():
        (tmp_path / name).write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    counted = []
    for name, source in sources.items():
        before = module_digest("one_file")
        (tmp_path / name).write_text(f"{source}EDITED = 1\n")
        counted += [name] * (module_digest("one_file") != before)
    assert counted == ["one_file.py", "first.py", "second.py", "box/used.py", "box/deep.py"]


def test_a_backbone_depends_on_the_core_code_that_it_uses_and_not_on_the_parser():
    names = {file.name for file in source_files("deixis_dual_encoder", "deixis.learn.encoder")}
    assert {"pretrained.py", "backbone.py", "pictures.py"} <= names
    assert "expressions.py" not in names


def test_a_component_in_a_subpackage_with_its_own_distribution_depends_on_that_code():
    assert target_digest("deixis.learn.assembled:Assembled") == module_digest("deixis.learn")
    assert "assembled.py" in {file.name for file in source_files("deixis.learn")}
