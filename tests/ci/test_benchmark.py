"""The benchmark must charge a layer for its own work and for nobody else's."""
import runpy
from pathlib import Path

MODULE = Path(__file__).resolve().parents[2] / "tools/benchmark/instructions.py"
layer_share = runpy.run_path(str(MODULE))["layer_share"]

# Each cost that belongs to the layer has a digit of its own, and all the others are nines.
PROFILE = """\
events: Ir
summary: 999999

ob=/lib/libOpenCL.so.1
fn=clFinish
5 900000
cob=/opt/layer.so
cfn=finish
calls=1 10
5 900000

ob=/opt/layer.so
fn=finish
10 1
cob=/lib/libc.so.6
cfn=memset
calls=2 0
11 20
cfn=operator=
calls=1 30
12 900000
cob=/lib/libcuda.so.1
cfn=driver_finish
calls=1 0
13 900000
14
fn=operator=
30 300

ob=/lib/libc.so.6
fn=memset
0 900000

ob=/opt/layer.so
fn=callback
40 4000
"""


def test_a_layer_pays_for_its_code_and_its_calls_to_the_c_library():
    assert layer_share(PROFILE.splitlines(keepends=True), Path("/opt/layer.so")) == 4321


def test_a_layer_that_never_ran_has_no_share():
    assert layer_share(PROFILE.splitlines(keepends=True), Path("/opt/other.so")) == 0
