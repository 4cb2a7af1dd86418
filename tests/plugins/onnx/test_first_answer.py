import subprocess
import sys

import pytest


@pytest.mark.slow
def test_once_converted_it_answers_without_the_libraries_that_are_slow_to_import(shared):
    photo = min((shared / "refcoco" / "images").iterdir())
    program = f"import deixis, sys; deixis.load(device='cpu').predict({str(photo)!r}, 'the cup')"
    subprocess.run([sys.executable, "-c", program], check=True)
    program += "; assert not {'transformers', 'torchvision', 'onnx'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", program], check=True)
