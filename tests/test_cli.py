from cutplane.cli import main


def test_demo_prints_its_figures(capsys):
    assert main(["demo"]) == 0
    lines = {line.split("  ")[1]: line.split() for line in capsys.readouterr().out.splitlines()[3:] if line.strip()}
    assert lines["constraints in all"][-1] == "100,000,000"
    assert all(float(gap) <= 1e-3 for gap in lines["gap"][1:])
    assert all(float(error.strip("%")) < 8 for error in lines["test error"][2:])
