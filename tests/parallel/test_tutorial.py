import re
from pathlib import Path

import pytest
from PIL import Image

ROOT = Path(__file__).parents[2]
SCRIPT = (ROOT / "problems/tutorial.py").read_text("utf-8")
# Put before the script: every process notes how many samples each of its calls fits.
COUNTING = """
import os
from deap_imbalance.models.svm import SVMTrainer

def counted(self, samples, *args, outputs=SVMTrainer.outputs, **options):
    with open(f"fits-{os.getpid()}", "a") as file:
        file.write("." * len(samples))
    return outputs(self, samples, *args, **options)

SVMTrainer.outputs = counted
"""


@pytest.mark.slow
@pytest.mark.thorough
def test_the_tutorial_gives_the_serial_result_on_two_workers(run_script, tmp_path):
    serial = run_script(SCRIPT)
    figure = (tmp_path / "fronts.png").read_bytes()
    assert len(set(Image.open(tmp_path / "fronts.png").convert("RGB").tobytes())) > 100
    diversities = re.findall(r"PFC (\S+)", serial.stdout)
    assert len(diversities) > 3 and min(map(float, diversities)) > 0.2

    (tmp_path / "fronts.png").unlink()
    spread = run_script(COUNTING + SCRIPT, scoop=2)
    assert spread.stdout == serial.stdout, spread.stderr
    assert (tmp_path / "fronts.png").read_bytes() == figure
    fits = [file.stat().st_size for file in tmp_path.glob("fits-*")]
    assert len(fits) == 2 and sum(fits) == 21 * 40


def test_the_guide_shows_the_script_as_it_is():
    assert SCRIPT[SCRIPT.index("import random") :] in (ROOT / "docs/deap.md").read_text("utf-8")
