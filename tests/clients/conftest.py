import pytest

from tests.clients.install import install_clients
from tests.clients.model import ScriptedModel
from tests.clients.rig import Rig
from tests.clients.sandbox import Sandbox


@pytest.fixture
def rig(home, machine_environment):
    install_clients(machine_environment)
    sandbox = Sandbox(home, machine_environment["PATH"])
    with sandbox, ScriptedModel(sandbox.listener) as model:
        yield Rig(sandbox, model)
