from arcwise.runtime import kernel


def test_a_change_to_a_callee_in_another_file_moves_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ARCWISE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(kernel, "_PACKAGE", tmp_path)
    monkeypatch.setattr(kernel, "_sources", kernel._sources.__wrapped__)
    (tmp_path / "caller.py").write_text("from arcwise.callee import step\n")
    folders = []
    for text in ("step = 1", "step = 2", "step = 1"):
        (tmp_path / "callee.py").write_text(text)
        folders.append(kernel._cache_folder.__wrapped__("caller"))
    assert folders[0] == folders[2] != folders[1]
