import subprocess
import sys

SCRIPT = """
import sys, numba, regionseek
from regionseek_core.index.warm_up import warm_up
from regionseek_core.models.options import ModelOptions
from regionseek_core.profiles.registry import HYBRID
from tests.photos import CAT, OTHERS

def compiled():
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("regionseek")]
    members = [each for module in modules for each in vars(module).values()]
    kernels = [each for each in members if isinstance(each, numba.core.dispatcher.Dispatcher)]
    return {(kernel.__name__, str(types)) for kernel in kernels for types in kernel.signatures}

with regionseek.open(sys.argv[1]) as store:
    photos = store.create_collection("photos")
    photos.add_many([CAT, *OTHERS.values()])
    photos.wait()
    warm_up(HYBRID, ModelOptions(None))
    before = compiled()
    session = photos.start_session(CAT, boxes=[(0.1, 0.1, 0.6, 0.6), (0.5, 0.5, 0.9, 0.9)])
    session.feedback(relevant=session.hits[:1], irrelevant=session.hits[1:2])
    assert photos.search(CAT)[0].verified
    print(sorted(compiled() - before))
"""


def test_after_warming_up_a_search_compiles_nothing(tmp_path):
    done = subprocess.run([sys.executable, "-c", SCRIPT, tmp_path], capture_output=True, text=True)
    assert done.stdout.strip() == "[]", done.stderr
