import pytest

from benchmarks.__main__ import main


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "trials").mkdir()
    bodies = {"broken": "1 / 0", "slow": "print('p99  <= 2: MISSED')", "sound": "print('p99 <= 9: met')"}
    for name, body in bodies.items():
        (folder / f"{name}.py").write_text(f'\nif __name__ == "__main__":\n    {body}\n')
    (folder / "harness.py").write_text("print('a helper was run')")
    return folder


def test_it_goes_on_past_a_failure_and_a_miss_and_lists_both(folder, capsys):
    assert main(folder, []) == 1
    output, closing = capsys.readouterr().out.split("==== Missed targets and failures ====\n")
    assert closing == "broken: FAILED with status 1\nslow: p99 <= 2: MISSED\n"
    assert "p99 <= 9: met" in output
    assert "helper" not in output


def test_names_narrow_it(folder):
    assert main(folder, ["sound"]) == 0
    with pytest.raises(SystemExit, match="no benchmark harness"):
        main(folder, ["harness"])
